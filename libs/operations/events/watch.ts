import type { LogOffsets } from '#domain/events/event';
import type { LoggedEvent } from '#stores/events/event-log';
import type { ServiceContext } from '../service';
import { WakeSignal } from '../wake-signal';

/** Only matters while Redis, which normally does the waking, is away. */
const POLL_EVERY_MS = 1000;

/** Tails the log. It reads no faster than its consumer, so a slow one loses nothing and costs no memory. */
export async function* watchEvents(
  { log, wakeups }: ServiceContext,
  { from, project, types = [] }: { from: LogOffsets; project?: string; types?: readonly string[] },
  signal: AbortSignal,
): AsyncGenerator<LoggedEvent> {
  const wakeSignal = new WakeSignal();
  const stopListening = wakeups.onChange('log', wakeSignal.raise);
  signal.addEventListener('abort', wakeSignal.raise);
  try {
    let cursor = from;
    while (!signal.aborted) {
      for (const logged of log.read(cursor)) {
        cursor = logged.cursor;
        const { event } = logged;
        if (types.length > 0 && !types.includes(event.event_type)) continue;
        if (project === undefined || event.project === project) yield logged;
      }
      await wakeSignal.wait(POLL_EVERY_MS);
    }
  } finally {
    stopListening();
  }
}
