import { failedRequired } from '#domain/gates/gate';
import type { Receipt } from '#domain/receipts/receipt';
import { snapshotMessage } from '#domain/tasks/commit-message';
import { blocked, type Landing } from '#domain/tasks/result';
import type { TaskWork } from '#domain/tasks/work';
import { listSome } from '#domain/text';
import { runGates } from '#host/gates/run-gates';
import type { BlockScope } from '../engine/block';
import { makeBuildable, mirrorOf, taskWorkspace } from './run-workspace';

/** A checked tree, and the trunk commit that it builds on. */
export interface Candidate {
  parent: string;
  receipt: Receipt;
}

/** Puts the work on a newer trunk, and checks it there. What is preserved if that fails is still the reviewed commit. */
export async function rebase(
  scope: BlockScope,
  name: string,
  work: TaskWork,
  tip: string,
): Promise<Candidate | Landing> {
  const { run } = scope;
  const { trunk, gates } = run.latest('gate_resolution_completed');
  const workspace = taskWorkspace(run);
  const rebased = await scope.step(name, async () => {
    await mirrorOf(run);
    await workspace.refresh([{ name: trunk.branch, commit: tip }]);
    return workspace.replay(work, tip, snapshotMessage(run.item.objective));
  });
  if ('conflicts' in rebased) {
    return blocked(
      'trunk_moved_conflict',
      `${trunk.branch} moved, and now conflicts in ${listSome(rebased.conflicts)}`,
    );
  }
  // The new trunk may need other dependencies than those that are installed.
  const { failure } = await makeBuildable(scope, `${name}-setup`, rebased.commit);
  if (failure)
    return blocked('trunk_moved_gates_failed', `${trunk.branch} moved, and then ${failure.detail}`);
  const { results, receipt } = await runGates(scope, {
    name: `${name}-check`,
    project: run.root.project,
    workspace,
    work: rebased,
    gates: gates.filter(({ required }) => required),
    receipts: run.context.receipts,
  });
  const failed = failedRequired(results).map((result) => result.name);
  if (failed.length === 0) return { parent: tip, receipt };
  return blocked(
    'trunk_moved_gates_failed',
    `${trunk.branch} moved, and the rebased work fails ${listSome(failed)}`,
  );
}
