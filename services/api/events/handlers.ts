import { invalid } from '#domain/errors';
import { formatCursor, parseCursor } from '#domain/events/cursor';
import type { Throttle } from '#domain/events/event';
import { CURSOR_HEADER } from '#domain/transport';
import { type Emitted, emit } from '#operations/events/emit';
import { watchEvents } from '#operations/events/watch';
import type { ServiceContext } from '#operations/service';
import { Throttle as WireThrottle } from '#proto/foundry';
import type { Handlers } from '../handlers-type';

export function eventHandlers(context: ServiceContext) {
  return {
    async emit(request) {
      const emitted = await emit(context, {
        idempotencyKey: request.idempotency_key || undefined,
        refuseUnknown: request.refuse_unknown,
        eventType: request.event_type,
        project: request.project,
        throttle: throttleFrom(request.throttle),
        payloadJson: request.payload_json,
        traceId: request.trace_id || undefined,
        spanId: request.span_id || undefined,
        parentSpanId: request.parent_span_id || undefined,
        source: request.source?.kind || request.source?.ref ? request.source : undefined,
      });
      return emittedToWire(emitted);
    },

    async *watch(request, call) {
      const from = request.cursor ? parseCursor(request.cursor) : context.log.end(Date.now());
      call.header.set(CURSOR_HEADER, formatCursor(from));
      call.sendHeader();
      for await (const { event, cursor } of watchEvents(
        context,
        { from, project: request.project || undefined, types: request.event_types },
        call.signal,
      )) {
        yield {
          ...event,
          event_id: event.id,
          payload_json: JSON.stringify(event.payload),
          cursor: formatCursor(cursor),
        };
      }
    },
  } satisfies Handlers;
}

export const emittedToWire = ({ event, item, duplicate }: Emitted) => ({
  event_id: event.id,
  workflow_id: event.id,
  work_item_id: item?.id,
  span_id: event.span_id,
  duplicate,
});

function throttleFrom(wire: WireThrottle): Throttle {
  if (wire === WireThrottle.THROTTLE_FULL) return 'full';
  if (wire === WireThrottle.THROTTLE_AUDIT_ONLY || wire === WireThrottle.THROTTLE_DRY_RUN) return 'dry_run';
  throw invalid(`unknown throttle ${wire}; send 0 for a full run, or 1 for a dry run`);
}
