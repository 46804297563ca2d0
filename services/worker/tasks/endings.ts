import { messageOf } from '#domain/errors';
import type { KnownEvent } from '#domain/events/catalogue';
import { type Judgement, runnerError } from '#domain/tasks/judgement';
import { taskResult } from '#domain/tasks/result';
import { Stopped } from '#host/processes/supervision';

import { BudgetSpent } from '../agents/agent-turn';
import type { BlockScope } from '../engine/block';
import { KillsItsWorker, type Run } from '../engine/run';

export const stoppedVerdict = ({ stopRequest }: Run): Judgement =>
  runnerError(stopRequest?.cancel ? 'cancelled' : 'stopped', stopRequest?.reason ?? 'stopped');

export function verdictOnError(run: Run, error: unknown): Judgement {
  if (error instanceof Stopped) return stoppedVerdict(run);
  if (error instanceof KillsItsWorker) return runnerError('worker_crashes', error.message);
  return runnerError(error instanceof BudgetSpent ? 'budget_spent' : 'runner_failed', messageOf(error));
}

/** Every task that has a workspace ends through this event, so that Finalize always preserves its work. */
export function reviewed(run: Run, verdict: Judgement, review = ''): KnownEvent {
  const gate_results = run.find('gate_verification_completed')?.results ?? [];
  return {
    event_type: 'task_reviewed',
    payload: { objective: run.item.objective, review, gate_results, ...verdict },
  };
}

export const endedByError = ({ run }: BlockScope, error: unknown): KnownEvent[] => [
  reviewed(run, verdictOnError(run, error)),
];

export function endedBeforeWork({ run }: BlockScope, failureKind: string, error: unknown): KnownEvent[] {
  const payload = taskResult({
    project: run.root.project,
    review: runnerError(failureKind, messageOf(error)),
  });
  return [{ event_type: 'task_run_completed', payload }];
}
