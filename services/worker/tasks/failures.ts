import { messageOf } from '#domain/errors';
import { judgeSpentBudget, runnerError } from '#domain/tasks/judgement';
import { type TaskResult, taskResult } from '#domain/tasks/result';
import type { Judgement } from '#domain/tasks/verdict';
import type { TaskEnding } from '#domain/work-items/settlement';
import { Stopped } from '#host/processes/supervision';
import { BudgetSpent } from '#operations/engine/meter';
import type { Recovery } from '#operations/engine/run';
import { announce, type StepResult } from '#operations/engine/step';
import { type ItemRun, KillsItsWorker } from '../engine/item-run';
import { FIND_AGENT } from './open-task';
import type { Task } from './task';

/** A failure that a step can name the kind of. Its `output` goes into the trace. */
export class TaskFailure extends Error {
  constructor(
    readonly kind: string,
    detail: string,
    readonly output?: string,
  ) {
    super(detail);
  }
}

export const stoppedVerdict = ({ stopRequest }: ItemRun): Judgement =>
  runnerError(stopRequest?.cancel ? 'cancelled' : 'stopped', stopRequest?.reason ?? 'stopped');

export function verdictOnError(run: ItemRun, error: unknown): Judgement {
  if (error instanceof Stopped) return stoppedVerdict(run);
  if (error instanceof BudgetSpent) return judgeSpentBudget(error.spent, run.item.id);
  if (error instanceof KillsItsWorker) return runnerError('worker_crashes', error.message);
  return runnerError(error instanceof TaskFailure ? error.kind : 'runner_failed', messageOf(error));
}

/** Clients learn of every verdict in this event, whichever step reached it. */
export function reviewed(
  task: Task,
  verdict: Judgement,
  review = '',
): Required<Pick<StepResult<Judgement>, 'value' | 'events'>> {
  const gate_results = task.lastChecks?.results ?? [];
  const { mendable: _, remarks: _remarks, ...told } = verdict;
  const payload = { objective: task.run.item.objective, review, gate_results, ...told };
  return { ...announce('task_reviewed', payload), value: verdict };
}

export const completed = (result: TaskResult): StepResult<TaskEnding> => ({
  ...announce('task_run_completed', result),
  value: { result },
});

export const judgeFailure =
  (task: Task): Recovery<Judgement> =>
  (error) =>
    reviewed(task, verdictOnError(task.run, error));

export const endBeforeWork =
  ({ root }: ItemRun): Recovery<TaskEnding> =>
  (error, step) => {
    const kind = step.history.name === FIND_AGENT ? 'agent_missing' : 'gates_unresolved';
    return completed(taskResult({ project: root.project, review: runnerError(kind, messageOf(error)) }));
  };
