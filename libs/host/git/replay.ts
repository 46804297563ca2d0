import { commitTree, identityEnvironment } from './commits';
import { GitError, gitComplaint } from './git';
import type { Worktree } from './worktree';

/** Applies the changes of `commit` since it left `onto`'s history, as one commit on `onto`. It is to be populated afterwards. */
export async function replay(
  place: Worktree,
  commit: string,
  onto: string,
  message: string,
  how: 'merge' | 'cherry-pick',
): Promise<{ commit: string; tree: string } | { conflicts: string[] }> {
  const worktree = place.withoutDownloads();
  await worktree.restore(onto);
  const args =
    how === 'merge'
      ? ['merge', '--squash', '--ff', '--no-verify-signatures']
      : ['cherry-pick', '--no-commit'];
  // A recorded resolution would be a change that nobody reviewed.
  const result = await worktree.git.attempt(['-c', 'rerere.enabled=false', ...args, commit], {
    env: await identityEnvironment(worktree.git),
  });
  if (result.code !== 0) {
    const conflicts = await worktree.git.list(['diff', '--name-only', '-z', '--diff-filter=U']);
    await worktree.restore(onto);
    if (conflicts.length === 0) throw new GitError(`git ${how} failed: ${gitComplaint(result)}`);
    return { conflicts };
  }
  const tree = await worktree.git.run(['write-tree']);
  const replayed = await commitTree(worktree.git, tree, [onto], message);
  await worktree.checkOut(replayed);
  return { commit: replayed, tree };
}
