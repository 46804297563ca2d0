import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { OBSTACLE_GOES, type Obstacle } from '#domain/tasks/obstacle';
import { shortCommit } from '#domain/text';
import type { GetReportResponse } from '#proto/extensions';
import type { WorkItem } from '#proto/foundry';
import { Row, Rows, Section } from '../parts/layout';
import { Badge, costOf, momentOf, When } from '../parts/text';
import { SpendMeters } from '../spend/spend-meters';
import { ItemLink, stateOf } from '../work-items/item-link';
import { markSeen } from './last-visit';

const FIRST_SHOWN = 6;

/** The figures with which `foundry report` begins. */
export function ReportFigures({ report }: { report: GetReportResponse }) {
  const { landed, needs_owner, campaigns, under_way, spend, since } = report;
  const figures = [
    [
      'Landed',
      <a key="link" href="#landed">
        {landed.length}
      </a>,
    ],
    ['Need you', needs_owner.length + campaigns.length],
    ['Under way', under_way.length],
    ['Spent', costOf(spend)?.replace('cost ', '') ?? 'nothing'],
  ] as const;
  return (
    <Section title="Report" note={<time dateTime={since}>since {momentOf(since)}</time>}>
      <dl className="figures panel">
        {figures.map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}

interface ListProps {
  title: string;
  items: readonly WorkItem[];
  tab?: string;
  about(item: WorkItem): ReactNode[];
  empty?: string;
  children?: ReactNode;
}

function ItemList({ title, items, tab, about, empty, children }: ListProps) {
  const [shown, setShown] = useState(FIRST_SHOWN);
  if (items.length === 0 && !empty) return null;
  return (
    <Section title={title}>
      <Rows empty={empty}>
        {items.slice(0, shown).map((item) => (
          <Row
            key={item.id}
            title={<ItemLink item={item} tab={tab} />}
            meta={[item.project, ...about(item), costOf(item.lineage_spend ?? item.spend)]}
          />
        ))}
      </Rows>
      <div className="actions below">
        {items.length > shown && (
          <button type="button" className="quiet" onClick={() => setShown(shown * 5)}>
            Show more of {items.length}
          </button>
        )}
        {children}
      </div>
    </Section>
  );
}

const aboutLanded = ({ landed_commit = '', settled_at, gaps, ci }: WorkItem) => [
  <code key="commit">{shortCommit(landed_commit).slice(0, 7)}</code>,
  <When key="when" at={settled_at} />,
  gaps.length > 0 && <Badge key="gaps" of="remainder" />,
  ci && `CI ${ci.state.replace('_', ' ')}`,
];

const aboutUnderWay = (item: WorkItem) => [
  item.retry_obstacle ? (
    `lands by itself when ${OBSTACLE_GOES[item.retry_obstacle as Obstacle] ?? 'it can'}`
  ) : (
    <Badge key="state" of={stateOf(item)} />
  ),
];

/** What the figures count, and today's spend against its caps. */
export function ReportLists({
  report: { landed, undone, under_way, pacing },
}: {
  report: GetReportResponse;
}) {
  const newest = landed.at(-1)?.settled_at;
  return (
    <>
      <div id="landed">
        <ItemList
          title="Landed"
          items={landed.toReversed()}
          tab="review"
          about={aboutLanded}
          empty="Nothing new has landed."
        >
          {newest && (
            <button type="button" className="quiet" onClick={() => markSeen(Date.parse(newest) + 1)}>
              Mark as seen
            </button>
          )}
        </ItemList>
      </div>
      <ItemList title="Undone" items={undone} about={(item) => [<When key="when" at={item.undone?.at} />]} />
      <ItemList title="Under way" items={under_way} about={aboutUnderWay} />
      <Section title="Today" note="since midnight UTC">
        <div className="panel padded">
          <SpendMeters spend={pacing?.spent_today} usd={pacing?.daily_usd} tokens={pacing?.daily_tokens} />
          <Link href="/queue">
            {pacing?.running} running, {pacing?.waiting_items.length} waiting
          </Link>
        </div>
      </Section>
    </>
  );
}
