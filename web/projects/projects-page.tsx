import { Link } from 'wouter';
import { plural } from '#domain/text';
import type { ProjectProblem } from '#proto/extensions';
import type { Project } from '#proto/foundry';
import { useCall } from '../api/calls';
import { Page, Row, Rows } from '../parts/layout';
import { Loaded } from '../parts/states';
import { projectAddress } from './address';
import { HealthBadge, Problems } from './problems';
import { lastOneFailed, useValidations } from './validation';

interface Props {
  project: Project;
  problems: readonly ProjectProblem[];
  isRed: boolean;
  flakyChecks: number;
}

function ProjectRow({ project, problems, isRed, flakyChecks }: Props) {
  const { name, path, stack, provider, landing, branch, sandboxed, skip } = project;
  const own = problems.filter((problem) => problem.project === name);
  const count = own.length + problems.filter((problem) => !problem.project).length;
  return (
    <Row
      title={
        <>
          <Link className="title" href={projectAddress(name)}>
            {name}
          </Link>{' '}
          <HealthBadge problems={count} isRed={isRed} />{' '}
          {flakyChecks > 0 && <span className="badge warn">{plural(flakyChecks, 'flaky check')}</span>}
        </>
      }
      meta={[
        <code key="path">{path}</code>,
        stack !== 'other' && stack,
        provider && `agent: ${provider}`,
        landing === 'trunk' ? `lands on ${branch}` : `${landing.replace('-', ' ')} for ${branch}`,
        !sandboxed && 'no sandbox',
        skip && `skipped: ${skip}`,
      ]}
    >
      <Problems of={own} />
    </Row>
  );
}

export function ProjectsPage() {
  const list = useCall('registryList', {});
  const health = useCall('getPacing', {}).data?.pacing?.projects;
  const validations = useValidations();
  const add = (
    <Link className="button primary" href="/new/project">
      Add a project
    </Link>
  );
  return (
    <Page title="Projects" actions={add}>
      <Loaded query={useCall('checkProjects', {})}>
        {({ problems }) => (
          <div className="cards">
            <Problems of={problems.filter(({ project }) => !project)} />
            {!(list.error && problems.some(({ kind }) => kind === 'registry')) && (
              <Loaded query={list}>
                {({ projects }) => (
                  <Rows empty="No project yet. Add a git repository, and Foundry works out how to check it.">
                    {projects.map((project) => (
                      <ProjectRow
                        key={project.name}
                        project={project}
                        problems={problems}
                        isRed={lastOneFailed(validations, project.name)}
                        flakyChecks={
                          health?.find((each) => each.project === project.name)?.flaky_checks.length ?? 0
                        }
                      />
                    ))}
                  </Rows>
                )}
              </Loaded>
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
