import { daysWanted, spanOf, traceSucceeded } from '#domain/runs/history';
import { traceOf } from '#domain/runs/trace';
import { compareText } from '#domain/text';
import { compareTimes } from '#domain/time';
import { isSettled } from '#domain/work-items/work-item';
import type { Context } from '../context';
import { journalOf } from './traces';

/** Finished traces by day, newest first. A day with none is left out. */
export function history(
  { traces }: Context,
  request: { date: string; project: string; recent_days: number },
) {
  return daysWanted(traces.days(), request.date, request.recent_days, Date.now()).flatMap((date) => {
    const summaries = Array.from(traces.ofDay(date), ({ rootEventId, trace }) => {
      const [root] = trace.events;
      const { event_type, project, trace_id, occurred_at } = root ?? {};
      const { total_duration_ms } = trace;
      return {
        event_id: root?.id ?? rootEventId,
        event_type,
        project,
        trace_id,
        occurred_at,
        total_duration_ms,
        success: traceSucceeded(trace),
      };
    })
      .filter(({ project }) => !request.project || project === request.project)
      .sort((a, b) => compareTimes(b.occurred_at, a.occurred_at) || compareText(a.event_id, b.event_id));
    return summaries.length > 0 ? [{ date, traces: summaries }] : [];
  });
}

export function findSpan(context: Context, spanId: string) {
  if (spanId === '') return undefined;
  const unsettled = context.ledger.read((ledger) => ledger.unfinished()).filter((item) => !isSettled(item));
  const live = unsettled
    .flatMap((item) => journalOf(context, item)?.history ?? [])
    .map((run) => traceOf(run, Date.now()));
  // A trace is saved just before its item settles, so for a moment it can be in both places.
  const saved = context.traces
    .withSpan(spanId)
    .filter((trace) => !live.some(({ events }) => events[0]?.id === trace.events[0]?.id));
  return spanOf([...saved, ...live], spanId);
}
