import { gitEnvironment } from '#domain/processes/environment';
import { oneLine } from '#domain/text';
import { withoutPassword } from '#domain/workspaces/settings';
import { GitError } from '#host/git/git';
import { REMOTE } from '#host/git/trunk';
import { uploadLargeFiles, usesLfs } from '#host/landing/large-files';
import type { BlockScope } from '../engine/block';
import { runHook } from './commit-hooks';
import { mirrorOf, repositoryOf, taskWorkspace } from './run-workspace';

export class HookTimedOut extends GitError {}

/** Does what `git push` would do first: it runs the pre-push hook, and uploads the commit's LFS files. */
export async function beforePush(
  scope: BlockScope,
  name: string,
  commit: string,
  branch: string,
): Promise<void> {
  const { run } = scope;
  const { git } = repositoryOf(run);
  if ('pre-push' in (await taskWorkspace(run).pinnedHooks())) await runPrePush(scope, name, commit, branch);
  const deadlineMs = run.latest('gate_resolution_completed').timeout_secs * 1000;
  if (await usesLfs(git, commit)) await uploadLargeFiles(scope, `${name}-lfs`, { git, commit, deadlineMs });
}

/** It runs in the workspace, which holds the tree that lands. The owner's checkout may hold anything. */
async function runPrePush(scope: BlockScope, name: string, commit: string, branch: string): Promise<void> {
  const { git } = repositoryOf(scope.run);
  const url = await git.run(['remote', 'get-url', '--push', REMOTE]);
  const before = await git.commitOf(`refs/remotes/${REMOTE}/${branch}`);
  await (await mirrorOf(scope.run)).take(git.folder, before ? [commit, before] : [commit]);
  const { result, timedOut } = await runHook(scope, `${name}-pre-push`, {
    hook: 'pre-push',
    args: [REMOTE, withoutPassword(url)],
    stdin: `${commit} ${commit} refs/heads/${branch} ${before ?? '0'.repeat(commit.length)}\n`,
    // LFS's own hook could not push from there, and Foundry uploads its files next.
    env: { ...gitEnvironment(scope.env), GIT_LFS_SKIP_PUSH: '1' },
  });
  const output = oneLine(result.output.slice(-400));
  if (timedOut) throw new HookTimedOut(`the pre-push hook did not end: ${output}`);
  if (!result.passed) throw new GitError(`the pre-push hook refused the push: ${output}`);
}
