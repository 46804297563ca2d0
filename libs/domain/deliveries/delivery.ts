import { oneLine } from '../text';
import { compareTimes } from '../time';
import { changeOf, type ItemChange } from '../work-items/lifecycle';
import { awaitsRetry } from '../work-items/retry';
import type { WorkItem, WorkState } from '../work-items/work-item';
import { isWithOwner } from '../work-items/work-item';
import type { Delivery } from './record';

export type Delivered = WorkItem & { disposition: { delivery: Delivery } };

export const awaitsMerge = (item: WorkItem): item is Delivered =>
  item.state === 'preserved' && item.disposition?.delivery !== undefined;

/** It has settled, but waits to be merged, to be tried again, or for its owner to land it. */
export const mayYetLand = (item: WorkItem) => awaitsMerge(item) || awaitsRetry(item) || isWithOwner(item);

/** To those that wait on it, such an item has not settled. */
export const stateForDependents = (item: WorkItem | undefined): WorkState | undefined =>
  item && mayYetLand(item) ? 'running' : item?.state;

/** An item's reason while it waits. `trouble` is why its branch could not be looked at, or its pull request opened. */
export function deliveryReason({ branch, pull_request }: Delivery, trouble?: string): string {
  if (pull_request && !pull_request.url)
    return `pushed ${branch}; its pull request will be tried again, since ${trouble}`;
  return (pull_request?.url ?? `pushed ${branch}, to be merged`) + (trouble ? ` (${trouble})` : '');
}

/** No change if that is its reason already. */
export function withReason(item: WorkItem, reason: string, now: number): ItemChange[] {
  const told = { ...item, reason: oneLine(reason) };
  return told.reason === item.reason ? [] : [changeOf('work_item_updated', told, now)];
}

export const withDelivery = (item: Delivered, change: Partial<Delivery>): Delivered => ({
  ...item,
  disposition: { ...item.disposition, delivery: { ...item.disposition.delivery, ...change } },
});

/** The items that wait for one branch: the one that made it, then its follow-ups. */
export function groupByBranch(items: readonly WorkItem[]): Delivered[][] {
  const groups = new Map<string, Delivered[]>();
  for (const item of items.filter(awaitsMerge).sort((a, b) => compareTimes(a.settled_at, b.settled_at))) {
    const key = item.follows_up ?? item.id;
    const others = groups.get(key) ?? [];
    groups.set(key, item.follows_up ? [...others, item] : [item, ...others]);
  }
  return [...groups.values()];
}

const PROTECTED =
  /protected branch|GH006|GH013|rule violations|pre-receive hook declined|hook declined|not allowed to push/i;

export const protectionHint = (complaint: string) =>
  PROTECTED.test(complaint)
    ? '; if the branch is protected, use `foundry registry edit <project> --landing pull-request`'
    : '';
