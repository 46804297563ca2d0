import { messageOf } from '#domain/errors';
import { Lanes } from '#lanes/lanes';
import { Doorbell } from '#operations/doorbell';
import { failOrphans, grantSlots } from '#operations/pacing/pacing';
import type { RunningService, ServiceContext } from '#operations/service';

/** Also how soon an edit to the pacing files takes effect. */
const REPAIR_EVERY_MS = 2000;

/** Runs pacing whenever the ledger changes, and keeps Redis in step with the files. */
export async function startScheduler(context: ServiceContext): Promise<RunningService> {
  const { ledger, wakeups, logger, settings } = context;
  const lanes = new Lanes(context.redisAddress);
  const doorbell = new Doorbell();
  let repairAt = 0;
  let lastProblem: string | undefined;
  let stopping = false;

  async function pass(): Promise<number | undefined> {
    const repair = performance.now() >= repairAt;
    if (repair) {
      repairAt = performance.now() + REPAIR_EVERY_MS;
      await ledger.deliverOutbox();
      // An unreadable pause file is reported where it is read, and must not keep running work from its jobs.
      await context.pauses.deliverOutbox().catch(() => {});
    }
    // A slot granted now would show as running while nothing could run.
    if (!wakeups.redisIsUp || stopping) return undefined;
    const wakeAt = await grantSlots(context);
    await lanes.sync(
      ledger.read((view) => view.unfinished()),
      settings.limits(),
      { repair },
    );
    return wakeAt;
  }

  async function loop(): Promise<void> {
    while (!stopping) {
      let wakeAt: number | undefined;
      try {
        wakeAt = await pass();
        lastProblem = undefined;
      } catch (err) {
        if (!stopping && messageOf(err) !== lastProblem)
          logger.error({ err }, 'pacing failed, and will be tried again');
        lastProblem = messageOf(err);
      }
      await doorbell.wait(
        Math.min(
          repairAt - performance.now(),
          (wakeAt ?? Number.POSITIVE_INFINITY) - Date.now(),
          REPAIR_EVERY_MS,
        ) + 1,
      );
    }
  }

  await failOrphans(context).catch((err: unknown) => logger.error({ err }, 'could not look over the ledger'));
  wakeups.onChange('ledger', doorbell.ring);
  wakeups.onRedisChange(() => {
    repairAt = 0;
    doorbell.ring();
  });
  void loop();
  return {
    // Every step of a pass is atomic or repeatable, so there is nothing to wait for.
    async stop() {
      stopping = true;
      doorbell.ring();
      lanes.close();
    },
  };
}
