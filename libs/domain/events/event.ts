import { newEventId, newSpanId, newTraceId } from '../ids';
import { timestamp } from '../time';

export type Throttle = 'full' | 'dry_run';

export const SOURCE_KINDS = ['campaign', 'sentinel', 'operator', 'work_item'] as const;

export interface WorkSource {
  kind: (typeof SOURCE_KINDS)[number];
  ref: string;
  cycle?: number;
}

export interface FoundryEvent {
  id: string;
  event_type: string;
  project: string;
  occurred_at: string;
  recorded_at: string;
  throttle: Throttle;
  trace_id?: string;
  span_id?: string;
  parent_span_id?: string;
  causation_id?: string;
  gather_id?: string;
  source?: WorkSource;
  payload: unknown;
}

/** An event before it has an id, a time and a place in a trace. */
export type EventDraft = Pick<FoundryEvent, 'event_type' | 'payload'> &
  Partial<Omit<FoundryEvent, 'id' | 'occurred_at' | 'recorded_at'>>;

/** The project of events that concern the whole fleet. */
export const SYSTEM_PROJECT = 'system';

/**
 * Events that begin a workflow, as a work item and in a span of their own. Any other event that a client
 * emits is only logged, so nobody can forge a later step.
 */
export const ROOT_TYPES = [
  'execution_requested',
  'validation_requested',
  'campaign_advance_requested',
  'maintenance_cycle_started',
  'project_run_started',
  'project_iteration_requested',
  'work_reconcile_started',
  'commit_digest_started',
  'ops_digest_started',
  'supply_chain_scan_started',
  'issue_intake_started',
  'dependency_preview_requested',
] as const;

export type RootType = (typeof ROOT_TYPES)[number];

export const isWorkflowRoot = <T extends { event_type: string }>(
  event: T,
): event is T & { event_type: RootType } => ROOT_TYPES.some((type) => type === event.event_type);

export function newRootEvent(draft: EventDraft & { project: string }, now: number): FoundryEvent {
  const at = timestamp(now);
  return {
    id: newEventId(),
    event_type: draft.event_type,
    project: draft.project,
    occurred_at: at,
    recorded_at: at,
    throttle: draft.throttle ?? 'full',
    trace_id: draft.trace_id ?? newTraceId(),
    span_id: draft.span_id ?? newSpanId(),
    parent_span_id: draft.parent_span_id,
    causation_id: draft.causation_id,
    gather_id: draft.gather_id,
    source: draft.source,
    payload: draft.payload,
  };
}

/** Fills what the draft leaves unset from the event that led to it. */
export function stampEvent(
  draft: EventDraft,
  trigger: FoundryEvent,
  now: number,
  blockSpanId?: string,
): FoundryEvent {
  const span = isWorkflowRoot(draft)
    ? { span_id: newSpanId(), parent_span_id: blockSpanId ?? trigger.span_id }
    : trigger;
  return newRootEvent(
    {
      event_type: draft.event_type,
      payload: draft.payload,
      project: draft.project ?? trigger.project,
      throttle: trigger.throttle,
      trace_id: draft.trace_id ?? trigger.trace_id,
      span_id: draft.span_id ?? span.span_id,
      parent_span_id: draft.parent_span_id ?? span.parent_span_id,
      causation_id: draft.causation_id ?? trigger.id,
      gather_id: draft.gather_id ?? trigger.gather_id,
      source: draft.source ?? trigger.source,
    },
    now,
  );
}

/** The log is filed by the UTC month in which an event occurred. */
export const monthOf = (event: FoundryEvent) => event.occurred_at.slice(0, 7);

/** A byte offset for each monthly log file. */
export type LogOffsets = Record<string, number>;

/** Events saved with the change that caused them, and where the log ended at that moment. */
export interface Outbox {
  events: FoundryEvent[];
  offsets: LogOffsets;
}
