import type { GateResult } from '#domain/gates/gate';
import { landingMessage } from '#domain/tasks/commit-message';
import type { TaskWork } from '#domain/tasks/work';
import { type HookSite, runHook, runMessageHooks } from '#host/hooks/run-hook';
import type { BlockScope } from '../engine/block';
import type { Run } from '../engine/run';
import { commitDraft } from './commit-draft';
import { commitPolicyOf, repositoryOf, snapshotWork, taskWorktree, worktreePlace } from './workplace';

interface Hooked {
  /** As the hooks left it. */
  work: TaskWork;
  refusal?: GateResult;
}

export function hookSite(run: Run): HookSite | undefined {
  const { hooks } = commitPolicyOf(run);
  const deadlineMs = run.latest('gate_resolution_completed').timeout_secs * 1000;
  return hooks?.names.length ? { worktree: taskWorktree(run), hooks, deadlineMs } : undefined;
}

/** Puts the work through the repository's commit hooks, as if it were being committed on trunk in one piece. */
export async function passCommitHooks(
  scope: BlockScope,
  work: TaskWork,
): Promise<Hooked & { removed: string[] }> {
  const site = hookSite(scope.run);
  if (!site) return { work, removed: [] };
  // Like a check, a hook must not pass on a file that would not land.
  const removed = await scope.step('hooks-ignored', () => site.worktree.removeIgnored());
  return { ...(await runHooks(scope, site, work)), removed };
}

async function runHooks(scope: BlockScope, site: HookSite, work: TaskWork): Promise<Hooked> {
  let hooked: Hooked = { work };
  if (site.hooks.names.includes('pre-commit')) {
    hooked = await preCommit(scope, 'pre-commit', site, work);
    // Many formatters fail when they change a file, and pass on the result.
    if (hooked.refusal && hooked.work.tree !== work.tree)
      hooked = await preCommit(scope, 'pre-commit-again', site, hooked.work);
  }
  if (hooked.refusal || !hooked.work.changed) return hooked;
  const draft = landingMessage(await commitDraft(scope.run, hooked.work));
  return { ...hooked, refusal: (await runMessageHooks(scope, 'draft', site, draft)).refusal };
}

async function preCommit(scope: BlockScope, name: string, site: HookSite, work: TaskWork): Promise<Hooked> {
  const { run } = scope;
  const { worktree } = site;
  const moveBranch = (commit: string) => repositoryOf(run).setBranch(worktreePlace(run).branch, commit);
  // Hooks look at what is staged, so the branch steps back to the base while the index holds all the work.
  const result = await runHook(scope, name, site, ['pre-commit'], async () => {
    await worktree.restore(work.commit);
    await moveBranch(work.base);
  });
  const formatted = await scope.step(`${name}-work`, async () => {
    await moveBranch(work.commit);
    await worktree.removeUntracked();
    return snapshotWork(run);
  });
  return { work: formatted, refusal: result.passed ? undefined : result };
}
