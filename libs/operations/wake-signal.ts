/** Lets a loop sleep until this is raised or its time is up. A signal that comes while the loop is awake is not lost. */
export class WakeSignal {
  private raised = false;
  private wake: (() => void) | undefined;

  readonly raise = (): void => {
    this.raised = true;
    this.wake?.();
  };

  async wait(timeoutMs: number): Promise<void> {
    if (!this.raised) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        timer = setTimeout(resolve, timeoutMs);
      });
      clearTimeout(timer);
    }
    this.raised = false;
  }
}
