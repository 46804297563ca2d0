import type { LaneLimits, PacingStatus } from '#proto/foundry';
import { call, ORIGIN, useCall } from '../api/calls';
import { ActionButton } from '../parts/controls';
import { Row, Rows, Section } from '../parts/layout';
import { Loaded } from '../parts/states';
import { Badge, Sentence } from '../parts/text';

function Lane({
  limits: { lane, max_running, starts_per_hour },
  pacing,
}: {
  limits: LaneLimits;
  pacing: PacingStatus;
}) {
  const paused = pacing.paused_lanes.includes(lane);
  const count = (items: { lane: string }[]) => items.filter((item) => item.lane === lane).length;
  const toggle = async () => {
    await call(paused ? 'resumePacing' : 'pausePacing', { lanes: [lane], operator_origin: ORIGIN });
    return paused
      ? `The ${lane} lane starts work again.`
      : `The ${lane} lane starts nothing new. What runs goes on.`;
  };
  const verb = paused ? 'Resume' : 'Pause';
  return (
    <Row
      title={
        <>
          {lane} {paused && <Badge of="paused" />}
        </>
      }
      meta={[
        `${count(pacing.running_items)}${max_running === undefined ? '' : ` of ${max_running}`} running`,
        `${count(pacing.waiting_items)} waiting`,
        starts_per_hour !== undefined && `${starts_per_hour} starts an hour`,
      ]}
      end={
        <ActionButton label={`${verb} ${lane}`} act={toggle}>
          {verb}
        </ActionButton>
      }
    />
  );
}

export function Lanes() {
  const query = useCall('getPacing', {});
  const pacing = query.data?.pacing;
  return (
    <Section title="Lanes" note={pacing && `${pacing.running} of ${pacing.max_running} slots`}>
      {pacing?.problems.map((problem) => (
        <p key={problem} className="banner">
          <Sentence text={problem} />
        </p>
      ))}
      <Loaded query={query}>
        {() =>
          pacing && (
            <Rows>
              {pacing.lanes.map((limits) => (
                <Lane key={limits.lane} limits={limits} pacing={pacing} />
              ))}
            </Rows>
          )
        }
      </Loaded>
    </Section>
  );
}

export const Workers = () => (
  <Section title="Workers">
    <Loaded query={useCall('listWorkers', {})}>
      {({ workers }) => (
        <Rows empty="No worker is alive, so nothing can start. Run `foundry up` or `foundry serve worker`.">
          {workers.map(({ id, host, pid, state, items, labels }) => (
            <Row
              key={id}
              title={host}
              meta={[`pid ${pid}`, `${items.length} running`, labels.join(', ')]}
              end={<Badge of={state} />}
            />
          ))}
        </Rows>
      )}
    </Loaded>
  </Section>
);
