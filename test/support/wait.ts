import { setTimeout as sleep } from 'node:timers/promises';

const GIVE_UP_AFTER_MS = 90_000;

/** Waits until `probe` gives something truthy, and returns that. */
export async function until<T>(what: string, probe: () => T | Promise<T>): Promise<NonNullable<T>> {
  const giveUpAt = performance.now() + GIVE_UP_AFTER_MS;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (performance.now() > giveUpAt) throw new Error(`gave up waiting until ${what}`);
    await sleep(25);
  }
}
