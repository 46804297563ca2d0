import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '#domain/errors';
import type { KnownEvent } from '#domain/events/catalogue';
import { slug } from '#domain/ids';
import { snapshotMessage } from '#domain/tasks/commit-message';
import type { Judgement } from '#domain/tasks/judgement';
import { parseTaskRequest } from '#domain/tasks/request';
import {
  dryRunResult,
  excusingIdleness,
  type Landing,
  type Remains,
  type TaskResult,
  taskResult,
} from '#domain/tasks/result';
import { mayLand } from '#domain/tasks/verdict';
import type { TaskWork } from '#domain/tasks/work';
import { GitError } from '#host/git/git';
import { withStrayCommits } from '#host/git/snapshot';

import type { Block, BlockScope } from '../engine/block';
import { interruptsRun } from '../engine/engine';
import type { Run } from '../engine/run';
import { verdictOnError } from './endings';
import { finishJournalledMove, landTask } from './land-task';
import { repositoryOf, snapshotWork, taskWorktree, worktreePlace } from './workplace';

const completed = (payload: TaskResult): KnownEvent[] => [{ event_type: 'task_run_completed', payload }];

/** Lands what may land, preserves everything else, and only then clears the worktree away. */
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
    const kept =
      ending.landing?.landed || run.stopRequest?.discard
        ? {}
        : await scope.step('preserve', () => preserve(run));
    const remains = await scope.step('clear', () => clearAway(run, kept));
    const result = excusingIdleness(
      taskResult({ project: run.root.project, ...ending, remains }),
      parseTaskRequest(run.root.payload).purpose,
    );
    return {
      success: result.landed || result.success,
      summary: result.landed || result.success ? result.summary : whereabouts(remains),
      audit_artifacts: remains.bundle ? [remains.bundle] : [],
      events: completed(result),
    };
  },

  async afterError(scope, error) {
    const { run } = scope;
    const landing = await finishJournalledMove(scope);
    const review = landing ? reviewOf(run) : verdictOnError(run, error);
    const { path } = worktreePlace(run);
    const remains = {
      ...scope.recorded<Remains>('preserve'),
      worktree: path,
      worktree_removed: !existsSync(path),
    };
    return completed(taskResult({ project: run.root.project, review, landing, remains }));
  },
};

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
      return { review, landing: { landed: false, blocked: 'git_failed', detail: error.message } };
    return { review: verdictOnError(scope.run, error) };
  }
}

/** Puts the work on the task's branch and in a bundle. `worktree_removed: false` means that it must stay. */
async function preserve(run: Run): Promise<Remains> {
  if (!run.find('task_run_started')) return {};
  const { branch } = worktreePlace(run);
  const repository = repositoryOf(run);
  const remains: Remains = {};
  try {
    const work = lastSnapshot(run) ?? (await snapshotWork(run));
    if (work.unholdable.length > 0) remains.worktree_removed = false;
    const commit = await withStrayCommits(taskWorktree(run), work, snapshotMessage(run.item.objective));
    if (commit === work.base) return remains;
    await repository.setBranch(branch, commit);
    remains.task_branch = branch;
    remains.base_commit = work.base;
    const bundle = join(run.context.home.preserved, slug(run.root.project), `${run.item.id}.bundle`);
    await repository.writeBundle(bundle, branch, work.base);
    return { ...remains, bundle };
  } catch (error) {
    if (interruptsRun(error)) throw error;
    run.context.logger.warn({ item: run.item.id }, `its worktree is kept: ${messageOf(error)}`);
    return { ...remains, worktree_removed: false };
  }
}

/** The snapshot of the agent's last turn, or nothing if that turn broke off before one was taken. */
function lastSnapshot(run: Run): TaskWork | undefined {
  const turns = ['task_run_started', 'retry_requested', 'execution_completed', 'gate_verification_completed'];
  const last = run.journal.history.events.findLast(({ event_type }) =>
    turns.includes(event_type),
  )?.event_type;
  return last === 'execution_completed' || last === 'gate_verification_completed'
    ? run.latest(last).work
    : undefined;
}

async function clearAway(run: Run, kept: Remains): Promise<Remains> {
  const { path, branch } = worktreePlace(run);
  const repository = repositoryOf(run);
  if (kept.worktree_removed !== false) {
    try {
      await repository.removeWorktree(path);
      if (kept.task_branch === undefined) await repository.deleteBranch(branch);
    } catch (error) {
      if (interruptsRun(error)) throw error;
      // The task's outcome stands whether or not its folder could be removed.
      run.context.logger.warn(
        { item: run.item.id },
        `could not clear its worktree away: ${messageOf(error)}`,
      );
    }
  }
  return { ...kept, worktree: path, worktree_removed: !existsSync(path) };
}

function whereabouts({ task_branch, worktree, worktree_removed }: Remains): string {
  const places = [task_branch && `on ${task_branch}`, worktree_removed === false && `in ${worktree}`].filter(
    Boolean,
  );
  return places.length > 0
    ? `not landed; the work is kept ${places.join(' and ')}`
    : 'not landed; there is no work to keep';
}
