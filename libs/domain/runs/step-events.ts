import { type EventDraft, type FoundryEvent, stampEvent } from '../events/event';
import { isObject, numberAt, textAt } from '../json';
import type { StepEnd, StepRecord } from './journal';
import { durationMs } from './trace';

type Started = Omit<StepRecord, 'parts' | 'emitted'>;

/** Gives a step's events their place in the trace. Those of a campaign's cycle all name it. */
export function stampStepEvents(
  { event_type, source, payload }: FoundryEvent,
  { trigger, span_id }: Started,
  drafts: readonly EventDraft[],
  now: number,
): FoundryEvent[] {
  const campaign = textAt(payload, 'campaign');
  const isCycle =
    event_type === 'execution_requested' && source?.kind === 'campaign' && source.ref === campaign;
  const cycle = { campaign, campaign_cycle: numberAt(payload, 'campaign_cycle') };
  return drafts
    .map((draft) =>
      isCycle && isObject(draft.payload) ? { ...draft, payload: { ...cycle, ...draft.payload } } : draft,
    )
    .map((draft) => stampEvent(draft, trigger, now, span_id));
}

/** The event that tells clients of a step's start, or of its end. */
export function blockMarker(step: Started, end: StepEnd | undefined, now: number): FoundryEvent {
  const { name: block_name, span_id, trigger } = step;
  const outcome = end && { success: end.success, summary: end.summary, duration_ms: durationMs(step, end) };
  const payload = { block_name, trigger_event_id: trigger.id, ...outcome };
  const event_type = end ? 'block_completed' : 'block_started';
  return stampEvent({ event_type, span_id, parent_span_id: trigger.span_id, payload }, trigger, now);
}
