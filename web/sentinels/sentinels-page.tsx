import { Link } from 'wouter';
import { isDefaultSentinel } from '#domain/sentinels/defaults';
import { compareText, oneLine } from '#domain/text';
import type { Sentinel } from '#proto/foundry';
import { useCall } from '../api/calls';
import { Page, Row, Rows } from '../parts/layout';
import { Loaded } from '../parts/states';
import { momentOf, When } from '../parts/text';
import { FileTrouble, SentinelBadges, SentinelButtons, SentinelTrouble } from './standing';
import { EVERY_PROJECT, sentinelAddress, textsOf, workOf } from './work';

function SentinelRow(sentinel: Sentinel) {
  const { name, cron, tz, emit_event_type, emit_project, next_fire_at, last_fired } = sentinel;
  return (
    <Row
      title={
        <>
          <Link className="title" href={sentinelAddress(name)}>
            {name}
          </Link>{' '}
          <SentinelBadges {...sentinel} />
        </>
      }
      meta={[
        emit_project !== EVERY_PROJECT && emit_project,
        <code key="cron">{cron}</code>,
        tz,
        next_fire_at && `next on ${momentOf(next_fire_at)}`,
        last_fired && (
          <span key="last">
            last fired <When at={last_fired} />
          </span>
        ),
      ]}
      end={<SentinelButtons {...sentinel} />}
    >
      <p>{oneLine(textsOf(sentinel).objective, 140) || workOf(emit_event_type)}</p>
      <SentinelTrouble {...sentinel} />
    </Row>
  );
}

/** By what no action changes, so that a row stays where it was. The owner's own come before the defaults. */
const inOrder = (a: Sentinel, b: Sentinel) =>
  Number(isDefaultSentinel(a.name)) - Number(isDefaultSentinel(b.name)) || compareText(a.name, b.name);

export const SentinelsPage = () => (
  <Page
    title="Sentinels"
    lead="Work on a schedule."
    actions={
      <Link className="button primary" href="/new/sentinel">
        New sentinel
      </Link>
    }
  >
    <Loaded query={useCall('sentinelList', {})}>
      {({ sentinels }) => (
        <div className="cards">
          <FileTrouble />
          <Rows empty="There is no sentinel.">
            {sentinels.toSorted(inOrder).map((sentinel) => (
              <SentinelRow key={sentinel.name} {...sentinel} />
            ))}
          </Rows>
        </div>
      )}
    </Loaded>
  </Page>
);
