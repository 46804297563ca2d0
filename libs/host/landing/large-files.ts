import { type Git, GitError } from '../git/git';
import { runGitSession } from '../git/git-session';
import { hasLfs } from '../git/lfs-filter';
import { REMOTE } from '../git/trunk';
import type { Supervision } from '../processes/supervision';

/** Whether any rule in a tree keeps files in Git LFS. */
export async function usesLfs(git: Git, tree: string): Promise<boolean> {
  const rules = ['--fixed-strings', '-e', 'filter=lfs', tree, '--', ':(glob)**/.gitattributes'];
  return hasLfs() && (await git.ask(['grep', '--quiet', ...rules])) !== undefined;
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
