import { precondition } from '#domain/errors';
import { type Git, GitError } from '../git/git';
import { runGitSession } from '../git/git-session';
import { hasLfs } from '../git/lfs-filter';
import { REMOTE } from '../git/trunk';
import type { Supervision } from '../processes/supervision';

/** Whether any file in a worktree's index is kept in Git LFS. */
export async function usesLfs(git: Git): Promise<boolean> {
  return (await git.list(['ls-files', '-z', '--', ':(attr:filter=lfs)'])).length > 0;
}

/** Replaces pointers by their files, and downloads only what the repository lacks. */
export async function fetchLargeFiles(
  supervision: Supervision,
  name: string,
  git: Git,
  deadlineMs: number,
): Promise<void> {
  if (!(await supervision.step(`${name}-used`, () => usesLfs(git)))) return;
  if (!hasLfs())
    throw precondition('the repository keeps files in Git LFS, but git-lfs was not found; install it');
  const { failure } = await runGitSession(supervision, name, { git, args: ['lfs', 'pull'], deadlineMs });
  if (failure)
    throw precondition(
      `cannot fetch the Git LFS files (${failure}); make \`git lfs pull\` work in your checkout`,
    );
}

/** LFS's own pre-push hook would do this, but it is often missing, as where husky holds the hooks. */
export async function uploadLargeFiles(
  supervision: Supervision,
  name: string,
  { git, commit, deadlineMs }: { git: Git; commit: string; deadlineMs: number },
): Promise<void> {
  const { failure } = await runGitSession(supervision, name, {
    git,
    args: ['lfs', 'push', REMOTE, commit],
    deadlineMs,
  });
  if (failure)
    throw new GitError(
      `${REMOTE} did not take the Git LFS files (${failure}); make \`git lfs push\` work in your checkout`,
    );
}
