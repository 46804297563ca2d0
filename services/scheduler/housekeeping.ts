import { DAY_MS } from '#domain/housekeeping/retention';
import { lowDisk } from '#host/disk';
import { prune, retentionPolicy } from '#operations/housekeeping/prune';
import { pruneSpares } from '#operations/housekeeping/prune-workspaces';
import type { ServiceContext } from '#operations/service';
import { rotateDaemonLog } from '#stores/housekeeping/daemon-log';
import type { Lanes } from './lanes';

export async function keepHouse(context: ServiceContext, lanes: Lanes): Promise<void> {
  await rotateDaemonLog(context.home);
  const policy = retentionPolicy(context);
  const { removed, failures } = await prune(context, policy);
  if (Object.values(removed).some(({ files }) => files > 0))
    context.logger.info({ removed }, 'pruned old records');
  for (const failure of failures) context.logger.warn({}, failure);
  if (policy.jobs_days !== undefined) await lanes.removeCompleted(policy.jobs_days * DAY_MS);
  await pruneSpares(context, { all: lowDisk(context.home.workspaces, context.env) !== undefined });
}
