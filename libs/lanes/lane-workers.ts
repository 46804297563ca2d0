import { setTimeout as sleep } from 'node:timers/promises';
import { DelayedError, type Job, WaitingError, Worker } from 'bullmq';
import type { Lane } from '#domain/work-items/work-item';
import { MOST_CONCURRENCY } from '#domain/workers/fleet';
import { waitAtMost } from '#stores/awake-clock';
import type { Logger } from '#stores/logger';
import { type LaneJob, PARKED_MS } from './job';
import { connectRedis } from './redis';

/**
 * `early` is a job whose item has no slot yet, `unfinished` is one for the next worker to carry on, and
 * `elsewhere` is one that the ledger gives to another worker.
 */
export type JobOutcome = 'done' | 'early' | 'unfinished' | 'elsewhere';

const RETRY_AFTER_MS = 1000;
const CLOSE_WAIT_MS = 5000;
/** Time for this worker to join the back of the line that waits on the lane. */
const STEP_BACK_MS = 5;
const QUICK_PASSES = 8;
const REST_MS = 250;

const WORKER_OPTIONS = {
  // Pacing decides how much each worker runs. One that is full must still be able to take a run over.
  concurrency: 2 * MOST_CONCURRENCY,
  // A lapsed lock only offers the run to another worker. The journal's epoch makes that safe, so it can be short.
  lockDuration: 4000,
  lockRenewTime: 1000,
  // The scheduler recalls a lost worker's jobs long before this. It counts only where there is none.
  stalledInterval: 3000,
  maxStalledCount: Number.MAX_SAFE_INTEGER,
  runRetryDelay: 1000,
  maximumRateLimitDelay: 250,
};

/** Takes jobs from the worker's lanes until it is closed. */
export function serveLanes(
  address: string,
  { id, lanes }: { id: string; lanes: readonly Lane[] },
  logger: Logger,
  handle: (job: LaneJob) => Promise<JobOutcome>,
) {
  const connection = connectRedis(address);
  const postpone = async (job: Job<LaneJob>, delayMs: number) => {
    await job.moveToDelayed(Date.now() + delayMs, job.token);
    throw new DelayedError();
  };
  const giveBack = async (job: Job<LaneJob>) => {
    await job.moveToWait(job.token);
    await sleep(STEP_BACK_MS);
    throw new WaitingError();
  };
  const passes = new Map<string | undefined, number>();
  /** BullMQ cannot address a job, so it goes round. One that keeps coming back has no taker now, and rests. */
  const passOn = async (job: Job<LaneJob>) => {
    const count = (passes.get(job.id) ?? 0) + 1;
    if (count === 1) setTimeout(() => passes.delete(job.id), 4 * REST_MS).unref();
    passes.set(job.id, count);
    if (count > QUICK_PASSES) return postpone(job, REST_MS * (0.5 + Math.random()));
    await sleep(STEP_BACK_MS);
    return giveBack(job);
  };
  const processJob = async (job: Job<LaneJob>) => {
    const outcome = await handle(job.data).catch((err: unknown) => {
      logger.error({ err, item: job.data.item_id }, 'the run was interrupted, and will be carried on');
      return postpone(job, RETRY_AFTER_MS);
    });
    if (outcome === 'early') await postpone(job, PARKED_MS);
    if (outcome === 'unfinished') await giveBack(job);
    if (outcome === 'elsewhere') await passOn(job);
  };
  const workers = lanes.map((lane) =>
    new Worker<LaneJob>(lane, processJob, { connection, name: id, ...WORKER_OPTIONS }).on(
      'error',
      (error) => {
        if (connection.status === 'ready') logger.warn({ lane }, error.message);
      },
    ),
  );
  return {
    /** Stops taking jobs at once, and waits a while for those in hand to be given back. */
    async close(): Promise<void> {
      const closed = Promise.allSettled(workers.map((worker) => worker.close()));
      await waitAtMost(CLOSE_WAIT_MS, closed);
      connection.disconnect();
    },
  };
}
