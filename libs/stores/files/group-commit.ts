import { setImmediate as nextTurn } from 'node:timers/promises';

interface Waiter<Request> {
  request: Request;
  resolve(): void;
  reject(error: unknown): void;
}

/** Requests that arrive together, or while a write is under way, share the next write. */
export class GroupCommit<Request> {
  private waiting: Waiter<Request>[] = [];
  private busy = false;

  /** If `commit` fails, so does the whole group. */
  constructor(private readonly commit: (requests: Request[]) => Promise<void>) {}

  join(request: Request): Promise<void> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ request, resolve, reject });
      if (!this.busy) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.busy = true;
    while (this.waiting.length > 0) {
      await nextTurn();
      const group = this.waiting.splice(0);
      try {
        await this.commit(group.map(({ request }) => request));
        for (const { resolve } of group) resolve();
      } catch (error) {
        for (const { reject } of group) reject(error);
      }
    }
    this.busy = false;
  }
}
