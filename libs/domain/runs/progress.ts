import { formatDuration } from '../time';
import { isRunning, isSettled, type WorkItem } from '../work-items/work-item';
import type { Trace } from './trace';

/** Repairs make a run's length unknown, so the share only approaches the whole. A task has about this many steps. */
const USUAL_STEPS = 8;

export function progressOf(item: WorkItem, trace: Trace | undefined) {
  const done = trace?.block_executions.length ?? 0;
  const progress = isSettled(item) ? 100 : Math.round((100 * done) / Math.max(USUAL_STEPS, done + 1));
  return {
    progress,
    state: item.state,
    step: (isRunning(item) && trace?.open_block?.block_name) || item.reason,
  };
}

/** A line for each step of the run, and one for where the item stands. */
export const logOf = (item: WorkItem, trace: Trace | undefined): string[] => [
  ...(trace?.block_executions ?? []).map(
    ({ block_name, success, duration_ms, summary }) =>
      `${success ? '✓' : '✗'} ${block_name} (${formatDuration(duration_ms)}): ${summary}`,
  ),
  `${item.id} is ${item.state}: ${progressOf(item, trace).step}`,
];
