import { mayYetLand } from '../deliveries/delivery';
import { workItemIdFor } from '../ids';
import { textAt } from '../json';
import { compareTimes } from '../time';
import { type ItemChange, settleCancelled } from '../work-items/lifecycle';
import { carriesOn, needsOwner } from '../work-items/lineage';
import { awaitsRetry } from '../work-items/retry';
import { isOpen, isSettled, isWaiting, rootOf, type WorkItem } from '../work-items/work-item';
import { type Campaign, hasEnded } from './campaign';
import { dueAdvanceId } from './plan-progress';

export const isAdvance = (item: WorkItem) => rootOf(item)?.event_type === 'campaign_advance_requested';

/** The campaign that an item is a cycle or an advance of. */
export function campaignOf(item: WorkItem): string | undefined {
  if (isAdvance(item)) return textAt(rootOf(item)?.payload, 'campaign');
  return item.source?.kind === 'campaign' ? item.source.ref : item.campaign;
}

const isReal = (item: WorkItem) => rootOf(item)?.throttle !== 'dry_run';

const isUnderWay = (item: WorkItem) => !isSettled(item) || mayYetLand(item);

/** A dry run is no part of a campaign: it holds nothing up and takes nothing over. */
export const itemsOf = (name: string, items: readonly WorkItem[]) =>
  items.filter((item) => campaignOf(item) === name && isReal(item));
export const inFlight = (name: string, items: readonly WorkItem[]) => itemsOf(name, items).filter(isUnderWay);

/** What an advance must wait for. A follow-up matters only through its cycle, which may have been merged without it. */
export const holdingUp = (name: string, items: readonly WorkItem[]) =>
  inFlight(name, items).filter((item) => item.follows_up === undefined);

const openCycles = (name: string, items: readonly WorkItem[]) =>
  itemsOf(name, items).filter(
    (item) => isOpen(item) && !isUnderWay(item) && !isAdvance(item) && !item.follows_up,
  );

const resumptionsOf = (cycles: readonly WorkItem[], items: readonly WorkItem[]) =>
  items.filter((item) => cycles.some(({ id }) => carriesOn(item, id)));

/** Items by which the owner is carrying one of its cycles on by hand. */
export function resumptionsInFlight(name: string, items: readonly WorkItem[]): WorkItem[] {
  // An item of an earlier release does not name its campaign.
  const byCycle = resumptionsOf(itemsOf(name, items), items);
  return items.filter(
    (item) => (item.for_campaign === name || byCycle.includes(item)) && isUnderWay(item) && !item.follows_up,
  );
}

/** It is active, and nothing is under way that would advance it. A plan goes on by itself, unless its advance got nowhere. */
export const isIdle = (
  campaign: Campaign,
  items: readonly WorkItem[],
  get: (id: string) => WorkItem | undefined,
) =>
  campaign.status === 'active' &&
  (!campaign.plan ||
    campaign.proposed_plan !== undefined ||
    get(workItemIdFor(dueAdvanceId(campaign) ?? '')) !== undefined) &&
  inFlight(campaign.name, items).length + resumptionsInFlight(campaign.name, items).length === 0;

/** Where the next cycle starts: on the last one's work, as far as its owner has carried it, unless its item has been settled since. */
export function baseRefFor(
  { name, cycles_completed }: Campaign,
  items: readonly WorkItem[],
): string | undefined {
  const last = openCycles(name, items).find(({ source }) => source?.cycle === cycles_completed);
  if (!last) return undefined;
  const refs = [
    last,
    ...resumptionsOf([last], items).sort((a, b) => compareTimes(a.submitted_at, b.submitted_at)),
  ].flatMap(({ disposition }) => disposition?.preservation_ref ?? []);
  // One that failed before it had work of its own still stands for the work that it was given.
  return refs.at(-1) ?? textAt(rootOf(last)?.payload, 'base_ref');
}

const cancelAll = (items: readonly WorkItem[], reason: string, now: number): ItemChange[] =>
  items.filter((item) => !needsOwner(item)).map((item) => settleCancelled(item, reason, now));

function takeOver(
  started: WorkItem,
  isEarlier: (cycle: number) => boolean,
  items: readonly WorkItem[],
  now: number,
) {
  const { ref = '', cycle } = started.source ?? {};
  const earlier = openCycles(ref, items).filter(({ source }) => isEarlier(source?.cycle ?? 0));
  const resumed = resumptionsOf(earlier, items).filter((item) => isOpen(item) && !isUnderWay(item));
  return cancelAll(
    [...earlier, ...resumed],
    `carried forward by campaign ${ref} cycle ${cycle} (${started.id})`,
    now,
  );
}

/** A cycle that starts takes over from the open ones before it. Their refs stay. */
export function carryForward(started: WorkItem, items: readonly WorkItem[], now: number): ItemChange[] {
  const { kind, cycle } = started.source ?? {};
  if (kind !== 'campaign' || cycle === undefined || !isReal(started) || started.plan_objective) return [];
  return takeOver(started, (other) => other < cycle, items, now);
}

/**
 * A plan's cycle takes over only from those that the plan has dropped, since the others work beside it. One that left
 * work stays open, unless this cycle starts from that work.
 */
export function carryIntoPlan(
  { name, plan }: Campaign,
  admitted: WorkItem,
  items: readonly WorkItem[],
  now: number,
): ItemChange[] {
  const base = textAt(rootOf(admitted)?.payload, 'base_ref');
  const open = openCycles(name, items);
  const isTakenOver = (other: number) => {
    if (plan?.objectives.some(({ cycle }) => cycle === other)) return false;
    const own = open.filter(({ source }) => source?.cycle === other);
    const refs = [...own, ...resumptionsOf(own, items)].flatMap(
      ({ disposition }) => disposition?.preservation_ref ?? [],
    );
    return refs.length === 0 || refs.some((ref) => ref === base);
  };
  return takeOver(admitted, isTakenOver, items, now);
}

/** What an ended campaign leaves in the ledger: open cycles, and any that have yet to start or to be tried again. */
export function leftBehind(campaign: Campaign, items: readonly WorkItem[], now: number): ItemChange[] {
  if (!hasEnded(campaign)) return [];
  // One that has run and waits for its provider has work to preserve, so it goes on to do that.
  const queued = itemsOf(campaign.name, items).filter(
    (item) => awaitsRetry(item) || (isWaiting(item) && !isAdvance(item) && !item.attempt),
  );
  return cancelAll(
    [...queued, ...openCycles(campaign.name, items)],
    `campaign ${campaign.name} is ${campaign.status}`,
    now,
  );
}
