import type { Sentinel } from '#proto/foundry';
import { call, useCall } from '../api/calls';
import { ActionButton } from '../parts/controls';
import { Page, Row, Rows } from '../parts/layout';
import { Loaded } from '../parts/states';
import { Badge, When } from '../parts/text';

function SentinelRow({
  name,
  cron,
  tz,
  emit_event_type,
  emit_project,
  enabled,
  next_fire_at,
  last_fired,
  problem,
}: Sentinel) {
  const verb = enabled ? 'Disable' : 'Enable';
  const toggle = () =>
    call(enabled ? 'sentinelDisable' : 'sentinelEnable', { name }).then(() => `${verb}d ${name}.`);
  const run = () => call('sentinelRun', { name }).then(() => `Fired ${name}.`);
  return (
    <Row
      title={
        <>
          {name} {!enabled && <Badge of="disabled" />}
        </>
      }
      meta={[
        <code key="cron">{cron}</code>,
        tz,
        emit_event_type,
        emit_project,
        last_fired && (
          <span key="last">
            last fired <When at={last_fired} />
          </span>
        ),
      ]}
      end={
        <>
          <ActionButton label={`Run now: ${name}`} act={run}>
            Run now
          </ActionButton>
          <ActionButton label={`${verb} ${name}`} act={toggle}>
            {verb}
          </ActionButton>
        </>
      }
    >
      {next_fire_at && (
        <p>
          Next <When at={next_fire_at} />, on{' '}
          {new Date(next_fire_at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}
        </p>
      )}
      {problem && <p className="banner">{problem}</p>}
    </Row>
  );
}

export const SentinelsPage = () => (
  <Page
    title="Sentinels"
    lead={
      <>
        Work on a schedule. Add one with <code>foundry sentinel add</code>.
      </>
    }
  >
    <Loaded query={useCall('sentinelList', {})}>
      {({ sentinels }) => (
        <Rows>
          {sentinels
            .toSorted(
              (a, b) => Number(b.enabled) - Number(a.enabled) || a.next_fire_at.localeCompare(b.next_fire_at),
            )
            .map((sentinel) => (
              <SentinelRow key={sentinel.name} {...sentinel} />
            ))}
        </Rows>
      )}
    </Loaded>
  </Page>
);
