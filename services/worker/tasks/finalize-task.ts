import { JOURNAL_LOST } from '#domain/tasks/judgement';
import {
  blocked,
  dryRunResult,
  excusingIdleness,
  type Handover,
  type Landing,
  type Notices,
  type Remains,
  taskResult,
  whereabouts,
  withNotices,
} from '#domain/tasks/result';
import type { Judgement } from '#domain/tasks/verdict';
import { mayLand } from '#domain/tasks/verdict';
import { defectOf, type TaskEnding } from '#domain/work-items/settlement';
import { GitError } from '#host/git/git';
import { uncheckedCommits } from '#host/git/trunk';
import { interruptsRun } from '#operations/engine/interruptions';
import type { Step, StepResult } from '#operations/engine/step';
import { handOver } from '../deliveries/deliver-task';
import { HookTimedOut } from './before-push';
import { completed, verdictOnError } from './failures';
import { ignoredFiles } from './inspect-turn';
import { clearAway, keepDelivered, keepStrays, preserve } from './keep-work';
import { finishJournalledMove, landTask } from './land-task';
import type { Task } from './task';

/** Lands what may land, preserves everything else, and only then clears the workspace away. */
export async function finalizeTask(task: Task, verdict: Judgement): Promise<TaskEnding> {
  const { run } = task;
  const dryRun = () => completed(dryRunResult(run.root.project));
  const { result } = await run
    .step({ name: 'Finalize Task', dryRun }, (step) => finalize(task, step, verdict))
    .catch(run.recover((error, step) => salvage(task, step, verdict, error)));
  return { result, defect: defectOf(result, task.lastChecks, task.turns.at(-1)) };
}

async function finalize(task: Task, step: Step, verdict: Judgement): Promise<StepResult<TaskEnding>> {
  const { run } = task;
  // A step that ended in an error may have left its process running.
  await step.once('quiet', () => run.endProcesses());
  const ending = await step.once('landing', () => tryToLand(task, step, verdict));
  const pushed = pushedCommit(task, ending.landing);
  const handover = pushed
    ? await step.once('handover', () => handOver(task, ending.review, pushed))
    : undefined;
  const kept = await step.once('preserve', () => keep(task, verdict, ending.landing));
  const notices = await step.once('notices', () => noticesOf(task));
  const remains = await step.once('clear', () => clearAway(task, kept));
  const result = excusingIdleness(
    taskResult({ project: run.root.project, ...ending, handover, remains }),
    task.terms.mayChangeNothing ?? task.request.purpose === 'maintain',
  );
  const success = result.landed || result.success || result.delivery !== undefined;
  return {
    ...completed(withNotices(result, notices)),
    success,
    summary: success ? result.summary : whereabouts(remains),
    audit_artifacts: remains.bundle ? [remains.bundle] : [],
  };
}

/** After an error, says truly how far the step got. The workspace stays if it has not been cleared away yet. */
async function salvage(
  task: Task,
  step: Step,
  verdict: Judgement,
  error: unknown,
): Promise<StepResult<TaskEnding>> {
  const { run, workspace } = task;
  const landing = await finishJournalledMove(task, step);
  const review = landing ? verdict : verdictOnError(run, error);
  const remains = {
    ...step.recorded<Remains>('preserve'),
    worktree: workspace.folder,
    worktree_removed: !(await workspace.exists()),
  };
  const pushed = pushedCommit(task, landing);
  const handover = pushed
    ? (step.recorded<Handover>('handover') ?? (await handOver(task, review, pushed)))
    : undefined;
  return completed(taskResult({ project: run.root.project, review, landing, handover, remains }));
}

async function tryToLand(
  task: Task,
  step: Step,
  review: Judgement,
): Promise<{ review: Judgement; landing?: Landing }> {
  const { work, receipt } = task.lastChecks ?? {};
  if (!mayLand(review) || !work || !receipt) return { review };
  try {
    return { review, landing: await landTask(task, step, review, { work, receipt }) };
  } catch (error) {
    if (interruptsRun(error)) throw error;
    if (!(error instanceof GitError)) return { review: verdictOnError(task.run, error) };
    const reason = error instanceof HookTimedOut ? 'git_hook_timed_out' : 'git_failed';
    return { review, landing: blocked(reason, error.message) };
  }
}

/** The commit, if it went to a branch that someone else is to merge. */
const pushedCommit = ({ settings }: Task, landing: Landing | undefined) =>
  landing?.landed && settings.trunk.remote_only ? landing.commit : undefined;

async function keep(task: Task, verdict: Judgement, landing: Landing | undefined): Promise<Remains> {
  const pushed = pushedCommit(task, landing);
  if (pushed) return keepDelivered(task, pushed);
  if (landing?.landed) return keepStrays(task);
  const mayHaveWork = task.started !== undefined || verdict.failure_kind === JOURNAL_LOST;
  return mayHaveWork && !task.run.stopRequest?.discard ? preserve(task) : {};
}

async function noticesOf(task: Task): Promise<Notices> {
  const { local_commit, trunk_commit = '' } = task.started ?? {};
  const project = task.run.context.registry.list().find(({ name }) => name === task.run.root.project);
  const trunk = project && { ...task.trunk, branch: project.branch };
  return {
    ignored_files: await ignoredFiles(task),
    unchecked_commits:
      trunk && local_commit ? await uncheckedCommits(trunk, [local_commit, trunk_commit]) : [],
  };
}
