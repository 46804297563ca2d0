import { messageOf } from '#domain/errors';
import type { RunSettings } from '#domain/events/catalogue';
import type { CommitPolicy } from '#domain/tasks/commit-policy';
import { OBSTACLE_GOES, type Retry } from '#domain/tasks/obstacle';
import { Stopped } from '#host/processes/supervision';
import { interruptsRun } from '#operations/engine/interruptions';
import type { Step } from '#operations/engine/step';
import { readSettings } from '../gates/resolve-gates';
import { makeReady } from './prepare-workspace';
import type { Task } from './task';

type Reopened = { commit_policy: CommitPolicy; settings?: RunSettings } | { failure: string };

/** Makes the workspace again for work that was preserved. If that fails, the work is as good as it was, and goes on waiting. */
export async function reopenWorkspace(task: Task, retry: Retry): Promise<void> {
  task.lastRetry = retry;
  task.turnsBeforeReopening = task.turns.length;
  task.earlierStrays.push(...(task.checkedWork.strays ?? []));
  const reopened = await task.run.step<Reopened>({ name: 'Reopen Workspace' }, async (step) => {
    try {
      return { value: await reopen(task, step, retry), summary: OBSTACLE_GOES[retry.obstacle] };
    } catch (error) {
      if (interruptsRun(error) || error instanceof Stopped) throw error;
      return { value: { failure: messageOf(error) }, success: false, summary: messageOf(error) };
    }
  });
  task.reopenFailure = 'failure' in reopened ? reopened.failure : undefined;
  if ('failure' in reopened) return;
  task.started = { ...task.started, commit_policy: reopened.commit_policy };
  task.settings = reopened.settings ?? task.settings;
}

async function reopen(task: Task, step: Step, { obstacle, commit }: Retry): Promise<Reopened> {
  const { run, trunk, checkedWork: work } = task;
  // It may be the checks or the sandbox that were mended.
  const sameDestination = async () => ({ trunk, pull_request: task.settings.pull_request });
  const isStale = ['red_trunk', 'sandbox'].includes(obstacle) && !task.settings.checks_from_work;
  const settings = isStale
    ? await step.once('settings', () => readSettings(run, 'task', sameDestination))
    : undefined;
  if (settings) task.settings = { ...task.settings, sandbox: settings.sandbox };
  const { workspace } = task;
  await step.once('prepare', async () => {
    await task.assertBranchIsOurs();
    await run.changeItem({ disposition: { ...run.item.disposition, worktree_removed: false } });
    await workspace.prepare({
      base: work.base,
      commit: work.commit,
      branches: [
        { name: trunk.branch, commit: work.base },
        { name: task.names.branch, commit },
      ],
      caches: task.settings.cache,
      reusesSetup: task.reusesSetup,
    });
  });
  const { policy } = await makeReady(task, step, work.commit);
  return { commit_policy: policy, settings };
}
