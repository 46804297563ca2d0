import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '#domain/errors';
import { isRunning, type WorkItem } from '#domain/work-items/work-item';
import { hasLostItsWorker } from '#domain/workers/fleet';
import { Lanes } from '#lanes/lanes';
import { windUpCampaigns } from '#operations/campaigns/controls';
import { Doorbell } from '#operations/doorbell';
import { failOrphans, grantSlots } from '#operations/pacing/pacing';
import { SentinelClock } from '#operations/sentinels/firing';
import { seedSentinels } from '#operations/sentinels/sentinels';
import type { RunningService, ServiceContext } from '#operations/service';

/** Also how soon an edit to the pacing files takes effect. */
const REPAIR_EVERY_MS = 2000;
/** While anything runs. It sets how soon a dead worker's runs are taken over. */
const ROLL_CALL_EVERY_MS = 400;

/** Fires sentinels, runs pacing whenever the ledger changes, and keeps Redis in step with the files. */
export async function startScheduler(context: ServiceContext): Promise<RunningService> {
  const { ledger, wakeups, logger, settings } = context;
  const lanes = new Lanes(context.redisAddress);
  const doorbell = new Doorbell();
  let repairAt = 0;
  let stopping = false;
  let running: WorkItem[] = [];
  const sentinels = new SentinelClock(context);
  const problems = new Map<string, string>();

  /** One duty's trouble stops no other, and is logged once, not at every pass. */
  async function apart<T>(duty: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      const result = await work();
      problems.delete(duty);
      return result;
    } catch (err) {
      if (!stopping && problems.get(duty) !== messageOf(err))
        logger.error({ err, duty }, 'a duty failed, and will be tried again');
      problems.set(duty, messageOf(err));
      return undefined;
    }
  }

  async function pass(): Promise<number | undefined> {
    const repair = performance.now() >= repairAt;
    if (repair) {
      repairAt = performance.now() + REPAIR_EVERY_MS;
      await ledger.deliverOutbox();
      await apart('pauses', () => context.pauses.deliverOutbox());
      await apart('campaigns', () =>
        context.campaigns.file.deliverOutbox().then(() => windUpCampaigns(context)),
      );
    }
    const firingAt = await apart('sentinels', () => sentinels.fireDue());
    // A slot granted now would show as running while nothing could run.
    if (!wakeups.redisIsUp || stopping) return firingAt;
    const wakeAt = await grantSlots(context);
    const items = ledger.read((view) => view.unfinished());
    running = items.filter(isRunning);
    await lanes.sync(items, settings.limits(), { repair });
    return Math.min(wakeAt ?? Number.POSITIVE_INFINITY, firingAt ?? Number.POSITIVE_INFINITY);
  }

  async function rollCall(): Promise<void> {
    const lost = (worker: string | undefined) => hasLostItsWorker({ worker }, context.lookout.workers());
    // It asks each time, since a worker that has only just joined may have the job by then.
    await lanes.recall(
      running.filter(({ worker }) => lost(worker)),
      lost,
    );
  }

  async function watchWorkers(): Promise<void> {
    while (!stopping) {
      if (running.length > 0 && wakeups.redisIsUp) await apart('roll call', rollCall);
      await sleep(ROLL_CALL_EVERY_MS);
    }
  }

  async function loop(): Promise<void> {
    while (!stopping) {
      const wakeAt = await apart('pacing', pass);
      await doorbell.wait(
        Math.min(
          repairAt - performance.now(),
          (wakeAt ?? Number.POSITIVE_INFINITY) - Date.now(),
          REPAIR_EVERY_MS,
        ) + 1,
      );
    }
  }

  await apart('orphans', () => failOrphans(context));
  await seedSentinels(context);
  wakeups.onChange('ledger', doorbell.ring);
  wakeups.onRedisChange(() => {
    repairAt = 0;
    doorbell.ring();
  });
  void loop();
  void watchWorkers();
  return {
    // Every step of a pass is atomic or repeatable, so there is nothing to wait for.
    async stop() {
      stopping = true;
      doorbell.ring();
      lanes.close();
    },
  };
}
