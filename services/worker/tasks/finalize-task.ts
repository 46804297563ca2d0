import type { KnownEvent } from '#domain/events/catalogue';
import type { Judgement } from '#domain/tasks/judgement';
import { parseTaskRequest } from '#domain/tasks/request';
import {
  blocked,
  dryRunResult,
  excusingIdleness,
  type Handover,
  type Landing,
  type Notices,
  type Remains,
  type TaskResult,
  taskResult,
  withNotices,
} from '#domain/tasks/result';
import { mayLand } from '#domain/tasks/verdict';
import { GitError } from '#host/git/git';
import { uncheckedCommits } from '#host/git/trunk';
import { handOver } from '../deliveries/deliver-task';
import type { Block, BlockScope } from '../engine/block';
import { interruptsRun } from '../engine/engine';
import type { Run } from '../engine/run';
import { HookTimedOut } from './before-push';
import { verdictOnError } from './endings';
import { ignoredFiles } from './inspect-turn';
import { clearAway, keepDelivered, keepStrays, preserve } from './keep-work';
import { finishJournalledMove, landTask } from './land-task';
import { taskWorkspace, trunkOfRun } from './run-workspace';

const completed = (payload: TaskResult): KnownEvent[] => [{ event_type: 'task_run_completed', payload }];

/** Lands what may land, preserves everything else, and only then clears the workspace away. */
export const finalizeTask: Block = {
  name: 'Finalize Task',
  kind: 'mutator',
  consumes: ['task_reviewed'],
  simulate: ({ run }) => completed(dryRunResult(run.root.project)),

  async execute(scope) {
    const { run } = scope;
    // A block that ended in an error may have left its process running.
    await scope.step('quiet', () => run.endProcesses());
    const ending = await scope.step('landing', () => tryToLand(scope));
    const pushed = pushedCommit(run, ending.landing);
    const handover = pushed && (await scope.step('handover', () => handOver(scope, ending.review, pushed)));
    const kept = await scope.step('preserve', () => keep(run, ending.landing));
    const notices = await scope.step('notices', () => noticesOf(run));
    const remains = await scope.step('clear', () => clearAway(run, kept));
    const { purpose, graph_refresh } = parseTaskRequest(run.root.payload);
    const result = excusingIdleness(
      taskResult({ project: run.root.project, ...ending, handover: handover || undefined, remains }),
      graph_refresh ? 'maintain' : purpose,
    );
    const success = result.landed || result.success || result.delivery !== undefined;
    return {
      success,
      summary: success ? result.summary : whereabouts(remains),
      audit_artifacts: remains.bundle ? [remains.bundle] : [],
      events: completed(withNotices(result, notices)),
    };
  },

  async afterError(scope, error) {
    const { run } = scope;
    const landing = await finishJournalledMove(scope);
    const review = landing ? reviewOf(run) : verdictOnError(run, error);
    const workspace = taskWorkspace(run);
    const remains = {
      ...scope.recorded<Remains>('preserve'),
      worktree: workspace.folder,
      worktree_removed: !(await workspace.exists()),
    };
    const pushed = pushedCommit(run, landing);
    const handover = pushed
      ? (scope.recorded<Handover>('handover') ?? (await handOver(scope, review, pushed)))
      : undefined;
    return completed(taskResult({ project: run.root.project, review, landing, handover, remains }));
  },
};

/** The commit, if it went to a branch that someone else is to merge. */
const pushedCommit = (run: Run, landing: Landing | undefined) =>
  landing?.landed && run.latest('gate_resolution_completed').trunk.remote_only ? landing.commit : undefined;

async function keep(run: Run, landing: Landing | undefined): Promise<Remains> {
  const pushed = pushedCommit(run, landing);
  if (pushed) return keepDelivered(run, pushed);
  if (landing?.landed) return keepStrays(run);
  return run.stopRequest?.discard ? {} : preserve(run);
}

async function noticesOf(run: Run): Promise<Notices> {
  const { local_commit, trunk_commit = '' } = run.find('task_run_started') ?? {};
  const project = run.context.registry.list().find(({ name }) => name === run.root.project);
  const trunk = project && { ...trunkOfRun(run), branch: project.branch };
  return {
    ignored_files: await ignoredFiles(run),
    unchecked_commits:
      trunk && local_commit ? await uncheckedCommits(trunk, [local_commit, trunk_commit]) : [],
  };
}

function reviewOf(run: Run): Judgement {
  const {
    objective: _objective,
    gate_results: _results,
    review: _answer,
    ...review
  } = run.latest('task_reviewed');
  return review;
}

async function tryToLand(scope: BlockScope): Promise<{ review: Judgement; landing?: Landing }> {
  const review = reviewOf(scope.run);
  const { work, receipt } = scope.run.find('gate_verification_completed') ?? {};
  if (!mayLand(review) || !work || !receipt) return { review };
  try {
    return { review, landing: await landTask(scope, review, work, receipt) };
  } catch (error) {
    if (interruptsRun(error)) throw error;
    if (error instanceof GitError)
      return {
        review,
        landing: blocked(error instanceof HookTimedOut ? 'git_hook_timed_out' : 'git_failed', error.message),
      };
    return { review: verdictOnError(scope.run, error) };
  }
}

function whereabouts({ task_branch, bundle, worktree, worktree_removed }: Remains): string {
  const places = [
    task_branch ? `on ${task_branch}` : bundle && `in ${bundle}`,
    worktree_removed === false && `in ${worktree}`,
  ].filter(Boolean);
  return places.length > 0
    ? `not landed; the work is kept ${places.join(' and ')}`
    : 'not landed; there is no work to keep';
}
