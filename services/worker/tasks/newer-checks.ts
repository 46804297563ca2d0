// Work is held to the checks of the trunk that it lands on, which may not be those that its run began with.

import type { RunSettings } from '#domain/events/catalogue';
import { GATE_FILES } from '#domain/gates/definitions';
import type { Step } from '#operations/engine/step';
import { withChecksAt } from '../gates/resolve-gates';
import type { Task } from './task';

/** The task's settings as `commit` defines them, or nothing if it defines the same. */
export async function newerSettings(task: Task, commit: string): Promise<RunSettings | undefined> {
  const { run, settings } = task;
  const { checks_commit: known = settings.trunk_commit, checks_from_work } = settings;
  if (checks_from_work || commit === known) return undefined;
  const mirror = await task.mirror();
  if (task.beganLinked) await mirror.catchUp(task.trunk.path, [commit]);
  const { git } = mirror;
  if ((await git.changedPaths(known, commit, '--', ...GATE_FILES)).length === 0) return undefined;
  return { ...(await withChecksAt(run, settings, git, commit)), checks_commit: commit };
}

/** Does `work` under the settings of `commit`. The task has its own again afterwards, as it would after a replay. */
export async function underSettingsOf<T>(
  task: Task,
  step: Step,
  name: string,
  commit: string,
  work: () => Promise<T>,
): Promise<T> {
  const own = task.settings;
  // Checks that an earlier release began go on as they are.
  const read = async () =>
    step.history.parts.has(`${name}-setup-fill`) ? undefined : newerSettings(task, commit);
  task.settings = (await step.once(`${name}-settings`, read)) ?? own;
  try {
    return await work();
  } finally {
    task.settings = own;
  }
}
