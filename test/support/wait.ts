import { setTimeout as sleep } from 'node:timers/promises';

const GIVE_UP_AFTER_MS = 90_000;

/** Waits until `probe` gives something truthy, and returns that. */
export async function until<T>(what: string, probe: () => T | Promise<T>): Promise<NonNullable<T>> {
  const began = performance.now();
  for (;;) {
    const value = await probe();
    if (value) return value;
    const waitedMs = performance.now() - began;
    if (waitedMs > GIVE_UP_AFTER_MS) throw new Error(`gave up waiting until ${what}`);
    // Probing takes the cores from what is waited for, so a long wait probes less often.
    await sleep(Math.min(25 + waitedMs / 8, 200));
  }
}
