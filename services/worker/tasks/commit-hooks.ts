import type { GateResult } from '#domain/gates/gate';
import { landingMessage } from '#domain/tasks/commit-message';
import { MESSAGE_HOOKS } from '#domain/tasks/commit-policy';
import type { TaskWork } from '#domain/tasks/work';
import type { HookCall, HookOutcome } from '#host/workspaces/workspace';
import type { BlockScope } from '../engine/block';
import { commitDraft } from './commit-draft';
import { commitPolicyOf, repositoryEnvironment, snapshotWork, taskWorkspace } from './run-workspace';

interface Hooked {
  /** As the hooks left it. */
  work: TaskWork;
  refusal?: GateResult;
}

/** Runs one of the hooks that were pinned before the agent started. */
export function runHook(
  scope: BlockScope,
  name: string,
  call: Pick<HookCall, 'hook'> & Partial<HookCall>,
): Promise<HookOutcome> {
  const { run } = scope;
  const { hooks } = commitPolicyOf(run);
  if (!hooks) throw new Error(`the run has no ${call.hook} hook`);
  const env = { ...call.env, ...repositoryEnvironment(scope), GIT_EDITOR: ':' };
  const deadlineMs = run.latest('gate_resolution_completed').timeout_secs * 1000;
  return taskWorkspace(run).runHook(scope, name, { deadlineMs, ...call, hooks, env });
}

/** Puts the work through the repository's commit hooks, as if it were being committed on trunk in one piece. */
export async function passCommitHooks(
  scope: BlockScope,
  work: TaskWork,
): Promise<Hooked & { removed: string[] }> {
  const { run } = scope;
  const names = commitPolicyOf(run).hooks?.names ?? [];
  if (names.length === 0) return { work, removed: [] };
  // Like a check, a hook must not pass on a file that would not land.
  const removed = await scope.step('hooks-ignored', () => taskWorkspace(run).restoreBare(work.commit));
  let hooked: Hooked = { work };
  if (names.includes('pre-commit')) {
    hooked = await preCommit(scope, 'pre-commit', work);
    // Many formatters fail when they change a file, and pass on the result.
    if (hooked.refusal && hooked.work.tree !== work.tree)
      hooked = await preCommit(scope, 'pre-commit-again', hooked.work);
  }
  if (hooked.refusal || !hooked.work.changed) return { ...hooked, removed };
  const draft = landingMessage(await commitDraft(run, hooked.work));
  return { ...hooked, removed, refusal: (await runMessageHooks(scope, 'draft', draft)).refusal };
}

async function preCommit(scope: BlockScope, name: string, work: TaskWork): Promise<Hooked> {
  const { run } = scope;
  // Hooks look at what is staged, so all the work is shown as staged on its base.
  const reset = () => taskWorkspace(run).restore(work.commit, { stagedOn: work.base });
  const { result } = await runHook(scope, name, { hook: 'pre-commit', reset });
  const formatted = await scope.step(`${name}-work`, async () => {
    const amended = await snapshotWork(run, { amending: work.commit });
    await taskWorkspace(run).restore(amended.commit);
    return amended;
  });
  return { work: formatted, refusal: result.passed ? undefined : result };
}

/** Passes a commit message through the hooks that may edit or refuse it. */
export async function runMessageHooks(
  scope: BlockScope,
  name: string,
  draft: string,
): Promise<{ message: string; refusal?: GateResult }> {
  const names = commitPolicyOf(scope.run).hooks?.names ?? [];
  let message = draft;
  for (const hook of MESSAGE_HOOKS.filter((each) => names.includes(each))) {
    const args = hook === 'prepare-commit-msg' ? ['message'] : [];
    const outcome = await runHook(scope, `${name}-${hook}`, { hook, args, message });
    if (!outcome.result.passed) return { message, refusal: outcome.result };
    message = outcome.message;
  }
  return { message };
}
