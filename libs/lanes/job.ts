import { isRunning, type WorkItem } from '#domain/work-items/work-item';

/** A job only points at the ledger, which decides whether it may run. */
export interface LaneJob {
  item_id: string;
  attempt: number;
}

/** A waiting item's job is delayed this long, which is to say until pacing releases it. */
export const PARKED_MS = 10 * 365 * 86_400_000;

/** The job of the attempt that is running, or of the one that the item waits for. */
export const jobFor = (item: WorkItem): LaneJob => ({
  item_id: item.id,
  attempt: (item.attempt ?? 0) + (isRunning(item) ? 0 : 1),
});

export const jobIdOf = ({ item_id, attempt }: LaneJob) => `${item_id}-${attempt}`;
