import { gitEnvironment } from '#domain/processes/environment';
import { oneLine } from '#domain/text';
import { withoutPassword } from '#domain/workspaces/settings';
import { GitError } from '#host/git/git';
import { REMOTE } from '#host/git/trunk';
import { uploadLargeFiles, usesLfs } from '#host/landing/large-files';
import type { Step } from '#operations/engine/step';
import { runHook } from './commit-hooks';
import type { Task } from './task';

export class HookTimedOut extends GitError {}

/** Does what `git push` would do first: it runs the pre-push hook, and uploads the commit's LFS files. */
export async function beforePush(
  task: Task,
  step: Step,
  name: string,
  commit: string,
  branch: string,
): Promise<void> {
  const {
    repository: { git },
    deadlineMs,
  } = task;
  if ('pre-push' in (await task.workspace.pinnedHooks())) await runPrePush(task, step, name, commit, branch);
  if (await usesLfs(git, commit)) await uploadLargeFiles(step, `${name}-lfs`, { git, commit, deadlineMs });
}

/** It runs in the workspace, which holds the tree that lands. The owner's checkout may hold anything. */
async function runPrePush(
  task: Task,
  step: Step,
  name: string,
  commit: string,
  branch: string,
): Promise<void> {
  const { git } = task.repository;
  const url = await git.run(['remote', 'get-url', '--push', REMOTE]);
  const before = await git.commitOf(`refs/remotes/${REMOTE}/${branch}`);
  await (await task.mirror()).take(git, before ? [commit, before] : [commit]);
  const { result, timedOut } = await runHook(task, step, `${name}-pre-push`, {
    hook: 'pre-push',
    args: [REMOTE, withoutPassword(url)],
    stdin: `${commit} ${commit} refs/heads/${branch} ${before ?? '0'.repeat(commit.length)}\n`,
    // LFS's own hook could not push from there, and Foundry uploads its files next.
    env: { ...(!task.workspace.isSandboxed && gitEnvironment(step.env)), GIT_LFS_SKIP_PUSH: '1' },
  });
  const output = oneLine(result.output.slice(-400));
  if (timedOut) throw new HookTimedOut(`the pre-push hook did not end: ${output}`);
  if (!result.passed) throw new GitError(`the pre-push hook refused the push: ${output}`);
}
