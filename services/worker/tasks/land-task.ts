import { messageOf } from '#domain/errors';
import { failedRequired } from '#domain/gates/gate';
import { buildsOnTrunk } from '#domain/pacing/trunk-hold';
import { isNetworkFailure } from '#domain/processes/awake-time';
import type { Receipt } from '#domain/receipts/receipt';
import { describeRefusal, refusalsBehind } from '#domain/sandbox/refusals';
import { type Blocked, blocked, type Landing } from '#domain/tasks/result';
import type { Judgement } from '#domain/tasks/verdict';
import type { TaskWork } from '#domain/tasks/work';
import { GitError } from '#host/git/git';
import { SignerRefused } from '#host/git/signed-commit';
import { remoteAnswers } from '#host/git/trunk';
import { stopIfIssueClosed } from '#operations/deliveries/issues';
import { interruptsRun } from '#operations/engine/interruptions';
import type { Step } from '#operations/engine/step';
import { passQueue } from '../merge-queue/pass-queue';
import { QueueEntry } from '../merge-queue/queue-entry';
import { HookTimedOut } from './before-push';
import { verdictOnError } from './failures';
import { underSettingsOf } from './newer-checks';
import { holdIfStillRed, isRedWithoutIt } from './red-trunk';
import { ReviewedChange } from './reviewed-change';
import type { Task } from './task';

/** If it has no landing, its verdict says why. */
export interface Attempt {
  review: Judgement;
  landing?: Landing;
}

/** Lands reviewed work, or says what is in its way. */
export async function landTask(
  task: Task,
  step: Step,
  review: Judgement,
  { work, receipt }: { work: TaskWork; receipt: Receipt },
): Promise<Attempt> {
  const { run, trunk } = task;
  const change = new ReviewedChange(task, step, review, work, receipt);
  const paths = () =>
    step.once('paths', async () => (await task.mirror()).git.changedPaths(work.base, work.commit));
  const entry = trunk.remote_only ? undefined : new QueueEntry(run, await paths());
  const attempt = await step.once('attempt', async (): Promise<Attempt> => {
    // The scheduler looks only now and then. Where GitHub cannot say, the work goes on.
    await stopIfIssueClosed(run.context, run.item).catch(() => undefined);
    try {
      return {
        review,
        landing: (await change.finishEarlierMove()) ?? (await passQueue(step, change, entry)),
      };
    } catch (error) {
      if (interruptsRun(error)) throw error;
      return error instanceof GitError
        ? { review, landing: blockedBy(error) }
        : { review: verdictOnError(run, error) };
    }
  });
  const { landing } = attempt;
  await step.once('left', () => entry?.leave(landing, task.mayComeBack));
  return landing && !landing.landed ? { review, landing: await withCause(task, step, landing) } : attempt;
}

function blockedBy(error: GitError): Blocked {
  const landing = blocked(
    error instanceof HookTimedOut ? 'git_hook_timed_out' : 'git_failed',
    messageOf(error),
  );
  return error instanceof SignerRefused ? { ...landing, obstacle: 'signer' } : landing;
}

/** Finds out whether the fault is the remote's or trunk's, and so none of the work's. */
async function withCause(task: Task, step: Step, landing: Blocked): Promise<Blocked> {
  const { setback, obstacle, detail } = landing;
  if (!setback) {
    const isRemote =
      !obstacle && task.trunk.push && (isNetworkFailure(detail) || !(await remoteAnswers(task.trunk)));
    return isRemote ? { ...landing, obstacle: 'remote' } : landing;
  }
  const { tip, results } = setback;
  const refused = refusalsBehind(failedRequired(results), task.lastChecks?.results ?? []);
  if (refused)
    return {
      ...landing,
      detail: `${detail}; ${describeRefusal(task.run.root.project, refused)}`,
      setback: undefined,
      obstacle: 'sandbox',
    };
  if (!buildsOnTrunk(task.run.item)) return landing;
  const isTrunks = await underSettingsOf(task, step, 'trunk', tip, async () => {
    const isRed = await isRedWithoutIt(task, step, 'trunk', tip, results);
    if (isRed) await holdIfStillRed(task, step, tip, results);
    return isRed;
  });
  if (!isTrunks) return landing;
  return {
    ...landing,
    detail: `${detail}; trunk is red without it`,
    setback: undefined,
    obstacle: 'red_trunk',
  };
}
