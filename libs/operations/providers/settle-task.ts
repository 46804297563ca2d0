import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { precondition } from '#domain/errors';
import { isLive, isUncertain, type ProviderTask } from '#domain/providers/task';
import { listSome } from '#domain/text';
import { timestamp } from '#domain/time';
import { endSessions } from '#host/processes/runner';
import { sessionFiles } from '#host/processes/session-folder';
import { describeSurvivors, survivorsOf } from '#host/processes/survivors';
import { awakeLimit } from '#stores/awake-clock';
import { namesIn } from '#stores/files/atomic';
import { withLock } from '#stores/files/lock';
import { attemptTask, endTask, nextAttemptFolder, type TaskSite } from './attempt';

const STOP_WAIT_MS = 20_000;

/** Asks the task's runner to stop, and waits for its word. A task that has ended stays as it is. */
export async function cancelTask(site: TaskSite, id: string): Promise<ProviderTask> {
  const { tasks } = site;
  if (isLive(tasks.get(id))) writeFileSync(tasks.files(id).stop, '');
  for (const waitedEnough = awakeLimit(STOP_WAIT_MS); isLive(tasks.get(id)); await sleep(25))
    if (waitedEnough())
      throw precondition(
        `${id} was asked to stop, and its runner has not confirmed it; see \`foundry provider status ${id}\``,
      );
  return tasks.get(id);
}

/** Settles an uncertain task once none of its processes lives. It launches nothing, and keeps a result that was given. */
export async function reconcileTask(site: TaskSite, id: string): Promise<ProviderTask> {
  const { tasks } = site;
  const { stop, sessions } = tasks.files(id);
  if (isLive(tasks.get(id)))
    throw precondition(`${id} is still running; wait for it, or run \`foundry provider cancel ${id}\``);
  return withLock(`${sessions}.lock`, async () => {
    const task = tasks.get(id);
    if (!isUncertain(task)) return task;
    writeFileSync(stop, '');
    const waitedEnough = awakeLimit(STOP_WAIT_MS);
    await endSessions(sessions, () => {
      if (waitedEnough())
        throw precondition(`${id} still runs on another machine; end it there, and reconcile again`);
    });
    const left = namesIn(sessions).flatMap((name) => describeSurvivors(survivorsOf(join(sessions, name))));
    if (left.length > 0)
      throw precondition(`${id} has left ${listSome(left)}; end that, and reconcile again`);
    const unread = existsSync(sessionFiles(nextAttemptFolder(site, task)).exit);
    const read = unread ? await attemptTask(site, task, () => 0) : task;
    const status =
      read.status === 'unknown' ? 'failed' : read.status === 'interrupted' ? 'canceled' : read.status;
    return endTask(site, { ...read, status, stop_confirmed: true, reconciled_at: timestamp(Date.now()) });
  });
}
