import { existsSync } from 'node:fs';
import type { KnownEvent } from '#domain/events/catalogue';
import type { Judgement } from '#domain/tasks/judgement';
import { parseTaskRequest } from '#domain/tasks/request';
import {
  dryRunResult,
  excusingIdleness,
  type Handover,
  type Landing,
  type Remains,
  type TaskResult,
  taskResult,
} from '#domain/tasks/result';
import { mayLand } from '#domain/tasks/verdict';
import { GitError } from '#host/git/git';

import { handOver, keepDelivered } from '../deliveries/deliver-task';
import type { Block, BlockScope } from '../engine/block';
import { interruptsRun } from '../engine/engine';
import type { Run } from '../engine/run';
import { verdictOnError } from './endings';
import { clearAway, preserve } from './keep-work';
import { finishJournalledMove, landTask } from './land-task';
import { worktreePlace } from './workplace';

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
    const pushed = pushedCommit(run, ending.landing);
    const handover = pushed && (await scope.step('handover', () => handOver(scope, ending.review, pushed)));
    const over = !pushed && (ending.landing?.landed || run.stopRequest?.discard);
    const kept = over
      ? {}
      : await scope.step('preserve', () => (pushed ? keepDelivered(run, pushed) : preserve(run)));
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

function whereabouts({ task_branch, worktree, worktree_removed }: Remains): string {
  const places = [task_branch && `on ${task_branch}`, worktree_removed === false && `in ${worktree}`].filter(
    Boolean,
  );
  return places.length > 0
    ? `not landed; the work is kept ${places.join(' and ')}`
    : 'not landed; there is no work to keep';
}
