import { hostname } from 'node:os';
import type { Redis } from 'ioredis';
import { HOUR_MS } from '#domain/pacing/limits';
import { compareText } from '#domain/text';
import { isRunning, isSettled, LANES, type WorkItem } from '#domain/work-items/work-item';
import { jobStateOf } from '#domain/workers/jobs';
import { LaneQueue } from '#lanes/lane-queue';
import type { Context } from '#operations/context';
import { WakeSignal } from '#operations/wake-signal';
import { isSilent } from '#operations/workers/worker-monitor';

/** While no item runs or waits, a lane seldom differs from the ledger. */
const REPAIR_IDLE_EVERY_MS = 10_000;

/** Keeps the three lanes in step with the ledger. It works apart from pacing, so that no run waits for it. */
export class Lanes {
  private readonly queues: LaneQueue[];
  private readonly changed = new WakeSignal();
  private unfinished: readonly WorkItem[] = [];
  private running: Set<string> | undefined;
  /** The items that have started since the last sync, some of which may have settled already. */
  private started = new Set<string>();
  private repair = false;
  private idleRepairAt = 0;
  private leading = false;

  constructor(
    private readonly context: Context,
    connection: Redis,
  ) {
    this.queues = LANES.map((lane) => new LaneQueue(lane, connection));
  }

  update(unfinished: readonly WorkItem[], repair: boolean): void {
    const running = new Set(unfinished.filter(isRunning).map(({ id }) => id));
    for (const id of running) if (this.running?.has(id) === false) this.started.add(id);
    this.running = running;
    this.unfinished = unfinished;
    this.repair ||= repair && (performance.now() >= this.idleRepairAt || !unfinished.every(isSettled));
    this.changed.raise();
  }

  async syncAfterUpdate(): Promise<void> {
    await this.changed.wait(HOUR_MS);
    const { unfinished, started, repair, context } = this;
    this.started = new Set();
    this.repair = false;
    if (repair) {
      this.idleRepairAt = performance.now() + REPAIR_IDLE_EVERY_MS;
      this.leading = this.isOldestScheduler();
    }
    if (!this.leading) return;
    if (repair) await Promise.all(this.queues.map((queue) => queue.reread()));
    const open = unfinished.filter((item) => jobStateOf(item) !== 'completed');
    const ended = new Set([...started, ...this.queues.flatMap((queue) => queue.itemIds())]);
    for (const { id } of open) ended.delete(id);
    const items = open.concat(
      ended.size > 0 ? context.ledger.read((view) => [...ended].flatMap((id) => view.get(id) ?? [])) : [],
    );
    const limits = context.settings.limits();
    await Promise.all(this.queues.map((queue) => queue.sync(items, started, limits)));
  }

  async removeCompleted(olderThanMs: number): Promise<void> {
    for (const queue of this.queues) await queue.removeCompleted(olderThanMs);
  }

  /** Fetching a chosen job takes two commands, so two schedulers that both did it would fetch wrong ones. */
  private isOldestScheduler(): boolean {
    const [oldest] = this.context.presence
      .list()
      .filter((member) => member.service === 'scheduler' && !isSilent(member, Date.now()))
      .sort((a, b) => compareText(a.started_at, b.started_at));
    return !oldest || (oldest.pid === process.pid && oldest.host === hostname());
  }
}
