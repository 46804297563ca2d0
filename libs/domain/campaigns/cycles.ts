import { textAt } from '../json';
import { type ItemChange, settle } from '../work-items/lifecycle';
import { needsOwner } from '../work-items/lineage';
import { isOpen, isSettled, isWaiting, rootOf, type WorkItem } from '../work-items/work-item';
import { type Campaign, hasEnded } from './campaign';

export const isAdvance = (item: WorkItem) => rootOf(item)?.event_type === 'campaign_advance_requested';

/** The campaign that an item is a cycle or an advance of. */
export function campaignOf(item: WorkItem): string | undefined {
  if (isAdvance(item)) return textAt(rootOf(item)?.payload, 'campaign');
  return item.source?.kind === 'campaign' ? item.source.ref : undefined;
}

export const itemsOf = (name: string, items: readonly WorkItem[]) =>
  items.filter((item) => campaignOf(item) === name);
export const inFlight = (name: string, items: readonly WorkItem[]) =>
  itemsOf(name, items).filter((item) => !isSettled(item));

const openCycles = (name: string, items: readonly WorkItem[]) =>
  itemsOf(name, items).filter((item) => isOpen(item) && !isAdvance(item));

/** Where the next cycle starts: on the last one's preserved work, unless its item has been settled since. */
export function baseRefFor(
  { name, pending_run_result: result }: Campaign,
  items: readonly WorkItem[],
): string | undefined {
  const ref = result?.landed ? undefined : result?.preservation_ref;
  return openCycles(name, items).some(({ disposition }) => disposition?.preservation_ref === ref)
    ? ref
    : undefined;
}

const cancelAll = (items: readonly WorkItem[], reason: string, now: number): ItemChange[] =>
  items
    .filter((item) => !needsOwner(item))
    .map((item) => settle(item, { state: 'cancelled', reason }, now, 'work_item_cancelled'));

/** A cycle that starts takes over from the open ones before it. Their refs stay. */
export function carryForward(started: WorkItem, items: readonly WorkItem[], now: number): ItemChange[] {
  const { kind, ref = '', cycle } = started.source ?? {};
  if (kind !== 'campaign' || cycle === undefined) return [];
  const earlier = openCycles(ref, items).filter(({ source }) => (source?.cycle ?? 0) < cycle);
  return cancelAll(earlier, `carried forward by campaign ${ref} cycle ${cycle} (${started.id})`, now);
}

/** What an ended campaign leaves in the ledger: open cycles, and any that have yet to start. */
export function leftBehind(campaign: Campaign, items: readonly WorkItem[], now: number): ItemChange[] {
  if (!hasEnded(campaign)) return [];
  // One that has run and waits for its provider has work to preserve, so it goes on to do that.
  const queued = itemsOf(campaign.name, items).filter(
    (item) => isWaiting(item) && !isAdvance(item) && !item.attempt,
  );
  return cancelAll(
    [...queued, ...openCycles(campaign.name, items)],
    `campaign ${campaign.name} is ${campaign.status}`,
    now,
  );
}
