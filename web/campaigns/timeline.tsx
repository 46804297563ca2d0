import { type ReactNode, useState } from 'react';
import { plural, shortCommit } from '#domain/text';
import { compareTimes } from '#domain/time';
import type { CampaignWork } from '#proto/extensions';
import type { CampaignDetail } from '#proto/foundry';
import { Row, Rows } from '../parts/layout';
import { Badge, costOf, Prose, When } from '../parts/text';
import { ItemLink, stateOf } from '../work-items/item-link';

const AT_FIRST = 10;
const ACTIONS: Record<string, string> = {
  paused: 'Paused',
  resumed: 'Resumed',
  approved: 'Plan approved',
  raised: 'Budget raised',
  completed: 'Completed',
  cancelled: 'Cancelled',
};

interface Entry {
  at: string;
  row: ReactNode;
}

const ofWork = ({ item, cycle, began_at: at, attempts, spend }: CampaignWork): Entry[] =>
  item && (cycle !== undefined || spend || !item.settled_at || item.state === 'failed')
    ? [
        {
          at,
          row: (
            <Row
              key={item.earlier_items[0] ?? item.id}
              title={<ItemLink item={item} />}
              meta={[
                cycle === undefined ? 'Formation' : `Cycle ${cycle}`,
                attempts > 1 && plural(attempts, 'attempt'),
                item.landed_commit && <code key="commit">{shortCommit(item.landed_commit)}</code>,
                costOf(spend),
                <When key="when" at={at} />,
              ]}
              end={
                <Badge of={item.reason.startsWith('carried forward') ? 'carried forward' : stateOf(item)} />
              }
            />
          ),
        },
      ]
    : [];

const ofDecisions = ({ owner_decisions, history }: CampaignDetail): Entry[] =>
  owner_decisions
    // The reason for an ending is recorded as a decision too.
    .filter(
      ({ decision, decided_at }) =>
        !history.some(({ at, detail }) => at === decided_at && detail === decision),
    )
    .map(({ decision, question, authorized_by, decided_at: at }, place) => ({
      at,
      row: (
        <Row
          key={`decision ${place}`}
          title={`Decision by ${authorized_by}`}
          meta={[<When key="when" at={at} />]}
        >
          {question && <Prose className="muted" text={`Asked: ${question}`} />}
          <Prose text={decision} />
        </Row>
      ),
    }));

const ofHistory = ({ history }: CampaignDetail): Entry[] =>
  history.map(({ action, at, detail }, place) => ({
    at,
    row: (
      <Row key={`history ${place}`} title={ACTIONS[action] ?? action} meta={[<When key="when" at={at} />]}>
        {detail && <Prose text={detail} />}
      </Row>
    ),
  }));

export function Timeline({ campaign, work }: { campaign: CampaignDetail; work: CampaignWork[] }) {
  const [isWhole, setWhole] = useState(false);
  const entries = [...ofDecisions(campaign), ...ofHistory(campaign), ...work.flatMap(ofWork)]
    .sort((a, b) => compareTimes(a.at, b.at))
    .reverse();
  const shown = isWhole ? entries : entries.slice(0, AT_FIRST);
  return (
    <>
      <Rows key={String(isWhole)} empty="Nothing has happened yet.">
        {shown.map(({ row }) => row)}
      </Rows>
      {shown.length < entries.length && (
        <div className="actions below">
          <button type="button" className="quiet" onClick={() => setWhole(true)}>
            Show all {entries.length}
          </button>
        </div>
      )}
    </>
  );
}
