import { Route } from 'wouter';
import { EditProjectPage } from './edit-project-page';
import { NewProjectPage } from './new-project-page';
import { ProjectPage } from './project-page';
import { ProjectsPage } from './projects-page';

export const projectRoutes = (
  <>
    <Route path="/projects" component={ProjectsPage} />
    <Route path="/new/project" component={NewProjectPage} />
    <Route path="/projects/:name" component={ProjectPage} />
    <Route path="/projects/:name/edit" component={EditProjectPage} />
  </>
);
