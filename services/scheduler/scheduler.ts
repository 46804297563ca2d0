import { HOUR_MS } from '#domain/pacing/limits';
import { isRunning, type WorkItem } from '#domain/work-items/work-item';
import { hasLostItsWorker } from '#domain/workers/fleet';
import { connectRedis } from '#lanes/redis';
import { WorkerQueues } from '#lanes/worker-queues';
import { windUpCampaigns } from '#operations/campaigns/controls';
import { runPlan } from '#operations/campaigns/plans';
import { logDamage } from '#operations/housekeeping/silent-damage';
import { DailyCapMonitor } from '#operations/notifications/daily-cap';
import { WebhookSender } from '#operations/notifications/webhook-sender';
import { failOrphans, grantSlots } from '#operations/pacing/pacing';
import { SentinelClock } from '#operations/sentinels/firing';
import { seedSentinels } from '#operations/sentinels/sentinels';
import type { RunningService, ServiceContext } from '#operations/service';
import { WakeSignal } from '#operations/wake-signal';
import { mergePollMs, watchRemotes } from './deliveries';
import { Duties } from './duties';
import { keepHouse } from './housekeeping';
import { Lanes } from './lanes';
import { MemorySweep } from './memory';
import { watchReverts } from './reverts';
import { SecondLooks } from './second-looks';

/** Also how soon an edit to the pacing files takes effect. */
const REPAIR_EVERY_MS = 2000;
/** It sets how soon a dead worker's runs are taken over. */
const ROLL_CALL_EVERY_MS = 400;
/** Under load, the changes of this long reach the lanes together. */
const SYNC_LANES_EVERY_MS = 200;
const NOTIFY_EVERY_MS = 1000;
const INDEX_EVERY_MS = 10_000;
const REMOVE_QUEUES_EVERY_MS = 10_000;

/** Fires sentinels, runs pacing whenever the ledger changes, and keeps Redis in step with the files. */
export async function startScheduler(context: ServiceContext): Promise<RunningService> {
  const { ledger, wakeups, logger, settings, presence, workerMonitor } = context;
  const redis = connectRedis(context.redisAddress);
  const lanes = new Lanes(context, redis);
  const workerQueues = new WorkerQueues(redis);
  const wakeSignal = new WakeSignal();
  const somethingRuns = new WakeSignal();
  const duties = new Duties(logger);
  const sentinels = new SentinelClock(context);
  const memorySweep = new MemorySweep(context, duties);
  const secondLooks = new SecondLooks(context, duties);
  const dailyCap = new DailyCapMonitor(context);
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
    for (const campaign of (await duties.apart('plans', async () => context.campaigns.list())) ?? [])
      await duties.apart(`plan of ${campaign.name}`, () => runPlan(context, campaign));
    await duties.apart('limits', () => settings.keepGoodLimits());
    await duties.apart('daily cap', () => dailyCap.look());
    const firingAt = await duties.apart('sentinels', () => sentinels.fireDue());
    // A slot granted now would show as running while nothing could run.
    if (!wakeups.redisIsUp || duties.stopping) return firingAt;
    // A ledger that cannot be written, as on a full disk, must not keep running items from their workers.
    const wakeAt = await duties.apart('slots', () => grantSlots(context));
    const items = ledger.read((view) => view.unfinished());
    running = items.filter(isRunning);
    if (running.length > 0) somethingRuns.raise();
    if (repair) secondLooks.begin(items);
    lanes.update(items, repair);
    await workerQueues.send(running, repair);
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
    const workers = workerMonitor.workers();
    // A worker that dies changes no file, so nothing else would start the pass that reassigns its runs.
    if (wakeups.redisIsUp && running.some((item) => hasLostItsWorker(item, workers))) wakeSignal.raise();
  }

  async function removeDeadQueues(): Promise<void> {
    // A silent worker may be heard again, and so keeps its queue.
    const inUse = () => [...presence.list().map(({ id }) => id), ...running.map(({ worker }) => worker)];
    if (wakeups.redisIsUp) await workerQueues.removeAllBut(inUse);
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
  void duties.repeat('lanes', SYNC_LANES_EVERY_MS, () => lanes.syncAfterUpdate());
  void duties.repeat('roll call', ROLL_CALL_EVERY_MS, rollCall);
  void duties.repeat('queues of dead workers', REMOVE_QUEUES_EVERY_MS, removeDeadQueues);
  void duties.repeat('remotes', mergePollMs(context), () => watchRemotes(context, duties));
  void duties.repeat('reverts', mergePollMs(context), watchReverts(context, duties));
  void duties.repeat('memory', REPAIR_EVERY_MS, () => memorySweep.run());
  const webhookSender = new WebhookSender(context);
  void duties.repeat('notifications', NOTIFY_EVERY_MS, async () => {
    for (const webhook of webhookSender.due())
      void duties.apart(`notifying ${webhook.name}`, () => webhookSender.serve(webhook));
  });
  void duties.repeat('index', INDEX_EVERY_MS, () => context.itemIndex.catchUp());
  void duties.repeat('search files', HOUR_MS, () => ledger.prepareSearch());
  void duties.repeat('housekeeping', HOUR_MS, () => keepHouse(context, lanes));
  return {
    // Every step of a pass is atomic or repeatable, so there is nothing to wait for.
    async stop() {
      duties.stopping = true;
      wakeSignal.raise();
      redis.disconnect();
    },
  };
}
