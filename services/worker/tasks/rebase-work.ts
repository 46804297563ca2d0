import { failedRequired } from '#domain/gates/gate';
import type { Receipt } from '#domain/receipts/receipt';
import { snapshotMessage } from '#domain/tasks/commit-message';
import { blocked, type Landing } from '#domain/tasks/result';
import type { TaskWork } from '#domain/tasks/work';
import { listSome } from '#domain/text';
import { runGates } from '#host/gates/run-gates';
import { commitTree } from '#host/git/commits';
import { replay } from '#host/git/replay';
import { Worktree } from '#host/git/worktree';
import type { BlockScope } from '../engine/block';
import { makeBuildable, worktreePlace } from './workplace';

/** A checked tree, and the trunk commit that it builds on. */
export interface Candidate {
  parent: string;
  receipt: Receipt;
}

/** Hooks ask for the branch's name, and a rebase leaves HEAD detached. Only HEAD moves: no branch and no file. */
export async function onTaskBranch<T>(
  scope: BlockScope,
  name: string,
  { git }: Worktree,
  use: () => Promise<T>,
): Promise<T> {
  const detachedAt = await scope.step(`${name}-head`, async () =>
    (await git.ask(['symbolic-ref', '--quiet', 'HEAD'])) ? undefined : git.commitOf('HEAD'),
  );
  if (!detachedAt) return use();
  const branch = `refs/heads/${worktreePlace(scope.run).branch}`;
  await scope.step(`${name}-attached`, () => git.run(['symbolic-ref', 'HEAD', branch]));
  const result = await use();
  await scope.step(`${name}-detached`, () => git.run(['update-ref', '--no-deref', 'HEAD', detachedAt]));
  return result;
}

/** Works on a detached HEAD, so the task's branch keeps the reviewed commit whatever happens here. */
export async function rebase(
  scope: BlockScope,
  name: string,
  work: TaskWork,
  tip: string,
): Promise<Candidate | Landing> {
  const { run } = scope;
  const { trunk, gates } = run.latest('gate_resolution_completed');
  const worktree = new Worktree(worktreePlace(run).path, undefined, run.fence);
  const message = snapshotMessage(run.item.objective);
  const rebased = await scope.step(name, async () =>
    replay(
      worktree,
      await commitTree(worktree.git, work.tree, [work.base], message),
      tip,
      message,
      'cherry-pick',
    ),
  );
  if ('conflicts' in rebased) {
    return blocked(
      'trunk_moved_conflict',
      `${trunk.branch} moved, and now conflicts in ${listSome(rebased.conflicts)}`,
    );
  }
  // The new trunk may need other dependencies than those that are installed.
  const failure = await makeBuildable(scope, `${name}-setup`, worktree, rebased.commit);
  if (failure)
    return blocked('trunk_moved_gates_failed', `${trunk.branch} moved, and then ${failure.detail}`);
  const { results, receipt } = await runGates(scope, {
    name: `${name}-check`,
    project: run.root.project,
    worktree,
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
