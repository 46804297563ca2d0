import { checkFreeDisk } from '#host/disk';
import type { Checkable } from '#host/gates/run-gates';
import { Repository } from '#host/git/repository';
import { Worktree } from '#host/git/worktree';
import { populate } from '#host/worktrees/populate';
import type { BlockScope } from '../engine/block';
import { interruptsRun } from '../engine/engine';
import { worktreePlace } from '../tasks/workplace';

const POPULATE_DEADLINE_SECS = 3600;

/** Runs `look` in a fresh worktree of a commit, which holds no work and so is removed however that ends. */
export async function inFreshWorktree<T>(
  scope: BlockScope,
  name: string,
  { path, commit, folder = worktreePlace(scope.run).path }: { path: string; commit: string; folder?: string },
  look: (worktree: Worktree, work: Checkable) => Promise<T>,
): Promise<T> {
  const repository = new Repository(path, scope.run.context.home.locks, scope.run.fence);
  const worktree = new Worktree(folder, undefined, scope.run.fence);
  const remove = () =>
    scope.step(`${name}-removed`, () =>
      repository.removeWorktree(worktree.path).catch((error: unknown) => {
        if (interruptsRun(error)) throw error;
      }),
    );
  try {
    const result = await scope.step(name, async () => {
      const tree = await scope.step(`${name}-worktree`, async () => {
        checkFreeDisk(worktree.path, scope.env);
        await repository.addWorktree(worktree.path, commit);
        await worktree.withoutDownloads().checkOut(commit);
        return worktree.git.run(['rev-parse', 'HEAD^{tree}']);
      });
      const deadlineMs =
        (scope.run.find('gate_resolution_completed')?.timeout_secs ?? POPULATE_DEADLINE_SECS) * 1000;
      await populate(scope, { name: `${name}-fill`, worktree, source: path, deadlineMs });
      return look(worktree, { commit, tree });
    });
    await remove();
    return result;
  } catch (error) {
    if (!interruptsRun(error)) await remove();
    throw error;
  }
}

/** The same, on the trunk that the run has pinned. */
export function onPinnedTrunk<T>(
  scope: BlockScope,
  name: string,
  look: (worktree: Worktree, work: Checkable) => Promise<T>,
): Promise<T> {
  const { trunk, trunk_commit } = scope.run.latest('gate_resolution_completed');
  return inFreshWorktree(scope, name, { path: trunk.path, commit: trunk_commit }, look);
}
