import type { FoundryEvent } from '../events/event';
import type { BlockExecution, RunHistory } from './journal';

export interface Trace {
  events: FoundryEvent[];
  block_executions: BlockExecution[];
  total_duration_ms: number;
  /** The span of the block that is under way, if one is. */
  open_span_id?: string;
}

export function traceOf(history: RunHistory, now: number): Trace {
  const first = history.started[0];
  return {
    events: history.events,
    open_span_id: history.started[history.completed.length]?.span_id,
    block_executions: history.completed.map(({ execution }) => execution),
    total_duration_ms: first ? Math.max(0, now - Date.parse(first.started_at)) : 0,
  };
}
