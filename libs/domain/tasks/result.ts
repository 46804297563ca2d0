import type { Delivery } from '../deliveries/record';
import { shortCommit } from '../text';
import { explainVerdict, type Verdict, verdictOf } from './verdict';

export type LandBlock =
  | 'trunk_moved_conflict'
  | 'trunk_moved_gates_failed'
  | 'trunk_moved_repeatedly'
  | 'checkout_not_ready'
  | 'git_failed'
  | 'git_hook_timed_out';

export type Landing =
  | { landed: true; commit: string; receipt: string; note?: string }
  | { landed: false; blocked: LandBlock; detail: string };

export const blocked = (reason: LandBlock, detail: string): Landing => ({
  landed: false,
  blocked: reason,
  detail,
});

/** A commit that went to a branch for merging, and how to say so. */
export interface Handover {
  delivery: Delivery;
  reason: string;
}

/** Where a task's work was left, apart from trunk. */
export interface Remains {
  task_branch?: string;
  bundle?: string;
  base_commit?: string;
  worktree?: string;
  worktree_removed?: boolean;
}

/** The payload of `task_run_completed`. */
export type TaskResult = Verdict &
  Remains & {
    project: string;
    success: boolean;
    landed: boolean;
    summary: string;
    preservation_ref?: string;
    receipt?: string;
    land_blocked?: LandBlock;
    trunk_arrivals?: string[];
    failure_kind?: string;
    delivery?: Delivery;
    dry_run?: true;
  };

interface Ending {
  project: string;
  review: Verdict & Pick<TaskResult, 'failure_kind' | 'trunk_arrivals'>;
  landing?: Landing;
  handover?: Handover;
  remains?: Remains;
}

export function taskResult({ project, review, landing, handover, remains }: Ending): TaskResult {
  const common = {
    project,
    ...verdictOf(review),
    ...remains,
    failure_kind: review.failure_kind,
    trunk_arrivals: review.trunk_arrivals,
  };
  if (landing?.landed && handover) {
    const { delivery, reason: summary } = handover;
    const preservation_ref = remains?.task_branch;
    return {
      ...common,
      success: false,
      landed: false,
      summary,
      delivery,
      preservation_ref,
      receipt: landing.receipt,
    };
  }
  if (landing?.landed) {
    const gaps = review.verdict === 'remainder' ? explainVerdict(review) : undefined;
    return {
      ...common,
      success: review.verdict === 'complete',
      landed: true,
      summary: [`landed as ${shortCommit(landing.commit)}`, gaps, landing.note].filter(Boolean).join('; '),
      preservation_ref: landing.commit,
      receipt: landing.receipt,
    };
  }
  return {
    ...common,
    success: false,
    landed: false,
    summary: landing ? `could not land (${landing.blocked}): ${landing.detail}` : explainVerdict(review),
    preservation_ref: remains?.task_branch,
    land_blocked: landing?.blocked,
  };
}

/** Maintenance may find that there is nothing to do. */
export function excusingIdleness(result: TaskResult, purpose: string | undefined): TaskResult {
  if (purpose !== 'maintain' || result.failure_kind !== 'no_changes') return result;
  const { project, worktree, worktree_removed } = result;
  return {
    project,
    worktree,
    worktree_removed,
    verdict: 'complete',
    success: true,
    landed: false,
    summary: 'nothing needed updating',
  };
}

export function dryRunResult(project: string): TaskResult {
  const summary = 'dry run: no agent ran and nothing changed';
  return { project, verdict: 'complete', success: true, landed: false, dry_run: true, summary };
}
