import { HOLDS_FILE, inForce, parseHolds } from '#domain/dependencies/exceptions';
import { findOverreach, refuseOverreach } from '#domain/dependencies/overreach';
import { hasCode, messageOf } from '#domain/errors';
import type { GateResult } from '#domain/gates/gate';
import type { TaskWork } from '#domain/tasks/work';
import { dependenciesAt, fileAt } from '#host/dependencies/committed';
import type { Step } from '#operations/engine/step';
import type { Task } from '../tasks/task';

/** Nothing, unless the task is an update of dependencies that went beyond its policy or a hold. */
export async function checkUpdate(
  task: Task,
  step: Step,
  name: string,
  work: TaskWork,
): Promise<GateResult | undefined> {
  const update = task.request.dependency_update;
  // Approved work has its owner's word for what it changes.
  if (!update || !task.agent) return undefined;
  const classify = async () => {
    const { git } = await task.mirror();
    const before = await dependenciesAt(git, work.base);
    const after = await dependenciesAt(git, work.commit);
    if (!before) return ['trunk no longer has a lockfile of npm or pnpm, so no move can be classified'];
    if (after?.lockfile !== before.lockfile) return [`${before.lockfile} was removed or replaced`];
    const holds = inForce(parseHolds(await fileAt(git, work.base, HOLDS_FILE)), Date.now());
    return findOverreach(update, { before: before.dependencies, after: after.dependencies, holds });
  };
  const faults = await step.once(name, () =>
    classify().catch((error: unknown) => {
      if (!hasCode(error, 'INVALID_ARGUMENT', 'FAILED_PRECONDITION')) throw error;
      return [messageOf(error)];
    }),
  );
  return faults.length > 0 ? refuseOverreach(faults) : undefined;
}
