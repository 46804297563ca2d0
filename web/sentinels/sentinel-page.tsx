import { Link, useLocation } from 'wouter';
import { isDefaultSentinel } from '#domain/sentinels/defaults';
import type { Sentinel } from '#proto/foundry';
import { call, useCall } from '../api/calls';
import { nameInAddress } from '../parts/address';
import { Columns, Facts, Page, Section } from '../parts/layout';
import { Removal } from '../parts/removal';
import { Loaded } from '../parts/states';
import { Output, Prose, When } from '../parts/text';
import { projectAddress } from '../projects/address';
import { RecentItems } from '../projects/item-rows';
import { Problems } from '../projects/problems';
import { Firings } from './schedule';
import { FileTrouble, SentinelBadges, SentinelButtons, SentinelTrouble } from './standing';
import { EVERY_PROJECT, sentinelAddress, TASK, textsOf, workOf } from './work';

function Work(sentinel: Sentinel) {
  const { event, objective, project, label, agent, reviewer, payload } = textsOf(sentinel);
  const problems = useCall('checkProjects', {}).data?.problems.filter((each) => each.project === project);
  return (
    <Section title={event === TASK ? 'Its task' : 'What it does'}>
      <div className="card">
        <Prose text={objective || workOf(event)} />
        <Facts
          of={{
            Project: project !== EVERY_PROJECT && <Link href={projectAddress(project)}>{project}</Link>,
            Label: label,
            Agent: agent,
            Reviewer: reviewer,
          }}
        />
        {payload && <Output text={payload} />}
        <Problems of={problems?.map((each) => ({ ...each, cause: `in ${project}, ${each.cause}` })) ?? []} />
      </div>
    </Section>
  );
}

const Schedule = ({ cron, tz, enabled, problem, last_fired }: Sentinel) => (
  <Section title="Schedule">
    <div className="card">
      <Facts
        of={{
          Cron: <code>{cron}</code>,
          Zone: tz || "That of Foundry's machine",
          'Last fired': last_fired ? <When at={last_fired} /> : 'Not yet by its schedule',
        }}
      />
      {enabled ? (
        !problem && <Firings cron={cron} tz={tz} />
      ) : (
        <p className="muted">It does not fire while it is disabled.</p>
      )}
    </div>
  </Section>
);

function Remove({ name }: Sentinel) {
  const [, navigate] = useLocation();
  if (isDefaultSentinel(name))
    return <p className="muted">It is one of Foundry's own, so it can be disabled and not removed.</p>;
  async function remove() {
    await call('sentinelRemove', { name });
    navigate('/sentinels');
    return `Removed ${name}.`;
  }
  return (
    <Removal name={name} act={remove}>
      Its task and its schedule are deleted. The work that it has queued stays.
    </Removal>
  );
}

export function SentinelPage() {
  const name = nameInAddress();
  const query = useCall('sentinelShow', { name });
  const shown = query.data?.sentinel;
  return (
    <Page
      title={name}
      lead={
        shown && (
          <>
            A sentinel <SentinelBadges {...shown} />
          </>
        )
      }
      actions={
        shown && (
          <>
            <SentinelButtons {...shown} />
            <Link className="button" href={`${sentinelAddress(name)}/edit`}>
              Edit
            </Link>
          </>
        )
      }
    >
      <Loaded query={query}>
        {({ sentinel }) =>
          sentinel && (
            <Columns
              aside={
                <>
                  <Schedule {...sentinel} />
                  <Remove {...sentinel} />
                </>
              }
            >
              <FileTrouble />
              <SentinelTrouble {...sentinel} />
              <Work {...sentinel} />
              <Section
                title="Runs"
                note={
                  <Link href={`/queue?${new URLSearchParams({ source: `sentinel:${name}` })}`}>
                    All its runs
                  </Link>
                }
              >
                <RecentItems
                  of={{ source_kind: 'sentinel', source_ref: name }}
                  empty="It has queued nothing yet."
                />
              </Section>
            </Columns>
          )
        }
      </Loaded>
    </Page>
  );
}
