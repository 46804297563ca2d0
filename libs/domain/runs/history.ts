import { invalid } from '../errors';
import { valueAt } from '../json';
import { parseTimestamp, timestamp } from '../time';
import type { Trace } from './trace';

const DAY_MS = 86_400_000;
const DECIDING_EVENTS = [
  'project_iteration_completed',
  'project_maintenance_completed',
  'inner_iteration_completed',
];

/** Picks from the days that have traces: one date, or else the most recent UTC days. */
export function daysWanted(
  stored: readonly string[],
  date: string,
  recentDays: number,
  now: number,
): string[] {
  if (date === '') {
    const first = timestamp(Math.max(0, now - (Math.max(1, recentDays) - 1) * DAY_MS)).slice(0, 10);
    return stored.filter((day) => day >= first && day <= timestamp(now));
  }
  if (parseTimestamp(`${date}T00:00:00Z`) === undefined)
    throw invalid(`"${date}" is not a date; write it like 2030-01-31`);
  return stored.filter((day) => day === date);
}

/** All its blocks must have succeeded, unless it has an event that speaks for the whole. */
export function traceSucceeded({ events, block_executions }: Trace): boolean {
  // A task that needed a repair has a red check behind it, and has succeeded all the same.
  if (
    events.some(
      ({ event_type, payload }) => event_type === 'task_run_completed' && valueAt(payload, 'landed') === true,
    )
  )
    return true;
  const deciding = events.filter(({ event_type }) => DECIDING_EVENTS.includes(event_type));
  return deciding.length > 0
    ? deciding.every(({ payload }) => valueAt(payload, 'success') === true)
    : block_executions.every(({ success }) => success);
}

export const spanIdsOf = ({ events, block_executions, open_block }: Trace) => [
  ...new Set(
    [...events, ...block_executions, { span_id: open_block?.span_id }].flatMap(
      ({ span_id }) => span_id ?? [],
    ),
  ),
];

/** A span's own events, with the block that it is or the blocks that ran in it. */
export function spanOf(traces: readonly Trace[], spanId: string): (Trace & { trace_id: string }) | undefined {
  const holding = traces.filter((trace) => spanIdsOf(trace).includes(spanId));
  if (holding.length === 0) return undefined;
  const block_executions = holding
    .flatMap((trace) => trace.block_executions)
    .filter(({ span_id, parent_span_id }) => span_id === spanId || parent_span_id === spanId);
  return {
    trace_id: holding[0]?.events[0]?.trace_id ?? '',
    events: holding.flatMap(({ events }) => events).filter(({ span_id }) => span_id === spanId),
    block_executions,
    total_duration_ms: block_executions.reduce((total, { duration_ms }) => total + duration_ms, 0),
  };
}
