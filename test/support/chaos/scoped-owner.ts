import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TestFoundry } from '../foundry';
import { TestRepository } from '../repository';
import { CONTRACT, CRITERIA, PLAN, SPEC } from '../scoped';
import { writeFiles } from '../scratch';
import type { Undertaking } from './checker';
import type { ChaosClient } from './client';
import type { Shift } from './shift';

const RETRY_AFTER_MS = 300;

/** Approves one plan after another, each in a repository of its own, has the fleet build it, and adopts the result. */
export class ScopedOwner {
  readonly runs: Undertaking[] = [];

  constructor(
    private readonly foundry: TestFoundry,
    private readonly client: ChaosClient,
    private readonly files: Record<string, string>,
  ) {}

  async keepBusy(shift: Shift): Promise<void> {
    while (!shift.isOver) {
      const name = `plan${this.runs.length + 1}`;
      const run = { name, path: join(this.foundry.folder, name), state: 'new' };
      this.runs.push(run);
      await this.carryOut(run, shift).catch((error: unknown) => {
        if (!shift.isOutOfTime) throw error;
      });
    }
  }

  private async carryOut(run: Undertaking, shift: Shift): Promise<void> {
    const repository = TestRepository.create(run.path, {
      ...this.files,
      [SPEC]: '# Do two things\n',
      [CONTRACT]: JSON.stringify({ criteria: CRITERIA, plan: PLAN }),
    });
    // Adopting runs the check in the checkout, where the owner has run the setup.
    writeFiles(run.path, { 'deps/made': 'sound\n' });
    await this.client.register(run.name, run.path);
    const obey = (...args: string[]) => this.obey(run, args, shift);
    await obey('init');
    await obey('work', 'start', 'change', '--spec', SPEC, '--contract', CONTRACT);
    await obey('work', 'approve', '--revision', (await obey('work', 'review')).revision);
    // So that every commit but the first is Foundry's, and adopting moves trunk.
    repository.git('add', '--all');
    repository.git('commit', '--quiet', '--amend', '--no-edit');

    const items = Object.values<string>((await obey('work', 'dispatch')).items);
    this.client.acknowledged.push(...items);
    run.state = 'dispatched';
    const isSettled = (item: string) =>
      this.client.items.some(({ id, settled_at }) => id === item && settled_at);
    while (!items.every(isSettled) && !shift.isOutOfTime) await sleep(RETRY_AFTER_MS);
    const { adopted } = await obey('work', 'adopt');
    run.state = adopted.length === PLAN.tasks.length ? 'finished' : `adopted with only ${adopted}`;
  }

  /** Repeats a command until it succeeds, since the API or the keeper of its check may be struck. */
  private async obey(run: Undertaking, args: string[], shift: Shift) {
    while (!shift.isOutOfTime) {
      const { code, stdout, stderr } = await this.foundry.cli([...args, '--json'], { cwd: run.path });
      if (code === 0) return JSON.parse(stdout);
      run.state = `refused \`${args.join(' ')}\`: ${stderr}${stdout.slice(0, 400)}`;
      await sleep(RETRY_AFTER_MS);
    }
    throw new Error(`${run.name} is out of time`);
  }
}
