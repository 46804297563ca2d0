import type { FoundryEvent } from '../events/event';
import type { BlockExecution, BlockStart, RunHistory } from './journal';

export interface Trace {
  events: FoundryEvent[];
  block_executions: BlockExecution[];
  total_duration_ms: number;
  /** The block that is under way, if one is. */
  open_block?: BlockStart;
}

export function traceOf(history: RunHistory, now: number): Trace {
  const first = history.started[0];
  return {
    events: history.events,
    open_block: history.started[history.completed.length],
    block_executions: history.completed.map(({ execution }, position) => ({
      ...execution,
      started_at: history.started[position]?.started_at,
    })),
    total_duration_ms: first ? Math.max(0, now - Date.parse(first.started_at)) : 0,
  };
}
