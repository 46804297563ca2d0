import { totalSpend } from '../agents/cost';
import { payloadsOf, type WorkflowEnding } from '../events/catalogue';
import type { FoundryEvent } from '../events/event';
import type { TaskResult } from '../tasks/result';
import type { Settlement } from './lifecycle';
import type { Defect } from './work-item';

const ENDINGS = [
  'validation_completed',
  'work_reconcile_completed',
  'campaign_advance_completed',
  'project_iteration_completed',
  'project_run_completed',
  'maintenance_summary_written',
  'commit_digest_completed',
  'ops_digest_completed',
  'supply_chain_scan_completed',
  'issue_intake_completed',
] as const;

/** How an item settles, given every event of its finished run. */
export function settlementOf(events: readonly FoundryEvent[]): Settlement {
  const task = payloadsOf(events, 'task_run_completed').at(-1);
  const spend = totalSpend(payloadsOf(events, 'agent_session_ended'));
  if (task) return { ...taskSettlement(task), spend, defect: defectOf(task, events) };
  const ending: (WorkflowEnding & { receipt?: string }) | undefined = ENDINGS.flatMap(
    (type): WorkflowEnding[] => payloadsOf(events, type),
  ).at(-1);
  if (!ending) return { state: 'failed', reason: 'the workflow ended without a result' };
  return {
    state: ending.stopped ? 'cancelled' : ending.success ? 'landed' : 'failed',
    reason: ending.summary,
    disposition:
      ending.receipt || ending.changes
        ? { receipt: ending.receipt, landed_commit: ending.changes }
        : undefined,
    spend,
  };
}

function defectOf(result: TaskResult, events: readonly FoundryEvent[]): Defect | undefined {
  if (result.verdict !== 'defect') return undefined;
  const receipt = payloadsOf(events, 'gate_verification_completed').at(-1)?.receipt;
  const tree = receipt?.tree ?? payloadsOf(events, 'execution_completed').at(-1)?.work?.tree;
  return { diagnosis: result.diagnosis, receipt: receipt?.id, tree };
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
      receipt: result.receipt,
      land_blocked: result.land_blocked,
      failure_kind: result.failure_kind,
      gaps: result.verdict === 'remainder' ? result.gaps : undefined,
      options: result.verdict === 'blocked_on_decision' ? result.options : undefined,
      trunk_arrivals: result.trunk_arrivals,
      ignored_files: result.ignored_files,
      unchecked_commits: result.unchecked_commits,
      delivery: result.delivery,
    },
  };
}

function stateAfter(result: TaskResult): Settlement['state'] {
  if (result.landed || result.success) return 'landed';
  if (result.delivery) return 'preserved';
  if (result.failure_kind === 'cancelled') return 'cancelled';
  const hasWork = result.preservation_ref !== undefined || result.worktree_removed === false;
  if (result.failure_kind === 'no_changes') return 'failed';
  if (result.failure_kind === 'stopped' || result.failure_kind === 'budget_spent')
    return hasWork ? 'preserved' : 'cancelled';
  switch (result.verdict) {
    case 'blocked_on_decision':
      return 'needs_decision';
    case 'runner_error':
      return 'failed';
    default:
      return hasWork ? 'preserved' : 'failed';
  }
}
