import { setTimeout as sleep } from 'node:timers/promises';

export const RECONNECT_EVERY_MS = 300;
export const GIVE_UP_AFTER_MS = 30_000;

export class DaemonUnreachable extends Error {}

/** For a call that is safe to repeat. */
export async function throughRestart<T>(call: () => Promise<T>): Promise<T> {
  const giveUpAt = performance.now() + GIVE_UP_AFTER_MS;
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof DaemonUnreachable) || performance.now() > giveUpAt) throw error;
    }
    await sleep(RECONNECT_EVERY_MS);
  }
}
