// Work that cannot land yet settles `preserved`. When its obstacle has gone, the same item is queued again, and its run
// goes on from its journal.
import type { Obstacle, Retry } from '../tasks/obstacle';
import { timestamp } from '../time';
import type { WorkItem } from './work-item';

/** The scheduler may be two seconds late, and must still look every 30 s. */
const WAITS_MS = [3000, 6000, 12_000, 25_000];
/** An obstacle that seems gone at every look, and is not, must not be met all night. */
const MOST_TRIES = 20;

export type Retrying = WorkItem & { retry: Retry };

/** Whether to open the sandbox is the owner's decision, but the work then goes on by itself. */
export const awaitsRetry = (item: WorkItem): item is Retrying =>
  item.retry !== undefined && (item.state === 'preserved' || item.state === 'needs_decision');

export const isLookDue = (item: WorkItem, now: number): item is Retrying =>
  awaitsRetry(item) && Date.parse(item.disposition?.retry_at ?? '') <= now;

/** Whether Foundry is to land the work by itself once `obstacle` has gone. */
export function deservesRetry({ kind }: WorkItem, obstacle: Obstacle, tries: number): boolean {
  // A release is tagged by the run that waited for it, and a campaign's next cycle may be what mends trunk.
  // It is the campaign, too, that asks its owner about the sandbox.
  const needsItsParent =
    kind === 'release' || (kind === 'campaign_cycle' && ['red_trunk', 'sandbox'].includes(obstacle));
  return !needsItsParent && tries <= MOST_TRIES;
}

/** The item with this retry, or with none. */
export function withRetry(item: WorkItem, retry: Retry | undefined, now: number): WorkItem {
  const { looks = 0, tries = 1 } = retry ?? {};
  const waitMs = WAITS_MS[Math.min(looks + tries - 1, WAITS_MS.length - 1)] ?? 0;
  const disposition = item.disposition && { ...item.disposition, retry_at: retry && timestamp(now + waitMs) };
  return { ...item, retry, disposition };
}

export const afterLook = (item: Retrying, tip: string | undefined, now: number) =>
  withRetry(item, { ...item.retry, tip, looks: (item.retry.looks ?? 0) + 1 }, now);
