import type { TestFoundry } from '#test/foundry';
import { TestRepository } from '#test/repository';
import { atEnd } from '#test/scratch';

/** Submits dry runs over gRPC, and hears of their settlement through Watch, as a client would. */
export class DryRuns {
  private readonly settled = new Map<string, (() => void) | true>();
  private readonly client;
  /** Rejects when a run does not land, so that nothing waits for it. */
  private following: Promise<void> = new Promise(() => {});

  private constructor(foundry: TestFoundry) {
    this.client = foundry.client;
  }

  /** Registers `projects` repositories, named p0, p1 and so on, and lets that many run at once. */
  static async open(foundry: TestFoundry, projects: number): Promise<DryRuns> {
    foundry.defineProvider('instant', { kind: 'command', command: ['true'] });
    foundry.write('pacing.json', { max_running: Math.max(2, projects) });
    const runs = new DryRuns(foundry);
    for (let number = 0; number < projects; number++) {
      const files = { '.foundry/project.json': '{"checks":[{"name":"test","command":"true"}]}' };
      const { path } = TestRepository.create(`${foundry.folder}/p${number}`, files);
      await runs.client.registryAdd({
        name: `p${number}`,
        path,
        stack: 'other',
        agent: 'instant',
        branch: 'main',
      });
    }
    await runs.listen();
    return runs;
  }

  private listen(): Promise<unknown> {
    const over = new AbortController();
    atEnd(() => over.abort());
    return new Promise((onHeader) => {
      const follow = async () => {
        for await (const { payload_json } of this.client.watch(
          { event_types: ['work_item_settled'] },
          { signal: over.signal, onHeader },
        )) {
          const { item_id, state, reason } = JSON.parse(payload_json);
          if (state !== 'landed') throw new Error(`${item_id} is ${state}: ${reason}`);
          const waiter = this.settled.get(item_id);
          if (typeof waiter === 'function') waiter();
          else this.settled.set(item_id, true);
        }
      };
      this.following = follow();
      this.following.catch(() => {});
    });
  }

  async submit(project = 'p0', throttle = 1): Promise<string> {
    const payload_json = '{"workflow":"task","prompt":"Change a line"}';
    return (await this.client.emit({ event_type: 'execution_requested', project, payload_json, throttle }))
      .work_item_id;
  }

  async ended(id: string): Promise<void> {
    if (!this.settled.has(id))
      await Promise.race([new Promise<void>((resolve) => this.settled.set(id, resolve)), this.following]);
    this.settled.delete(id);
  }

  async run(project?: string, throttle?: number): Promise<void> {
    await this.ended(await this.submit(project, throttle));
  }
}

/** Does `count` actions, `width` at a time. Each is told which of the `width` lines it is in. */
export async function inFlight(
  width: number,
  count: number,
  action: (line: number) => Promise<unknown>,
): Promise<void> {
  let left = count;
  await Promise.all(
    Array.from({ length: width }, async (_none, line) => {
      while (left-- > 0) await action(line);
    }),
  );
}
