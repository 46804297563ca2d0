import { setTimeout as sleep } from 'node:timers/promises';
import type { TestFleet } from '../fleet';
import { pick, type Random } from '../seeded';
import { commandOf, livingProcesses, type Sighted } from './process-scan';

export const EVERY_FAULT = {
  'kill worker': 18,
  'freeze worker': 14,
  'kill keeper': 22,
  'freeze keeper': 10,
  'kill api': 7,
  'freeze api': 5,
  'kill scheduler': 7,
  'freeze scheduler': 5,
  'kill redis': 5,
  'freeze redis': 5,
  'flush redis': 6,
  'kill product': 20,
};

export type FaultWeights = Partial<typeof EVERY_FAULT>;

/** Kills and freezes the processes of one fleet, kills the runs of products, and counts the faults that found a target. */
export class Saboteur {
  readonly injected: Record<string, number> = {};
  private readonly frozen = new Map<number, Promise<void>>();
  private keepers = new Set<number>();
  private readonly pending: Promise<unknown>[] = [];

  constructor(
    private readonly fleet: TestFleet,
    private readonly random: Random,
    private readonly weights: FaultWeights,
    private readonly products: { pids: number[] },
  ) {}

  async inject(count: number, onFault: (done: number) => void): Promise<void> {
    const faults = Object.entries(this.weights).flatMap(([fault, weight]) =>
      Array<string>(weight).fill(fault),
    );
    for (let done = 0; done < count; ) {
      await sleep(200 + this.random() * 800);
      this.livingKeepers();
      const fault = pick(this.random, faults) ?? '';
      if (!this.strike(fault, [this.random(), this.random(), this.random()])) continue;
      this.injected[fault] = (this.injected[fault] ?? 0) + 1;
      onFault(++done);
    }
    await Promise.all([...this.frozen.values(), ...this.pending]);
  }

  private strike(fault: string, [which = 0, long = 0, length = 0]: number[]): boolean {
    const [action, target = ''] = fault.split(' ');
    if (action === 'flush') return this.pending.push(this.fleet.flushRedis()) > 0;
    const targets = this.pidsOf(target).filter((pid) => action === 'kill' || !this.frozen.has(pid));
    const pid = pick(() => which, targets);
    if (pid === undefined) return false;
    const command = commandOf(pid);
    if (!signal(pid, action === 'kill' ? 'SIGKILL' : 'SIGSTOP')) return false;
    if (action === 'kill') return true;
    // Half of the workers' freezes outlast their lease, so that they wake to find their runs taken.
    const ms = target === 'worker' && long < 0.5 ? 7000 + length * 3000 : 200 + length * 2500;
    const thaw = sleep(ms).then(() => {
      this.frozen.delete(pid);
      if (commandOf(pid) === command) signal(pid, 'SIGCONT');
    });
    this.frozen.set(pid, thaw);
    return true;
  }

  private pidsOf(target: string): number[] {
    if (target === 'product') return this.products.pids;
    if (target !== 'keeper') return this.fleet.named(target).map(({ pid }) => pid);
    return this.livingKeepers().map(({ pid }) => pid);
  }

  /** A keeper is known by its worker, or by its guard, which names the session. It is remembered from then on. */
  livingKeepers(): Sighted[] {
    const processes = livingProcesses();
    const workers = this.fleet.named('worker').map(({ pid }) => pid);
    for (const { pid, parent, command } of processes) {
      if (command.includes('foundry-guard') && command.includes(this.fleet.foundry.home))
        this.keepers.add(parent);
      if (workers.includes(parent)) this.keepers.add(pid);
    }
    const living = processes.filter(
      ({ pid, command }) => this.keepers.has(pid) && command.endsWith('keeper.cjs '),
    );
    this.keepers = new Set(living.map(({ pid }) => pid));
    return living;
  }
}

function signal(pid: number, name: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}
