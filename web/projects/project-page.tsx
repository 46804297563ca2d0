import { Link, useLocation } from 'wouter';
import { DEFAULT_TIMEOUT_SECS } from '#domain/registry/project';
import { describeLimits } from '#domain/spend/describe';
import { listSome, plural } from '#domain/text';
import { formatDuration } from '#domain/time';
import type { Project } from '#proto/foundry';
import { call, useCall } from '../api/calls';
import { nameInAddress } from '../parts/address';
import { Columns, Facts, Page, Row, Rows, Section } from '../parts/layout';
import { Removal } from '../parts/removal';
import { Empty, Loaded } from '../parts/states';
import { Prose, When } from '../parts/text';
import { projectAddress } from './address';
import { RecentItems } from './item-rows';
import { HealthBadge, Problems } from './problems';
import { LANDINGS } from './settings-fields';
import { lastOneFailed, useValidations, ValidateButton, Validation } from './validation';

const MAINTENANCE = {
  maintain: 'updates',
  audit: 'scans',
  iterate: 'improvements',
  release: 'releases',
} as const;

function Health({ name }: Project) {
  const isRed = lastOneFailed(useValidations(name), name);
  return (
    <Section title="Health">
      <Loaded query={useCall('checkProjects', { project: name })}>
        {({ problems }) =>
          problems.length > 0 ? (
            <div className="cards">
              <Problems of={problems} />
            </div>
          ) : (
            <div className="card">
              <p>
                <HealthBadge problems={0} isRed={isRed} />{' '}
                {isRed
                  ? 'Tasks run, but land only if they make the checks pass. Mend trunk or the checks, and validate again.'
                  : 'Nothing keeps its tasks from running.'}
              </p>
            </div>
          )
        }
      </Loaded>
    </Section>
  );
}

function FlakyChecks({ name }: Project) {
  const health = useCall('getPacing', {}).data?.pacing?.projects.find(({ project }) => project === name);
  if (!health?.flaky_checks.length) return null;
  return (
    <Section title="Flaky checks" note="failed, then passed on the same files">
      <Rows>
        {health.flaky_checks.map(({ check, count, last_at, exclusive }) => (
          <Row
            key={check}
            title={check}
            meta={[
              plural(count, 'time'),
              <span key="last">
                last <When at={last_at} />
              </span>,
              exclusive && 'now runs one at a time',
            ]}
          />
        ))}
      </Rows>
    </Section>
  );
}

function Checks({ name, branch }: Project) {
  const query = useCall('listGates', { project: name });
  const { source, gates = [] } = (!query.error && query.data) || {};
  const from = source === 'registry' ? "from the project's settings" : `from ${source} on ${branch}`;
  return (
    <Section title="Checks and setup" note={gates.length > 0 ? from : undefined}>
      {query.error ? (
        <Empty>They cannot be read now. Health says why.</Empty>
      ) : (
        <Loaded query={query}>
          {({ setup, setup_inputs }) => (
            <Rows empty="It has no check.">
              {setup.length > 0 && (
                <Row
                  title="Setup"
                  meta={[
                    setup_inputs.length > 0 &&
                      `runs again only when these change: ${setup_inputs.join(', ')}`,
                  ]}
                >
                  <code className="prose">{setup.join('\n')}</code>
                </Row>
              )}
              {gates.map((gate) => (
                <Row key={gate.name} title={gate.name} meta={[!gate.required && 'optional']}>
                  <code className="prose">{gate.command}</code>
                </Row>
              ))}
            </Rows>
          )}
        </Loaded>
      )}
    </Section>
  );
}

function Settings(project: Project) {
  const { hosts = [], ports = [], read = [], write = [] } = project.sandbox_access ?? {};
  return (
    <Section title="Settings">
      <div className="card">
        <Facts
          of={{
            Trunk: project.branch,
            'Work lands': `${LANDINGS[project.landing] ?? project.landing}${project.push && project.landing === 'trunk' ? ', and is pushed' : ''}`,
            Approval: project.approval ? 'Waits for you' : 'Not needed',
            Agent: project.provider || project.agent,
            Reviewer: project.reviewer,
            Sandbox: project.sandboxed ? 'On' : 'Off',
            'It may reach': [...hosts, ...ports.map((port) => `port ${port}`)].join(', '),
            'It may read': read.join(', '),
            'It may write': write.join(', '),
            'Task budget': describeLimits(project),
            Deadline: formatDuration((project.timeout_secs || DEFAULT_TIMEOUT_SECS) * 1000),
            'Copied in': project.copy.join(', '),
            'Worker labels': project.labels.join(', '),
            Maintenance: (Object.keys(MAINTENANCE) as (keyof typeof MAINTENANCE)[])
              .flatMap((action) => (project[action] ? MAINTENANCE[action] : []))
              .join(', '),
            Skipped: project.skip,
            Stack: project.stack,
            Repository: project.repo,
            Notes: project.notes && <Prose text={project.notes} />,
          }}
        />
      </div>
    </Section>
  );
}

function Remove({ name }: Project) {
  const [, navigate] = useLocation();
  const sentinels =
    useCall('sentinelList', {}).data?.sentinels.filter((each) => each.emit_project === name) ?? [];
  async function remove() {
    await call('registryRemove', { name });
    navigate('/projects');
    return `Removed ${name}. Its checkout was left alone.`;
  }
  return (
    <Removal name={name} act={remove}>
      Foundry forgets the settings of {name}, and its unfinished work cannot land. Its checkout and its items
      stay.
      {sentinels.length > 0 &&
        ` These sentinels will be refused: ${listSome(sentinels.map((each) => each.name))}.`}
    </Removal>
  );
}

export function ProjectPage() {
  const name = nameInAddress();
  const query = useCall('registryShow', { name });
  const queue = `/queue?project=${encodeURIComponent(name)}`;
  const shown = query.data?.project;
  return (
    <Page
      title={name}
      lead={shown && <code>{shown.path}</code>}
      actions={
        shown && (
          <>
            <ValidateButton name={name} />
            <Link className="button" href={`${projectAddress(name)}/edit`}>
              Edit
            </Link>
          </>
        )
      }
    >
      <Loaded query={query}>
        {({ project }) =>
          project && (
            <Columns
              aside={
                <>
                  <Settings {...project} />
                  <Remove {...project} />
                </>
              }
            >
              <Health {...project} />
              <Validation name={name} />
              <FlakyChecks {...project} />
              <Checks {...project} />
              <Section title="Recent work" note={<Link href={queue}>All its work, and a new task</Link>}>
                <RecentItems of={{ project: name, without_routine: true }} empty="It has had no task yet." />
              </Section>
            </Columns>
          )
        }
      </Loaded>
    </Page>
  );
}
