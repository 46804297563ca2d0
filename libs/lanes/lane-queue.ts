import { type Job, Queue, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { HOUR_MS, laneConcurrency, type PacingLimits } from '#domain/pacing/limits';
import { oneLine } from '#domain/text';
import { isRunning, type Lane, type WorkItem } from '#domain/work-items/work-item';
import { itemIdOf, type JobData, jobDataOf, jobIdOf, jobStateOf } from '#domain/workers/jobs';

const KEPT_COMPLETED_JOBS = 200;
/** With this token BullMQ takes no lock, so a job stays active through a change of scheduler. */
const NO_LOCK = '0';
/** Foundry delays no job, but earlier releases did. */
const TRACKED_STATES = ['waiting', 'active', 'failed', 'delayed'] as const;

/**
 * A lane's queue, with one job for each item. The scheduler processes it by hand: it fetches a job when the ledger
 * grants the item its slot, and finishes the job when the item settles.
 */
export class LaneQueue {
  private readonly queue: Queue<JobData>;
  private fetcher: Worker<JobData> | undefined;
  /** What Redis holds, as far as this process knows. */
  private jobs = new Map<string, (typeof TRACKED_STATES)[number]>();
  private caps: { concurrency?: number; startsPerHour?: number } = {};

  constructor(
    private readonly lane: Lane,
    private readonly connection: Redis,
  ) {
    const defaultJobOptions = { removeOnComplete: KEPT_COMPLETED_JOBS, stackTraceLimit: 0 };
    this.queue = new Queue<JobData>(lane, { connection, defaultJobOptions }).on('error', () => {});
  }

  /** The items whose jobs have not completed. */
  itemIds(): string[] {
    return [...this.jobs.keys()].map(itemIdOf);
  }

  /** Gives each of the lane's `items` a job in its state, and removes other jobs. `started` are the new starts. */
  async sync(items: readonly WorkItem[], started: ReadonlySet<string>, limits: PacingLimits): Promise<void> {
    const own = items.filter((item) => item.lane === this.lane && jobStateOf(item));
    const wanted = new Map(own.map((item) => [jobIdOf(item), item]));
    await Promise.all([...this.jobs.keys()].map((id) => this.finishOrRemove(id, wanted.get(id))));

    const behind = own.filter((item) => this.jobs.get(jobIdOf(item)) !== jobStateOf(item));
    const waiting = behind.filter((item) => jobStateOf(item) === 'waiting');
    const begun = behind.filter((item) => jobStateOf(item) !== 'waiting');
    const lost = begun.filter((item) => !this.jobs.has(jobIdOf(item)) && !started.has(item.id));
    const caps = {
      concurrency: laneConcurrency(limits, this.lane, own.filter(isRunning).length),
      startsPerHour: limits.lanes[this.lane]?.starts_per_hour,
    };
    // To put back the job of an item that started earlier is no new start, and must not count against the caps.
    await this.setCaps(lost.length > 0 ? {} : caps);
    // Adding does nothing while a completed job has the same id.
    await Promise.all(lost.map((item) => this.queue.remove(jobIdOf(item))));
    await Promise.all(waiting.map((item) => this.add(item)));
    // Those that have settled go first, since they need room only for a moment.
    await this.fetch(
      begun.filter((item) => !isRunning(item)),
      wanted,
    );
    await this.fetch(begun.filter(isRunning), wanted);
    await this.setCaps(caps);
  }

  async removeCompleted(olderThanMs: number): Promise<void> {
    await this.queue.clean(olderThanMs, 0, 'completed');
  }

  /** Reads what Redis really holds, so that the next sync mends a flush or a removed job. */
  async reread(): Promise<void> {
    const [concurrency, rate, ...byState] = await Promise.all([
      this.queue.getGlobalConcurrency(),
      this.queue.getGlobalRateLimit(),
      ...TRACKED_STATES.map(async (state) =>
        (await this.queue.getRanges([state], 0, -1)).map((id) => [id, state] as const),
      ),
    ]);
    this.caps = { concurrency: concurrency ?? undefined, startsPerHour: rate?.max };
    this.jobs = new Map(byState.flat());
  }

  private async setCaps({ concurrency, startsPerHour }: LaneQueue['caps']): Promise<void> {
    const { queue, caps } = this;
    if (concurrency !== caps.concurrency)
      await (concurrency === undefined
        ? queue.removeGlobalConcurrency()
        : queue.setGlobalConcurrency(concurrency));
    if (startsPerHour !== caps.startsPerHour) {
      await (startsPerHour
        ? queue.setGlobalRateLimit(startsPerHour, HOUR_MS)
        : queue.removeGlobalRateLimit());
      // A Worker that has met the old limit would wait out its hour.
      await this.fetcher?.close();
      this.fetcher = undefined;
    }
    this.caps = { concurrency, startsPerHour };
  }

  private async add(item: WorkItem, { lifo = false } = {}): Promise<void> {
    const jobId = jobIdOf(item);
    const name = `${item.project}: ${oneLine(item.objective.slice(0, 400), 80)}`;
    await this.queue.add(name, jobDataOf(item), { jobId, lifo, timestamp: Date.parse(item.submitted_at) });
    this.jobs.set(jobId, 'waiting');
  }

  /** BullMQ gives out the job at the front, so these are put there first. Any that a cap holds back stay waiting. */
  private async fetch(items: readonly WorkItem[], wanted: ReadonlyMap<string, WorkItem>): Promise<void> {
    await Promise.all(
      items.map(async (item) =>
        this.jobs.has(jobIdOf(item))
          ? (await this.queue.getJob(jobIdOf(item)))?.changePriority({ lifo: true })
          : this.add(item, { lifo: true }),
      ),
    );
    for (let left = items.length; left > 0; ) {
      this.fetcher ??= new Worker<JobData>(this.lane, null, { connection: this.connection }).on(
        'error',
        () => {},
      );
      const tries = Array.from({ length: Math.min(left, this.caps.concurrency ?? left) }, async () => {
        const job = await this.fetcher?.getNextJob(NO_LOCK, { block: false });
        if (!job?.id) return false;
        this.jobs.set(job.id, 'active');
        await this.finishOrRemove(job.id, wanted.get(job.id), job);
        return true;
      });
      const fetched = (await Promise.all(tries)).filter(Boolean).length;
      left = fetched > 0 ? left - fetched : 0;
    }
  }

  /** Finishes an active job whose item has settled, and removes a job that cannot reach its item's state. */
  private async finishOrRemove(id: string, item: WorkItem | undefined, fetched?: Job): Promise<void> {
    const [state, target] = [this.jobs.get(id), item && jobStateOf(item)];
    if (item && (state === 'waiting' || state === target)) return;
    this.jobs.delete(id);
    if (!item || state !== 'active' || target === 'waiting') return void (await this.queue.remove(id));
    const job = fetched ?? (await this.queue.getJob(id));
    if (target === 'completed') return void (await job?.moveToCompleted(item.reason, NO_LOCK, false));
    await job?.moveToFailed(new Error(item.reason), NO_LOCK, false);
    this.jobs.set(id, 'failed');
  }
}
