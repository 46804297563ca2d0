import { useQuery } from '@tanstack/react-query';
import { asksQuestion, awaitsApproval, reasonOf } from '#domain/dashboard/item-wording';
import { plural, truncate } from '#domain/text';
import type { WorkItem } from '#proto/foundry';
import { call } from '../api/calls';
import { Bullets, Meta } from '../parts/layout';
import { Badge, CampaignLink, costOf, Prose, When } from '../parts/text';
import { ItemLink, Reason, stateOf, titleOf } from '../work-items/item-link';
import { OpenItemForm } from '../work-items/open-item';
import type { Selection } from './selection';

/** The review page has the whole of each. */
const LONGEST_EXCERPT = 280;

const Excerpt = ({ of, text }: { of: string; text: string | undefined }) =>
  text && <Prose className="muted" text={`${of}: ${truncate(text, LONGEST_EXCERPT)}`} />;

/** A revision's size never changes, so git is asked once. */
function Size({ item: { id, revision } }: { item: WorkItem }) {
  const { data } = useQuery({
    queryKey: ['size', id, revision],
    queryFn: () => call('listChangedFiles', { work_item_id: id }),
    staleTime: 'static',
    refetchInterval: false,
  });
  const { files = [], tree } = data ?? {};
  const sum = (lines: 'added' | 'removed') =>
    files.reduce((total, file) => total + file[lines], 0).toLocaleString('en');
  const tests = files.filter(({ decides_checks }) => decides_checks).length;
  const parts = [
    plural(files.length, 'file'),
    `+${sum('added')} −${sum('removed')}`,
    tests > 0 && `${tests} of them tests or their settings`,
    tree !== revision && 'edited since, so approve it on its review page',
  ];
  // The blank holds the line, so that the buttons below do not move.
  return <Meta parts={data ? parts : ['\u00a0']} />;
}

/** The latest attempt of a lineage that waits for its owner. */
export function ItemCard({ item, selection }: { item: WorkItem; selection: Selection }) {
  const attempts = item.earlier_items.length + 1;
  return (
    <article className="card item-card" aria-label={titleOf(item)}>
      <div className="card-head">
        <Meta
          parts={[
            <Badge key="state" of={stateOf(item)} />,
            item.project,
            item.source?.kind === 'campaign' && <CampaignLink key="campaign" name={item.source.ref} />,
            attempts > 1 && plural(attempts, 'attempt'),
            costOf(item.lineage_spend ?? item.spend),
            <When key="when" at={item.settled_at} />,
          ]}
        />
        <label>
          <input
            type="checkbox"
            aria-label={`Select ${titleOf(item)}`}
            aria-keyshortcuts="x"
            checked={selection.has(item)}
            onChange={() => selection.toggle(item)}
          />
        </label>
      </div>
      <h3>
        <ItemLink item={item} tab={awaitsApproval(item) ? 'review' : undefined} />
      </h3>
      {asksQuestion(item) ? (
        <Prose text={reasonOf(item)} />
      ) : (
        <p>
          <Reason item={item} />
        </p>
      )}
      {item.gaps.length > 0 && <Bullets of={item.gaps} />}
      {awaitsApproval(item) && (
        <>
          <Size item={item} />
          <Excerpt of="Its agent" text={item.account} />
          <Excerpt of="Its reviewer" text={item.remarks} />
        </>
      )}
      <OpenItemForm item={item} hasKeys={selection.items.length === 0} />
    </article>
  );
}
