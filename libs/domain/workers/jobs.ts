import { awaitsMerge } from '../deliveries/delivery';
import { isRunning, isStranded, isWaiting, type WorkItem } from '../work-items/work-item';

/** A job only points at the ledger, which decides whether it may run. */
export interface JobData {
  item_id: string;
  attempt: number;
}

export type JobState = 'waiting' | 'active' | 'completed' | 'failed';

/** The state of the item's job in its lane. A cancelled item has no job. */
export function jobStateOf(item: WorkItem): JobState | undefined {
  // An item whose dependency did not land has not run, and starts by itself if that lands after all.
  if (isWaiting(item) || isStranded(item)) return 'waiting';
  if (isRunning(item)) return 'active';
  if (item.state === 'landed' || awaitsMerge(item)) return 'completed';
  return item.state === 'cancelled' ? undefined : 'failed';
}

/** Names the attempt that the item waits for, or else its latest. */
export const jobDataOf = (item: WorkItem): JobData => ({
  item_id: item.id,
  attempt: (item.attempt ?? 0) + (jobStateOf(item) === 'waiting' ? 1 : 0),
});

export const jobIdOf = (item: WorkItem) => `${item.id}-${jobDataOf(item).attempt}`;
export const itemIdOf = (jobId: string) => jobId.replace(/-\d+$/, '');
