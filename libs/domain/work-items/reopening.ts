// Taking back the owner's close or cancel.

import { type Campaign, hasEnded } from '../campaigns/campaign';
import { campaignOf } from '../campaigns/cycles';
import { awaitsMerge } from '../deliveries/delivery';
import { valueAt } from '../json';
import { compareTimes } from '../time';
import { changeOf, type ItemChange } from './lifecycle';
import { ancestryOf, cycleOf } from './lineage';
import { authorize, endedFieldsOf } from './owner-actions';
import { awaitsRetry, withRetry } from './retry';
import { isSettled, isWaiting, rootOf, type WorkItem } from './work-item';

/** The item as it was before its owner ended it. */
export const asItWas = (closed: WorkItem): WorkItem => ({
  ...closed,
  ...endedFieldsOf(closed.closing?.was ?? closed),
  closing: undefined,
});

export function reopen(closed: WorkItem, origin: string, now: number): ItemChange {
  const operator_action = authorize('reopen', closed, origin);
  const item = asItWas(closed);
  const memory_due = item.memory_loop ? { ...item.memory_due, claim: true as const } : item.memory_due;
  return changeOf(
    'work_item_reopened',
    { ...withRetry(item, item.retry, now), operator_action, memory_due },
    now,
  );
}

interface Aftermath {
  /** The project's other items that are unfinished, or have settled since. Those ended along with it are not among them. */
  others: readonly WorkItem[];
  campaigns: readonly Campaign[];
  get(id: string): WorkItem | undefined;
}

/** What has followed from an item's ending, and cannot be taken back. */
export function whyItStaysClosed(
  closed: WorkItem,
  { others, campaigns, get }: Aftermath,
): string | undefined {
  const item = asItWas(closed);
  const isSince = (time: string | undefined) => compareTimes(time, closed.settled_at) >= 0;
  const moved = others.filter((other) => !isSettled(other) || isSince(other.settled_at));

  const firstOf = (each: WorkItem) => ancestryOf(each, get).at(-1)?.id;
  const first = firstOf(item);
  const attempts = moved.filter((other) => firstOf(other) === first);
  const landed = attempts.findLast(({ state }) => state === 'landed');
  if (landed) return `its work has landed through ${landed.id}`;
  const again = moved.find(
    (other) =>
      other.state !== 'cancelled' &&
      isSince(other.submitted_at) &&
      (attempts.includes(other) || asksTheSame(other, item)),
  );
  if (again) return `its work was taken up again as ${again.id}`;
  // An attempt that was submitted earlier may have been reopened since, and only one at a time carries the work on.
  const rival =
    goesOnAlone(item) &&
    others.find(
      (other) =>
        other.state !== 'cancelled' &&
        (moved.includes(other) || goesOnAlone(other)) &&
        (firstOf(other) === first ||
          (other.operator_action?.command === 'reopen' && asksTheSame(other, item))),
    );
  if (rival) return `its work was taken up again as ${rival.id}`;

  const name = campaignOf(cycleOf(item, get) ?? item);
  const campaign = campaigns.find((each) => each.name === name);
  if (campaign && hasEnded(campaign)) return `its campaign ${name} is ${campaign.status}`;
  // The other cycles of a plan move whatever becomes of this one.
  const planned = campaign?.plan?.objectives.find(
    (each) => each.cycle !== undefined && each.cycle === cycleOf(item, get)?.source?.cycle,
  );
  const wentOn = planned ? planned.answered : moved.some((other) => campaignOf(other) === name);
  if (campaign && wentOn) return `its campaign ${name} went on`;

  const { awaited_by } = closed.closing ?? {};
  const parent = awaited_by && get(awaited_by.id);
  if (parent && (!isWaiting(parent) || parent.attempt !== awaited_by.attempt))
    return `${parent.id}, which waited for it, went on`;

  const followed = get(item.follows_up ?? '');
  if (
    followed &&
    !awaitsMerge(closed.closing?.along_with?.includes(followed.id) ? asItWas(followed) : followed)
  )
    return `the pull request of ${followed.id} is no longer open`;
  const dropped = moved.find((other) => other.follows_up === item.id && other.state === 'cancelled');
  return dropped && `its follow-up ${dropped.id} was dropped`;
}

const goesOnAlone = (item: WorkItem) => !isSettled(item) || awaitsRetry(item);

/** An issue, or a task of scoped work, is queued anew once its item is cancelled. */
function asksTheSame(other: WorkItem, item: WorkItem): boolean {
  if (item.issue_url !== undefined) return other.issue_url === item.issue_url;
  const isScoped = valueAt(rootOf(item)?.payload, 'scoped_task') !== undefined;
  return isScoped && other.lands_on === item.lands_on && other.objective === item.objective;
}
