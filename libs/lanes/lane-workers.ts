import { DelayedError, type Job, WaitingError, Worker } from 'bullmq';
import { LANES } from '#domain/work-items/work-item';
import type { Logger } from '#stores/logger';
import { type LaneJob, PARKED_MS } from './job';
import { connectRedis } from './redis';

/** `early` is a job whose item has no slot yet; `unfinished` is one for the next worker to carry on. */
export type JobOutcome = 'done' | 'early' | 'unfinished';

const RETRY_AFTER_MS = 1000;
const CLOSE_WAIT_MS = 5000;

const WORKER_OPTIONS = {
  // Pacing and the lane's cap in Redis decide how much runs; this only bounds one process.
  concurrency: 256,
  // A lapsed lock only offers the run to another worker. The journal's epoch makes that safe, so it can be short.
  lockDuration: 4000,
  lockRenewTime: 1000,
  stalledInterval: 1000,
  maxStalledCount: Number.MAX_SAFE_INTEGER,
  runRetryDelay: 1000,
  maximumRateLimitDelay: 250,
};

/** Takes jobs from every lane until it is closed. */
export function serveLanes(address: string, logger: Logger, handle: (job: LaneJob) => Promise<JobOutcome>) {
  const connection = connectRedis(address);
  const postpone = async (job: Job<LaneJob>, delayMs: number) => {
    await job.moveToDelayed(Date.now() + delayMs, job.token);
    throw new DelayedError();
  };
  const processJob = async (job: Job<LaneJob>) => {
    const outcome = await handle(job.data).catch((err: unknown) => {
      logger.error({ err, item: job.data.item_id }, 'the run was interrupted, and will be carried on');
      return postpone(job, RETRY_AFTER_MS);
    });
    if (outcome === 'early') await postpone(job, PARKED_MS);
    if (outcome === 'unfinished') {
      await job.moveToWait(job.token);
      throw new WaitingError();
    }
  };
  const workers = LANES.map((lane) =>
    new Worker<LaneJob>(lane, processJob, { connection, ...WORKER_OPTIONS }).on('error', (error) => {
      if (connection.status === 'ready') logger.warn({ lane }, error.message);
    }),
  );
  return {
    /** Stops taking jobs at once, and waits a while for those in hand to be given back. */
    async close(): Promise<void> {
      const closed = Promise.allSettled(workers.map((worker) => worker.close()));
      await Promise.race([closed, new Promise((resolve) => setTimeout(resolve, CLOSE_WAIT_MS).unref())]);
      connection.disconnect();
    },
  };
}
