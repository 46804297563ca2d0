import { messageOf } from '#domain/errors';
import type { ServiceName } from '#domain/workers/fleet';
import { openServiceContext, type RunningService, type ServiceContext } from '#operations/service';
import { attend, newMemberId } from '#operations/workers/attendance';
import { UsageError } from '../command';
import { printError } from '../output/terminal';
import { createLogger } from './logger';
import { reportToParent } from './protocol';
import { type WorkerFlags, workerOffer } from './worker-options';

async function start(
  name: ServiceName,
  flags: WorkerFlags,
  context: ServiceContext,
): Promise<RunningService> {
  if (name === 'worker')
    return (await import('#worker/worker')).startWorker(context, workerOffer(flags, context.env));
  const service = await (name === 'api'
    ? (await import('#api/api')).startApi(context)
    : (await import('#scheduler/scheduler')).startScheduler(context));
  // Only `foundry health` needs to know of these two, so they run on where they cannot say so.
  const leave = await attend(context, { id: newMemberId(), service: name }).catch((error: unknown) =>
    context.logger.warn({}, messageOf(error)),
  );
  return { stop: () => service.stop().finally(() => leave?.()) };
}

export async function serve(name: ServiceName, flags: WorkerFlags): Promise<void> {
  const logger = createLogger(name);
  // `disconnect` comes when the `foundry up` that started this service has died.
  const askedToStop = new Promise((resolve) => {
    for (const event of ['SIGTERM', 'SIGINT', 'disconnect']) process.on(event, resolve);
    if (process.connected === false) resolve(undefined);
  });
  let service: RunningService;
  try {
    service = await start(name, flags, openServiceContext(process.env, logger));
  } catch (error) {
    logger.fatal(messageOf(error));
    await reportToParent({ status: 'failed', message: messageOf(error) });
    if (error instanceof UsageError) printError(error.message);
    process.exit(error instanceof UsageError ? 2 : 1);
  }
  logger.info('started');
  await reportToParent({ status: 'ready' });
  await askedToStop;
  await service.stop();
  logger.info('stopped');
  process.exit(0);
}
