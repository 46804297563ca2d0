import { HOUR_MS } from '#domain/pacing/limits';
import { isRunning, type WorkItem } from '#domain/work-items/work-item';
import { hasLostItsWorker } from '#domain/workers/fleet';
import { Lanes } from '#lanes/lanes';
import { windUpCampaigns } from '#operations/campaigns/controls';
import { logDamage } from '#operations/housekeeping/silent-damage';
import { WebhookSender } from '#operations/notifications/webhook-sender';
import { failOrphans, grantSlots } from '#operations/pacing/pacing';
import { SentinelClock } from '#operations/sentinels/firing';
import { seedSentinels } from '#operations/sentinels/sentinels';
import type { RunningService, ServiceContext } from '#operations/service';
import { WakeSignal } from '#operations/wake-signal';
import { mergePollMs, watchMerges } from './deliveries';
import { Duties } from './duties';
import { keepHouse } from './housekeeping';
import { MemorySweep } from './memory';

/** Also how soon an edit to the pacing files takes effect. */
const REPAIR_EVERY_MS = 2000;
/** It sets how soon a dead worker's runs are taken over. */
const ROLL_CALL_EVERY_MS = 400;
const NOTIFY_EVERY_MS = 1000;
const INDEX_EVERY_MS = 10_000;

/** Fires sentinels, runs pacing whenever the ledger changes, and keeps Redis in step with the files. */
export async function startScheduler(context: ServiceContext): Promise<RunningService> {
  const { ledger, wakeups, logger, settings, workerMonitor } = context;
  const lanes = new Lanes(context.redisAddress);
  const wakeSignal = new WakeSignal();
  const somethingRuns = new WakeSignal();
  const duties = new Duties(logger);
  const sentinels = new SentinelClock(context);
  const memorySweep = new MemorySweep(context, duties);
  let repairAt = 0;
  let running: WorkItem[] = [];

  async function pass(): Promise<number | undefined> {
    const repair = performance.now() >= repairAt;
    if (repair) {
      repairAt = performance.now() + REPAIR_EVERY_MS;
      await ledger.deliverOutbox();
      await duties.apart('pauses', () => context.pauses.deliverOutbox());
      await duties.apart('campaigns', () =>
        context.campaigns.file.deliverOutbox().then(() => windUpCampaigns(context)),
      );
    }
    await duties.apart('limits', () => settings.keepGoodLimits());
    const firingAt = await duties.apart('sentinels', () => sentinels.fireDue());
    // A slot granted now would show as running while nothing could run.
    if (!wakeups.redisIsUp || duties.stopping) return firingAt;
    // A ledger that cannot be written, as on a full disk, must not keep running items from their workers.
    const wakeAt = await duties.apart('slots', () => grantSlots(context));
    const items = ledger.read((view) => view.unfinished());
    running = items.filter(isRunning);
    if (running.length > 0) somethingRuns.raise();
    await lanes.sync(items, settings.limits(), { repair });
    return Math.min(wakeAt ?? Number.POSITIVE_INFINITY, firingAt ?? Number.POSITIVE_INFINITY);
  }

  async function loop(): Promise<void> {
    while (!duties.stopping) {
      const wakeAt = await duties.apart('pacing', pass);
      await wakeSignal.wait(
        Math.min(
          repairAt - performance.now(),
          (wakeAt ?? Number.POSITIVE_INFINITY) - Date.now(),
          REPAIR_EVERY_MS,
        ) + 1,
      );
    }
  }

  async function rollCall(): Promise<void> {
    if (running.length === 0) return somethingRuns.wait(HOUR_MS);
    if (!wakeups.redisIsUp) return;
    const workers = workerMonitor.workers();
    // A job's holder is looked up afresh, since a worker that has only just joined may have it by then.
    await lanes.recall(
      running.filter((item) => hasLostItsWorker(item, workers)),
      (worker) => hasLostItsWorker({ worker }, workerMonitor.workers()),
    );
  }

  await duties.apart('damage', async () => logDamage(context));
  await duties.apart('orphans', () => failOrphans(context));
  await seedSentinels(context);
  wakeups.onChange('ledger', wakeSignal.raise);
  wakeups.onRedisChange(() => {
    repairAt = 0;
    wakeSignal.raise();
  });
  void loop();
  void duties.repeat('roll call', ROLL_CALL_EVERY_MS, rollCall);
  void duties.repeat('merges', mergePollMs(context), () => watchMerges(context, duties));
  void duties.repeat('memory', REPAIR_EVERY_MS, () => memorySweep.run());
  const webhookSender = new WebhookSender(context);
  void duties.repeat('notifications', NOTIFY_EVERY_MS, async () => {
    for (const webhook of webhookSender.due())
      void duties.apart(`notifying ${webhook.name}`, () => webhookSender.serve(webhook));
  });
  void duties.repeat('index', INDEX_EVERY_MS, () => context.itemIndex.catchUp());
  void duties.repeat('housekeeping', HOUR_MS, () => keepHouse(context, lanes));
  return {
    // Every step of a pass is atomic or repeatable, so there is nothing to wait for.
    async stop() {
      duties.stopping = true;
      wakeSignal.raise();
      lanes.close();
    },
  };
}
