const LONGEST_STEP_MS = 5000;

/** Counts time in which this process ran. It must be read often: a long gap is taken for sleep. */
export class AwakeClock {
  private last = performance.now();
  private total = 0;

  constructor(private readonly longestStepMs = LONGEST_STEP_MS) {}

  elapsedMs(): number {
    const now = performance.now();
    this.total += Math.min(now - this.last, this.longestStepMs);
    this.last = now;
    return Math.round(this.total);
  }
}
