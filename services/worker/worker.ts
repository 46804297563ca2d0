import type { Worker, WorkerOffer } from '#domain/workers/fleet';
import { type JobOutcome, serveLanes } from '#lanes/lane-workers';
import type { RunningService, ServiceContext } from '#operations/service';
import { attend, newMemberId } from '#operations/workers/attendance';
import { waitAtMost } from '#stores/awake-clock';
import { openTelemetry } from './telemetry/telemetry';
import { runItem } from './work-items/run-item';
import { Probation } from './workers/probation';

const FLUSH_WAIT_MS = 2000;

interface Holding {
  attempt: number;
  letGo: AbortController;
  outcome: Promise<JobOutcome>;
}

export async function startWorker(context: ServiceContext, offer: WorkerOffer): Promise<RunningService> {
  const worker: Worker = { id: newMemberId(), ...offer };
  const probation = new Probation();
  const telemetry = await openTelemetry(context);
  const holdings = new Map<string, Holding>();
  let stopping = false;
  const isMine = (id: string) => context.ledger.read((ledger) => ledger.get(id))?.worker === worker.id;

  const leave = await attend(context, { id: worker.id, service: 'worker', offer });
  context.logger.info({ worker: worker.id, ...offer }, 'joined the fleet');
  const lanes = serveLanes(context.redisAddress, worker, context.logger, async (job) => {
    if (stopping) return 'unfinished';
    // After a lapsed lock or a flush, a job can come back to the worker that is still running it.
    const earlier = holdings.get(job.item_id);
    // Redis counts sleep against the lock. A run that is still this worker's goes on, and the job waits for it.
    const goesOn = earlier?.attempt === job.attempt && isMine(job.item_id);
    const letGo = goesOn ? earlier.letGo : new AbortController();
    const holding = {
      attempt: job.attempt,
      letGo,
      outcome: Promise.resolve(earlier?.outcome.catch(() => undefined)).then(() =>
        runItem(context, job, { worker, probation, telemetry, letGo: letGo.signal }),
      ),
    };
    if (!goesOn) earlier?.letGo.abort();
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
      // It leaves only when its runs are released, or their next worker would count this as a crash.
      await Promise.race([closed, Promise.allSettled([...holdings.values()].map(({ outcome }) => outcome))]);
      leave();
      await Promise.all([closed, telemetry && waitAtMost(FLUSH_WAIT_MS, telemetry.flush())]);
    },
  };
}
