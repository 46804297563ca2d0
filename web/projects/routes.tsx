import { Route } from 'wouter';
import { ProjectsPage } from './projects-page';

export const projectRoutes = <Route path="/projects" component={ProjectsPage} />;
