import type { WorkflowEnding } from '../events/catalogue';
import type { GateVerification, TurnResult } from '../tasks/events';
import type { TaskResult } from '../tasks/result';
import type { Settlement } from './lifecycle';
import type { Defect } from './work-item';

/** How a workflow ends if it has taken work towards trunk. */
export interface TaskEnding extends Pick<Settlement, 'defect' | 'retry' | 'said'> {
  result: TaskResult;
}

/** How an item settles, given what its workflow returned. */
export function settlementOf(ending: TaskEnding | (WorkflowEnding & { receipt?: string })): Settlement {
  if ('result' in ending) {
    const { result, defect, retry, said } = ending;
    return { ...taskSettlement(result), defect, retry, said };
  }
  const { receipt, changes } = ending;
  return {
    state: ending.stopped ? 'cancelled' : ending.success ? 'landed' : 'failed',
    reason: ending.summary,
    disposition: receipt || changes ? { receipt, landed_commit: changes } : undefined,
  };
}

export function defectOf(
  result: TaskResult,
  checks?: GateVerification,
  turn?: TurnResult,
): Defect | undefined {
  if (result.verdict !== 'defect') return undefined;
  return {
    diagnosis: result.diagnosis,
    receipt: checks?.receipt?.id,
    tree: checks?.receipt?.tree ?? turn?.work?.tree,
  };
}

function taskSettlement(result: TaskResult): Settlement {
  return {
    state: stateAfter(result),
    reason: result.summary,
    disposition: {
      verdict: result.verdict,
      landed_commit: result.landed ? result.preservation_ref : undefined,
      preservation_ref: result.landed ? undefined : result.preservation_ref,
      worktree: result.worktree,
      worktree_removed: result.worktree_removed,
      task_branch: result.task_branch,
      bundle: result.bundle,
      base_commit: result.base_commit,
      revision: result.revision,
      receipt: result.receipt,
      land_blocked: result.land_blocked,
      failure_kind: result.failure_kind,
      gaps: result.verdict === 'remainder' ? result.gaps : undefined,
      options: result.verdict === 'blocked_on_decision' ? result.options : undefined,
      trunk_arrivals: result.trunk_arrivals,
      ignored_files: result.ignored_files,
      unchecked_commits: result.unchecked_commits,
      sandbox_refusal: result.sandbox_refusal,
      weakened_tests: result.weakened_tests,
      delivery: result.delivery,
    },
  };
}

function stateAfter(result: TaskResult): Settlement['state'] {
  if (result.landed || result.success) return 'landed';
  if (result.delivery) return 'preserved';
  if (result.land_blocked === 'awaiting_approval') return 'needs_decision';
  if (result.failure_kind === 'cancelled') return 'cancelled';
  const hasWork = result.preservation_ref !== undefined || result.worktree_removed === false;
  if (result.failure_kind === 'no_changes') return 'failed';
  switch (result.verdict) {
    case 'blocked_on_decision':
      return 'needs_decision';
    case 'runner_error':
      if (result.failure_kind !== 'stopped' && result.failure_kind !== 'budget_spent') return 'failed';
      return hasWork ? 'preserved' : 'cancelled';
    default:
      return hasWork ? 'preserved' : 'failed';
  }
}
