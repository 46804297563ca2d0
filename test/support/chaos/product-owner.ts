import type { ChildProcess } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { textAt, tryParseJson } from '#domain/json';
import { TestAdapter } from '../adapter';
import type { TestFoundry } from '../foundry';
import { IDEA, JOURNEY } from '../product';
import type { Undertaking } from './checker';
import type { Shift } from './shift';

/** Takes one product after another from its idea to its end, and recovers each run that is killed. */
export class ProductOwner {
  readonly products: Undertaking[] = [];
  recoveries = 0;
  private running: ChildProcess | undefined;
  private readonly registry: string;
  private readonly env: Record<string, string>;

  constructor(
    private readonly foundry: TestFoundry,
    agent: string[],
  ) {
    const tasks = JOURNEY['Build: tasks'];
    const checks = [{ name: 'test', command: [...agent, 'product-check'] }];
    const files = { ...tasks.files, '.foundry/project.json': JSON.stringify({ checks }) };
    const adapter = new TestAdapter({ ...JOURNEY, 'Build: tasks': { files } });
    this.registry = adapter.registry({ command: [...agent, 'product', ...adapter.command] });
    // A product's fresh clones go there, and the scan for orphans looks only in the run's folder.
    const temporary = join(foundry.folder, 'tmp');
    mkdirSync(temporary);
    this.env = { TMPDIR: temporary };
  }

  /** The `foundry run` that is under way, if one is. */
  get pids(): number[] {
    return this.running?.pid === undefined ? [] : [this.running.pid];
  }

  async keepBusy(shift: Shift): Promise<void> {
    while (!shift.isOver) {
      const name = `words-${this.products.length + 1}`;
      const product = { name, path: join(this.foundry.home, 'products', name), state: 'new' };
      this.products.push(product);
      let view = await this.ask(
        'new',
        name,
        '--idea',
        IDEA,
        '--adapter',
        'scripted',
        '--providers',
        this.registry,
      );
      while (product.state !== 'finished' && !shift.isOutOfTime) {
        view = await this.next(name, textAt(view, 'status'));
        const status = textAt(view, 'status');
        if (status)
          product.state = status === 'completed' ? 'finished' : `${status}: ${textAt(view, 'message')}`;
      }
    }
  }

  private async next(name: string, status: string | undefined): Promise<unknown> {
    if (status === undefined) return this.ask('status', name);
    if (status === 'awaiting_approval')
      return this.ask(
        'approve',
        name,
        '--revision',
        textAt(await this.ask('review', name), 'revision') ?? '',
      );
    if (status !== 'recovery_required') return this.ask('run', name);
    this.recoveries++;
    return this.ask('recover', name);
  }

  /** A command that is killed gives nothing. */
  private async ask(...args: string[]): Promise<unknown> {
    const { child, finished } = this.foundry.launch([...args, '--json'], { env: this.env });
    if (args[0] === 'run')
      this.running = child.on('exit', () => {
        this.running = undefined;
      });
    return tryParseJson((await finished).stdout);
  }
}
