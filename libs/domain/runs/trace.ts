import type { FoundryEvent } from '../events/event';
import type { StepEnd, StepRecord } from './journal';

/** Clients know a step as a block. */
export interface BlockExecution {
  block_name: string;
  trigger_event_id: string;
  summary: string;
  success: boolean;
  duration_ms: number;
  trigger_payload: unknown;
  emitted_event_ids: string[];
  emitted_payloads: unknown[];
  raw_output: string | null;
  exit_code: number | null;
  audit_artifacts: string[];
  span_id?: string;
  parent_span_id?: string;
  started_at?: string;
}

export interface BlockStart {
  block_name: string;
  span_id: string;
  started_at: string;
}

export interface Trace {
  events: FoundryEvent[];
  block_executions: BlockExecution[];
  total_duration_ms: number;
  /** The block that is under way, if one is. */
  open_block?: BlockStart;
}

export const durationMs = ({ started_at }: { started_at: string }, { at }: StepEnd) =>
  Math.max(0, Date.parse(at) - Date.parse(started_at));

const executionOf = (step: StepRecord, end: StepEnd): BlockExecution => ({
  block_name: step.name,
  trigger_event_id: step.trigger.id,
  summary: end.summary,
  success: end.success,
  duration_ms: durationMs(step, end),
  trigger_payload: step.trigger.payload,
  emitted_event_ids: end.emitted_event_ids,
  emitted_payloads: step.emitted.map(({ payload }) => payload),
  raw_output: end.raw_output ?? null,
  exit_code: end.exit_code ?? null,
  audit_artifacts: end.audit_artifacts ?? [],
  span_id: step.span_id,
  parent_span_id: step.trigger.span_id,
  started_at: step.started_at,
});

export function traceOf(
  { events, steps }: { events: FoundryEvent[]; steps: StepRecord[] },
  now: number,
): Trace {
  const open = steps.findLast(({ end }) => !end);
  return {
    events,
    open_block: open && { block_name: open.name, span_id: open.span_id, started_at: open.started_at },
    block_executions: steps.flatMap((step) => (step.end ? executionOf(step, step.end) : [])),
    total_duration_ms: steps[0] ? Math.max(0, now - Date.parse(steps[0].started_at)) : 0,
  };
}
