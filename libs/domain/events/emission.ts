import { invalid, messageOf } from '../errors';
import { eventIdFor, sha256 } from '../ids';
import { canonicalJson, isObject, isOneOf } from '../json';
import { checkName, checkNesting, checkSize } from '../limits';
import { type FoundryEvent, newRootEvent, SOURCE_KINDS, type Throttle, type WorkSource } from './event';

/** What a client asks to have emitted. Nothing in it has been checked. */
export interface Emission {
  eventType: string;
  project: string;
  throttle: Throttle;
  payloadJson: string;
  idempotencyKey?: string;
  /** A task whose agent or earlier work is unknown is refused, instead of becoming an item that fails. */
  refuseUnknown?: boolean;
  traceId?: string;
  spanId?: string;
  parentSpanId?: string;
  source?: { kind: string; ref: string; cycle?: number };
}

export function rootEventFrom(emission: Emission, now: number): FoundryEvent {
  checkName('the event type', emission.eventType);
  if (!/^[a-z][a-z0-9_]*$/.test(emission.eventType)) {
    throw invalid(`event type "${emission.eventType}" is not snake_case; write it like validation_requested`);
  }
  checkName('the project', emission.project);
  for (const id of [emission.traceId, emission.spanId, emission.parentSpanId]) {
    if (id !== undefined) checkName('a trace or span id', id);
  }
  const root = newRootEvent(
    {
      event_type: emission.eventType,
      project: emission.project,
      throttle: emission.throttle,
      trace_id: emission.traceId,
      span_id: emission.spanId,
      parent_span_id: emission.parentSpanId,
      source: emission.source && parseSource(emission.source),
      payload: parsePayload(emission.payloadJson),
    },
    now,
  );
  if (emission.idempotencyKey === undefined) return root;
  checkName('the idempotency key', emission.idempotencyKey);
  // One key gives one event id, and everything downstream is idempotent by that.
  return { ...root, id: eventIdFor(`key ${emission.idempotencyKey}`) };
}

/** What makes two requests the same. A time such as "in 3h", or who sent it, may differ between tries. */
export function requestDigest({ event_type, project, throttle, payload }: FoundryEvent): string {
  const gist = isObject(payload)
    ? { ...payload, not_before: undefined, operator_origin: undefined }
    : payload;
  return sha256(canonicalJson([event_type, project, throttle, gist])).slice(0, 16);
}

export function parsePayload(json: string): unknown {
  checkSize('the payload', Buffer.byteLength(json));
  checkNesting('the payload', json);
  try {
    return json.trim() === '' ? {} : JSON.parse(json);
  } catch (error) {
    throw invalid(`the payload is not valid JSON (${messageOf(error)}); write it like {"key":"value"}`);
  }
}

export function parseSource({ kind, ref, cycle }: NonNullable<Emission['source']>): WorkSource {
  if (!isOneOf(SOURCE_KINDS, kind)) {
    throw invalid(`unknown source kind "${kind}"; use one of ${SOURCE_KINDS.join(', ')}`);
  }
  checkName(`the ref of source ${kind}`, ref);
  return { kind, ref, cycle };
}
