import { type JobOutcome, serveLanes } from '#lanes/lane-workers';
import type { RunningService, ServiceContext } from '#operations/service';
import { runItem } from './work-items/run-item';

interface Holding {
  letGo: AbortController;
  outcome: Promise<JobOutcome>;
}

export async function startWorker(context: ServiceContext): Promise<RunningService> {
  const holdings = new Map<string, Holding>();
  let stopping = false;

  const lanes = serveLanes(context.redisAddress, context.logger, async (job) => {
    if (stopping) return 'unfinished';
    // After a lapsed lock or a flush, a job can come back to the worker that is still running it.
    const earlier = holdings.get(job.item_id)?.outcome.catch(() => undefined);
    const letGo = new AbortController();
    const holding = {
      letGo,
      outcome: Promise.resolve(earlier).then(() => runItem(context, job, letGo.signal)),
    };
    holdings.get(job.item_id)?.letGo.abort();
    holdings.set(job.item_id, holding);
    try {
      return await holding.outcome;
    } finally {
      if (holdings.get(job.item_id) === holding) holdings.delete(job.item_id);
    }
  });

  return {
    /** Agents and checks go on running under their keepers, and the next worker follows them. */
    async stop() {
      stopping = true;
      const closed = lanes.close();
      for (const { letGo } of holdings.values()) letGo.abort();
      await closed;
    },
  };
}
