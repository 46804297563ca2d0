import { failedRequired } from '#domain/gates/gate';
import type { Receipt } from '#domain/receipts/receipt';
import { blocked, type Landing } from '#domain/tasks/result';
import type { TaskWork } from '#domain/tasks/work';
import { listSome } from '#domain/text';
import type { Step } from '#operations/engine/step';
import type { Task } from './task';

/** A checked tree, and the trunk commit that it builds on. */
export interface Candidate {
  parent: string;
  receipt: Receipt;
}

/** Puts the work on a newer trunk, and checks it there. What is preserved if that fails is still the reviewed commit. */
export async function rebase(
  task: Task,
  step: Step,
  name: string,
  work: TaskWork,
  tip: string,
): Promise<Candidate | Landing> {
  const { trunk, gates } = task.settings;
  const workspace = task.workspace;
  const rebased = await step.once(name, async () => {
    await task.mirror();
    await workspace.refresh([{ name: trunk.branch, commit: tip }]);
    return workspace.replay(work, tip, task.snapshotMessage);
  });
  if ('conflicts' in rebased) {
    return blocked(
      'trunk_moved_conflict',
      `${trunk.branch} moved, and now conflicts in ${listSome(rebased.conflicts)}`,
    );
  }
  // The new trunk may need other dependencies than those that are installed.
  const { failure } = await task.makeBuildable(step, `${name}-setup`, rebased.commit);
  if (failure)
    return blocked('trunk_moved_gates_failed', `${trunk.branch} moved, and then ${failure.detail}`);
  const { results, receipt } = await task.runGates(step, {
    name: `${name}-check`,
    workspace,
    work: rebased,
    gates: gates.filter(({ required }) => required),
  });
  const failed = failedRequired(results).map((result) => result.name);
  if (failed.length === 0) return { parent: tip, receipt };
  return blocked(
    'trunk_moved_gates_failed',
    `${trunk.branch} moved, and the rebased work fails ${listSome(failed)}`,
  );
}
