import { Link } from 'wouter';
import { useCall } from '../api/calls';
import { Page, Row, Rows } from '../parts/layout';
import { Loaded } from '../parts/states';

const ACTIONS = ['iterate', 'maintain', 'audit', 'release', 'push'] as const;

export const ProjectsPage = () => (
  <Page title="Projects">
    <Loaded query={useCall('registryList', {})}>
      {({ projects }) => (
        <Rows empty="No project is registered. In a repository, run `foundry registry add .`">
          {projects.map((project) => (
            <Row
              key={project.name}
              title={
                <Link className="title" href={`/queue?project=${encodeURIComponent(project.name)}`}>
                  {project.name}
                </Link>
              }
              meta={[
                project.stack,
                `agent: ${project.provider}`,
                project.landing === 'trunk'
                  ? `lands on ${project.branch}`
                  : `${project.landing} for ${project.branch}`,
                ACTIONS.filter((action) => project[action]).join(', '),
                project.skip && `skipped: ${project.skip}`,
              ]}
            >
              <p className="muted">
                <code>{project.path}</code>
              </p>
            </Row>
          ))}
        </Rows>
      )}
    </Loaded>
  </Page>
);
