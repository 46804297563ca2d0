import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '#domain/errors';
import type { Logger } from '#stores/logger';

/** The scheduler's jobs. One's trouble stops no other, and is logged once, not at every pass. */
export class Duties {
  private readonly problems = new Map<string, string>();
  stopping = false;

  constructor(private readonly logger: Logger) {}

  async apart<T>(duty: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      const result = await work();
      this.problems.delete(duty);
      return result;
    } catch (err) {
      if (!this.stopping && this.problems.get(duty) !== messageOf(err))
        this.logger.error({ err, duty }, 'a duty failed, and will be tried again');
      this.problems.set(duty, messageOf(err));
      return undefined;
    }
  }

  /** Runs a duty now, and again each time that it has rested for `pauseMs`. */
  async repeat(duty: string, pauseMs: number, work: () => Promise<unknown>): Promise<void> {
    while (!this.stopping) {
      await this.apart(duty, work);
      await sleep(pauseMs);
    }
  }
}
