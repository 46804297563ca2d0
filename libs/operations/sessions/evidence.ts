import { precondition } from '#domain/errors';
import { describeFailures } from '#domain/products/prompts';
import { changed, requireStatus } from '#domain/sessions/session';
import { recoverWork, resumeWork } from '../scoped/lifecycle';
import { finishTask } from '../scoped/specialists';
import { type Verifier, verifyWork } from '../scoped/verify';
import { boundWork, type SessionSite } from './binding';

/** Runs the scoped work's own checks on a candidate. A failure waits for an explicit retry. */
export async function verifySession({ workspace, store }: SessionSite, verifier: Verifier) {
  const begun = store.current();
  requireStatus(begun, 'verify', ['candidate', 'verified']);
  const caller = { via: 'cli', session: begun.id } as const;
  if ((await boundWork(workspace, begun)).assessment.interrupted) await recoverWork(workspace, caller);
  const { success, receipt, checks, message, context } = await verifyWork(workspace, caller, verifier);
  if (context.run?.status === 'paused') {
    if (verifier.signal?.aborted) await resumeWork(workspace, caller);
    throw precondition('the checks were cut short, and count for nothing; verify again');
  }
  const session = await store.update((before) => {
    if (before.revision !== begun.revision)
      throw precondition(
        `the session became ${before.status} while its checks ran, so they count for nothing`,
      );
    const failure = success ? undefined : [message, ...describeFailures(checks)].join('\n\n');
    const status = success ? 'verified' : 'failed';
    return changed(
      before,
      `checks.${success ? 'passed' : 'failed'}`,
      { status, failure, receipt: receipt ?? undefined },
      Date.now(),
      message,
    );
  });
  return { session, success, checks };
}

/** Records the task with its receipt, which must still be current. The final review is left to be done. */
export async function recordSession({ workspace, store }: SessionSite) {
  const session = await store.update(async (before) => {
    if (before.status === 'recorded') return before;
    requireStatus(before, 'record', ['verified']);
    const { assessment } = await boundWork(workspace, before);
    const isDone = assessment.tasks.some(({ id, status }) => id === before.task_id && status === 'done');
    if (!isDone && assessment.evidence.status !== 'current')
      throw precondition(
        `the evidence is ${assessment.evidence.status} (${assessment.evidence.reason}); run \`foundry session verify\` again`,
      );
    await finishTask(workspace, { via: 'cli', session: before.id }, before.task_id);
    return changed(before, 'task.recorded', { status: 'recorded' }, Date.now(), before.receipt);
  });
  return { session };
}
