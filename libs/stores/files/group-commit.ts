import { setImmediate as nextTurn } from 'node:timers/promises';

interface Waiter<Request, Answer> {
  request: Request;
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

/** Requests that arrive together, or while a write is under way, share the next write. */
export class GroupCommit<Request, Answer> {
  private waiting: Waiter<Request, Answer>[] = [];
  private busy = false;

  /** `commit` gives the same answer to the whole group, or fails it. */
  constructor(private readonly commit: (requests: Request[]) => Promise<Answer>) {}

  join(request: Request): Promise<Answer> {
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
        const answer = await this.commit(group.map(({ request }) => request));
        for (const { resolve } of group) resolve(answer);
      } catch (error) {
        for (const { reject } of group) reject(error);
      }
    }
    this.busy = false;
  }
}
