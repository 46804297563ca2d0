import type { GateResult } from '#domain/gates/gate';
import { landingMessage } from '#domain/tasks/commit-message';
import { MESSAGE_HOOKS } from '#domain/tasks/commit-policy';
import type { TaskWork } from '#domain/tasks/work';
import type { HookCall, HookOutcome } from '#host/workspaces/workspace';
import type { Step } from '#operations/engine/step';
import { commitDraft } from './commit-draft';
import type { Task } from './task';

interface Hooked {
  /** As the hooks left it. */
  work: TaskWork;
  refusal?: GateResult;
}

/** Runs one of the hooks that were pinned before the agent started. */
export function runHook(
  task: Task,
  step: Step,
  name: string,
  call: Pick<HookCall, 'hook'> & Partial<HookCall>,
): Promise<HookOutcome> {
  const { hooks } = task.commitPolicy;
  if (!hooks) throw new Error(`the run has no ${call.hook} hook`);
  const env = { ...call.env, ...task.environment, GIT_EDITOR: ':' };
  return task.workspace.runHook(step, name, { deadlineMs: task.deadlineMs, ...call, hooks, env });
}

/** Puts the work through the repository's commit hooks, as if it were being committed on trunk in one piece. */
export async function passCommitHooks(
  task: Task,
  step: Step,
  work: TaskWork,
): Promise<Hooked & { removed: string[] }> {
  const names = task.commitPolicy.hooks?.names ?? [];
  if (names.length === 0) return { work, removed: [] };
  // Like a check, a hook must not pass on a file that would not land.
  const removed = await step.once('hooks-ignored', () => task.workspace.restoreBare(work.commit));
  let hooked: Hooked = { work };
  if (names.includes('pre-commit')) {
    hooked = await preCommit(task, step, 'pre-commit', work);
    // Many formatters fail when they change a file, and pass on the result.
    if (hooked.refusal && hooked.work.tree !== work.tree)
      hooked = await preCommit(task, step, 'pre-commit-again', hooked.work);
  }
  if (hooked.refusal || !hooked.work.changed) return { ...hooked, removed };
  const draft = landingMessage(await commitDraft(task, hooked.work));
  return { ...hooked, removed, refusal: (await runMessageHooks(task, step, 'draft', draft)).refusal };
}

async function preCommit(task: Task, step: Step, name: string, work: TaskWork): Promise<Hooked> {
  // Hooks look at what is staged, so all the work is shown as staged on its base.
  const reset = () => task.workspace.restore(work.commit, { stagedOn: work.base });
  const { result } = await runHook(task, step, name, { hook: 'pre-commit', reset });
  const formatted = await step.once(`${name}-work`, async () => {
    const amended = await task.snapshot({ amending: work.commit });
    await task.workspace.restore(amended.commit);
    return amended;
  });
  return { work: formatted, refusal: result.passed ? undefined : result };
}

/** Passes a commit message through the hooks that may edit or refuse it. */
export async function runMessageHooks(
  task: Task,
  step: Step,
  name: string,
  draft: string,
): Promise<{ message: string; refusal?: GateResult }> {
  const names = task.commitPolicy.hooks?.names ?? [];
  let message = draft;
  for (const hook of MESSAGE_HOOKS.filter((each) => names.includes(each))) {
    const args = hook === 'prepare-commit-msg' ? ['message'] : [];
    const outcome = await runHook(task, step, `${name}-${hook}`, { hook, args, message });
    if (!outcome.result.passed) return { message, refusal: outcome.result };
    message = outcome.message;
  }
  return { message };
}
