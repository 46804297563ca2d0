import { afterGap, NO_AWAKE_TIME, SLEEP_MS, WAKING_MS } from '#domain/processes/awake-time';

const LOOK_EVERY_MS = 250;

/** Tells a process that starts just after a wake when that was, since it cannot have noticed. */
export const WOKE_AT_VARIABLE = 'FOUNDRY_WOKE_AT';
let wokeAt = Number(process.env[WOKE_AT_VARIABLE]);

/** When the machine woke, if this process knows that it has only just done so. */
export const recentWake = () => (Math.abs(Date.now() - wokeAt) < WAKING_MS ? wokeAt : undefined);

/** Notices sleep. It must be asked at least every two seconds or so. */
export class SleepWatch {
  private monotonic = performance.now();
  private wall = Date.now();

  /** The monotonic clock stops during sleep on some systems, and there only the time of day shows it. */
  hasSlept(): boolean {
    const [monotonic, wall] = [performance.now(), Date.now()];
    const slept = Math.max(monotonic - this.monotonic, wall - this.wall) > SLEEP_MS;
    [this.monotonic, this.wall] = [monotonic, wall];
    if (slept) wokeAt = wall;
    return slept;
  }
}

/** Counts time in which this process could run. It must be read several times a second. */
export class AwakeClock {
  private last = performance.now();
  private time = NO_AWAKE_TIME;
  private readonly watch = new SleepWatch();
  /** The reading at which it last found that the machine had slept. */
  sleptAtMs: number | undefined;

  elapsedMs(): number {
    const now = performance.now();
    this.time = afterGap(this.time, now - this.last);
    this.last = now;
    const elapsedMs = Math.round(this.time.totalMs);
    if (this.watch.hasSlept()) this.sleptAtMs = elapsedMs;
    return elapsedMs;
  }
}

/** For a loop that polls: says whether this much awake time has passed. */
export function awakeLimit(limitMs: number): () => boolean {
  const clock = new AwakeClock();
  return () => clock.elapsedMs() >= limitMs;
}

/** `setTimeout` in awake time. Returns the way to cancel it. */
export function afterAwake(delayMs: number, action: () => void, clock = new AwakeClock()): () => void {
  const look = () => {
    const leftMs = delayMs - clock.elapsedMs();
    if (leftMs <= 0) action();
    else timer = setTimeout(look, Math.min(leftMs, LOOK_EVERY_MS));
  };
  let timer = setTimeout(look, Math.min(delayMs, LOOK_EVERY_MS));
  return () => {
    clearTimeout(timer);
    // What was waited for may be the first thing to happen after a wake, which must not go unnoticed.
    clock.elapsedMs();
  };
}

/** Waits for `work`, but for no more than this much awake time. */
export function waitAtMost(limitMs: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve, reject) => {
    work.finally(afterAwake(limitMs, resolve)).then(() => resolve(), reject);
  });
}
