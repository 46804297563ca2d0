import { messageOf } from '#domain/errors';
import { openServiceContext, type RunningService, type ServiceContext } from '#operations/service';
import { createLogger } from './logger';
import { reportToParent, type ServiceName } from './protocol';

const SERVICES: Record<ServiceName, (context: ServiceContext) => Promise<RunningService>> = {
  api: async (context) => (await import('#api/api')).startApi(context),
  worker: async (context) => (await import('#worker/worker')).startWorker(context),
  scheduler: async (context) => (await import('#scheduler/scheduler')).startScheduler(context),
};

export async function serve(name: ServiceName): Promise<void> {
  const logger = createLogger(name);
  // `disconnect` comes when the `foundry up` that started this service has died.
  const askedToStop = new Promise((resolve) => {
    for (const event of ['SIGTERM', 'SIGINT', 'disconnect']) process.on(event, resolve);
    if (process.connected === false) resolve(undefined);
  });
  let service: RunningService;
  try {
    service = await SERVICES[name](openServiceContext(process.env, logger));
  } catch (error) {
    logger.fatal(messageOf(error));
    await reportToParent({ status: 'failed', message: messageOf(error) });
    process.exit(1);
  }
  logger.info('started');
  await reportToParent({ status: 'ready' });
  await askedToStop;
  await service.stop();
  logger.info('stopped');
  process.exit(0);
}
