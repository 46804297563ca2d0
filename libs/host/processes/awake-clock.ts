const LONGEST_STEP_MS = 5000;

/** Counts time in which this process ran. It must be read often: a long gap is taken for sleep. */
export class AwakeClock {
  private last = performance.now();
  private total = 0;

  elapsedMs(): number {
    const now = performance.now();
    this.total += Math.min(now - this.last, LONGEST_STEP_MS);
    this.last = now;
    return Math.round(this.total);
  }
}
