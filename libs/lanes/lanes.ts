import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { HOUR_MS, laneConcurrency, type PacingLimits } from '#domain/pacing/limits';
import { oneLine } from '#domain/text';
import { hasNoJournal } from '#domain/work-items/admission';
import { isRunning, isWaiting, LANES, type Lane, type WorkItem } from '#domain/work-items/work-item';
import { jobFor, jobIdOf, type LaneJob, PARKED_MS } from './job';
import { connectRedis } from './redis';

const KEPT_FINISHED_JOBS = 200;
/** With no item in it, a lane's state in Redis holds nothing up. */
const REREAD_EMPTY_EVERY_MS = 10_000;

/** Keeps the three BullMQ queues in step with the ledger. */
export class Lanes {
  private readonly redis: Redis;
  private readonly mirrors: LaneMirror[];

  constructor(address: string) {
    this.redis = connectRedis(address);
    this.mirrors = LANES.map((lane) => new LaneMirror(lane, this.redis));
  }

  /** With `repair`, it first looks at what Redis really holds, and so mends a flush or a removed job. */
  async sync(
    items: readonly WorkItem[],
    limits: PacingLimits,
    { repair }: { repair: boolean },
  ): Promise<void> {
    const live = items.filter((item) => (isRunning(item) && !hasNoJournal(item)) || isWaiting(item));
    await Promise.all(
      this.mirrors.map((mirror) =>
        mirror.sync(
          live.filter(({ lane }) => lane === mirror.lane),
          limits,
          repair,
        ),
      ),
    );
  }

  /** Frees the jobs that lost workers hold for these items, without waiting for their locks to lapse. */
  async recall(items: readonly WorkItem[], isLost: (worker: string) => boolean): Promise<void> {
    for (const item of items) await this.mirrors.find(({ lane }) => lane === item.lane)?.recall(item, isLost);
  }

  async removeFinished(olderThanMs: number): Promise<void> {
    for (const mirror of this.mirrors) await mirror.removeFinished(olderThanMs);
  }

  close(): void {
    this.redis.disconnect();
  }
}

class LaneMirror {
  private readonly queue: Queue<LaneJob>;
  private jobs = new Map<string, 'parked' | 'released'>();
  private concurrency: number | null = null;
  private startsPerHour: number | undefined;
  private rereadAt = 0;

  constructor(
    readonly lane: Lane,
    connection: Redis,
  ) {
    const defaultJobOptions = { removeOnComplete: KEPT_FINISHED_JOBS, removeOnFail: KEPT_FINISHED_JOBS };
    this.queue = new Queue<LaneJob>(lane, { connection, defaultJobOptions });
    this.queue.on('error', () => {});
  }

  private async reread(): Promise<void> {
    const [released, parked, concurrency, rate] = await Promise.all([
      this.queue.getRanges(['waiting', 'prioritized', 'active'], 0, -1),
      this.queue.getRanges(['delayed'], 0, -1),
      this.queue.getGlobalConcurrency(),
      this.queue.getGlobalRateLimit(),
    ]);
    this.startsPerHour = rate?.max;
    this.jobs = new Map([
      ...released.map((id) => [id, 'released'] as const),
      ...parked.map((id) => [id, 'parked'] as const),
    ]);
    this.concurrency = concurrency;
    this.rereadAt = performance.now() + REREAD_EMPTY_EVERY_MS;
  }

  async sync(items: readonly WorkItem[], limits: PacingLimits, repair: boolean): Promise<void> {
    if (repair && (items.length > 0 || performance.now() >= this.rereadAt)) await this.reread();

    // The cap goes first, because it is a released job that wakes an idle worker.
    const concurrency = laneConcurrency(limits, this.lane, items.filter(isRunning).length);
    if (concurrency !== this.concurrency) await this.queue.setGlobalConcurrency(concurrency);
    this.concurrency = concurrency;

    await this.syncRate(limits.lanes[this.lane]?.starts_per_hour, items.some(isRunning));

    const wanted = new Map(items.map((item) => [jobIdOf(jobFor(item)), item]));
    await Promise.all([...wanted].map(([id, item]) => this.place(id, item, repair)));
    for (const [id, state] of this.jobs) {
      if (wanted.has(id)) continue;
      if (state === 'parked') await this.queue.remove(id);
      this.jobs.delete(id);
    }
  }

  async recall(item: WorkItem, isLost: (worker: string) => boolean): Promise<void> {
    const job = await this.queue.getJob(jobIdOf(jobFor(item)));
    // BullMQ takes the token "0" for any lock, and does nothing unless the job is active.
    if (job?.processedBy !== undefined && isLost(job.processedBy)) await job.moveToWait('0');
  }

  async removeFinished(olderThanMs: number): Promise<void> {
    for (const state of ['completed', 'failed'] as const) await this.queue.clean(olderThanMs, 0, state);
  }

  private async syncRate(startsPerHour: number | undefined, anyRunning: boolean): Promise<void> {
    if (startsPerHour !== this.startsPerHour) {
      await (startsPerHour === undefined
        ? this.queue.removeGlobalRateLimit()
        : this.queue.setGlobalRateLimit(startsPerHour, HOUR_MS));
      this.startsPerHour = startsPerHour;
    }
    // BullMQ counts a takeover as a start. An item that has its slot was counted in the ledger, and must not wait again.
    if (startsPerHour !== undefined && anyRunning && (await this.queue.getRateLimitTtl(startsPerHour)) > 0) {
      await this.queue.removeRateLimitKey();
    }
  }

  private async place(jobId: string, item: WorkItem, repair: boolean): Promise<void> {
    const present = this.jobs.get(jobId);
    const wanted = isRunning(item) ? 'released' : 'parked';
    // A job that was released too early parks itself again when a worker reads the ledger.
    if (present === wanted || present === 'released') return;
    if (present === undefined || !(await this.release(jobId))) {
      // Adding does nothing while a finished job has the same id. That is rare, so a new job leaves it to a repair.
      if (repair || present) await this.queue.remove(jobId);
      const name = `${item.project}: ${oneLine(item.objective.slice(0, 400), 80)}`;
      await this.queue.add(name, jobFor(item), { jobId, delay: wanted === 'parked' ? PARKED_MS : 0 });
    }
    this.jobs.set(jobId, wanted);
  }

  private async release(jobId: string): Promise<boolean> {
    const job = await this.queue.getJob(jobId);
    // Another scheduler may have promoted it first, and then it must not be added afresh.
    const promoted = await job?.promote().then(
      () => true,
      () => false,
    );
    return promoted === true || ['waiting', 'active'].includes((await job?.getState()) ?? '');
  }
}
