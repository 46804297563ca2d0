import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '#domain/processes/environment';
import { openLocalContext } from '#operations/context';
import { endProcessesOf, requestStopOfAll, runningItems } from '#operations/work-items/stop';
import { awakeLimit } from '#stores/awake-clock';
import { STOP_NOW_REASON } from './protocol';

const SETTLE_WAIT_MS = 30_000;

/** Stops every running item. One that no worker settles now is settled after the next start. */
export async function stopWork(
  env: Environment,
  { waitForWorker }: { waitForWorker: boolean },
): Promise<void> {
  const context = openLocalContext(env);
  requestStopOfAll(context, STOP_NOW_REASON);
  const waitedEnough = awakeLimit(waitForWorker ? SETTLE_WAIT_MS : 0);
  while (runningItems(context).length > 0 && !waitedEnough()) await sleep(100);
  await endProcessesOf(context, runningItems(context));
}
