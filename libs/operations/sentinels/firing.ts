import { hasCode, messageOf } from '#domain/errors';
import type { Emission } from '#domain/events/emission';
import { SYSTEM_PROJECT } from '#domain/events/event';
import { planFirings } from '#domain/sentinels/firing';
import { nextFiring } from '#domain/sentinels/schedule';
import { reckonedFrom, type Sentinel } from '#domain/sentinels/sentinel';
import type { Context } from '../context';
import { emit } from '../events/emit';

/** Fires sentinels for one scheduler. Any number may run: a firing is decided under the store's lock. */
export class SentinelClock {
  /** Reading a cron line is slow, and this is asked at every wake-up. */
  private readonly known = new Map<string, { key: string; dueAt: number | undefined }>();

  constructor(private readonly context: Context) {}

  /** Returns when the next firing is due. */
  async fireDue(): Promise<number | undefined> {
    const store = this.context.sentinels;
    const plan = (sentinels: Sentinel[]) =>
      planFirings(sentinels, (sentinel) => this.dueAt(sentinel), Date.now());
    let state = store.read();
    if (plan(state.sentinels).changed) {
      state = await store.update(({ sentinels, firings }) => {
        const planned = plan(sentinels);
        return planned.changed
          ? { sentinels: planned.sentinels, firings: [...firings, ...planned.firings] }
          : undefined;
      });
    }
    // Their keys make it harmless for two schedulers, or one before and after a crash, to emit the same firing.
    for (const firing of state.firings) await this.deliver(firing);
    const delivered = new Set(state.firings.map(({ idempotencyKey }) => idempotencyKey));
    if (delivered.size > 0) {
      await store.update(({ firings }) => {
        const left = firings.filter(({ idempotencyKey }) => !delivered.has(idempotencyKey));
        // Another scheduler may have cleared them, and a needless write could undo an edit by hand.
        return left.length < firings.length ? { firings: left } : undefined;
      });
    }
    return plan(state.sentinels).wakeAt;
  }

  private async deliver(firing: Emission): Promise<void> {
    try {
      await emit(this.context, firing);
    } catch (error) {
      // A refusal would only be repeated. Any other trouble leaves the firing for the next pass.
      if (!this.isRefusal(error)) throw error;
      const payloadJson = JSON.stringify({ sentinel: firing.source?.ref, reason: messageOf(error) });
      const idempotencyKey = `refused ${firing.idempotencyKey}`;
      await emit(this.context, {
        eventType: 'sentinel_refused',
        project: SYSTEM_PROJECT,
        throttle: 'full',
        payloadJson,
        idempotencyKey,
      });
    }
  }

  private isRefusal(error: unknown): boolean {
    const { settings, registry } = this.context;
    // An unknown reviewer is a refusal. A file that is in the middle of an edit is not.
    if (hasCode(error, 'FAILED_PRECONDITION')) return !settings.providersProblem() && !registry.problem;
    return hasCode(error, 'INVALID_ARGUMENT', 'NOT_FOUND', 'ALREADY_EXISTS');
  }

  private dueAt(sentinel: Sentinel): number | undefined {
    const key = JSON.stringify([sentinel.schedule, sentinel.armed_at, sentinel.last_fired]);
    if (this.known.get(sentinel.name)?.key !== key) {
      let dueAt: number | undefined;
      try {
        dueAt = nextFiring(sentinel.schedule, reckonedFrom(sentinel, Date.now()));
      } catch (error) {
        this.context.logger.warn({ sentinel: sentinel.name }, messageOf(error));
      }
      this.known.set(sentinel.name, { key, dueAt });
    }
    return this.known.get(sentinel.name)?.dueAt;
  }
}
