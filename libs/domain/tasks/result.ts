import type { Delivery } from '../deliveries/record';
import { failedRequired, type GateResult } from '../gates/gate';
import { listSome, plural, shortCommit } from '../text';
import { SETUP } from './judgement';
import type { AttemptedMove, Obstacle } from './obstacle';
import { explainVerdict, type Judgement, mayLand, type Verdict, verdictOf } from './verdict';

const MOST_LISTED_COMMITS = 100;

export type LandBlock =
  | 'trunk_moved_conflict'
  | 'trunk_moved_gates_failed'
  | 'trunk_moved_repeatedly'
  | 'checkout_not_ready'
  | 'git_failed'
  | 'git_hook_timed_out'
  | 'awaiting_approval';

/** Reviewed work that does not go together with the trunk that it was to land on. */
export interface Setback {
  tip: string;
  /** If there are none, it has failed there. */
  conflicts: string[];
  results: GateResult[];
}

export interface Blocked {
  landed: false;
  blocked: LandBlock;
  detail: string;
  /** An agent could mend this. */
  setback?: Setback;
  /** This may go by itself. */
  obstacle?: Obstacle;
  move?: AttemptedMove;
}

export type Landing = { landed: true; commit: string; receipt: string; note?: string } | Blocked;

const OBSTACLES: Partial<Record<LandBlock, Obstacle>> = {
  trunk_moved_repeatedly: 'busy_trunk',
  checkout_not_ready: 'checkout',
};

export const blocked = (reason: LandBlock, detail: string): Blocked => ({
  landed: false,
  blocked: reason,
  detail,
  obstacle: OBSTACLES[reason],
});

export function setBack(branch: string, setback: Setback): Blocked {
  const { conflicts, results } = setback;
  const failed = failedRequired(results);
  const what =
    failed[0]?.name === SETUP
      ? `then ${failed[0].command}`
      : `the rebased work fails ${listSome(failed.map(({ name }) => name))}`;
  const landing =
    conflicts.length > 0
      ? blocked('trunk_moved_conflict', `${branch} moved, and now conflicts in ${listSome(conflicts)}`)
      : blocked('trunk_moved_gates_failed', `${branch} moved, and ${what}`);
  return { ...landing, setback };
}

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
  /** The tree of the work. */
  revision?: string;
  worktree?: string;
  worktree_removed?: boolean;
}

/** What the owner should know of a run, however it ended. */
export interface Notices {
  /** Files that the agent wrote and git ignores, which were not kept. */
  ignored_files?: string[];
  /** Commits that the owner's trunk gained during the run, from anyone but Foundry. */
  unchecked_commits?: string[];
  /** What a flow's files say that has had no effect. */
  config_warnings?: string[];
  /** What its sandbox refused, and the command that would allow it. */
  sandbox_refusal?: string;
  /** The tests and settings that it passes its checks only for having changed. */
  weakened_tests?: string[];
}

/** The payload of `task_run_completed`. */
export type TaskResult = Verdict &
  Remains &
  Notices & {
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
    summary: landing ? describeBlock(landing) : explainVerdict(review),
    preservation_ref: remains?.task_branch ?? (remains?.bundle && `bundle:${remains.bundle}`),
    land_blocked: landing?.blocked,
  };
}

const describeBlock = ({ blocked: reason, detail }: Blocked) =>
  reason === 'awaiting_approval' ? `awaiting approval: ${detail}` : `could not land (${reason}): ${detail}`;

/** An agent without a sandbox can commit in the owner's checkout, and nothing tells its commits from the owner's. */
export function withNotices(result: TaskResult, notices: Notices & Pick<Judgement, 'weakened'>): TaskResult {
  const { ignored_files = [], unchecked_commits: commits = [], sandbox_refusal, weakened } = notices;
  const unreported = commits.filter((commit) => !result.trunk_arrivals?.includes(commit));
  const { config_warnings = [] } = notices;
  const passed = mayLand(result);
  const warnings = [
    // Many tools call home and do well without, so a refusal is only the news where something went wrong.
    !passed && !result.summary.includes('the sandbox refused') && sandbox_refusal,
    passed &&
      weakened?.affirmed === false &&
      `its checks pass only with its changes to ${listSome(weakened.paths)}`,
    unreported.length > 0 &&
      `trunk gained ${plural(unreported.length, 'commit')} that Foundry did not check: ${listSome(unreported.map(shortCommit))}`,
    config_warnings.length > 0 && `warning: ${listSome(config_warnings, 3)}`,
  ];
  return {
    ...result,
    ...(ignored_files.length > 0 && { ignored_files }),
    ...(commits.length > 0 && { unchecked_commits: commits.slice(0, MOST_LISTED_COMMITS) }),
    ...(config_warnings.length > 0 && { config_warnings }),
    ...(sandbox_refusal && { sandbox_refusal }),
    ...(weakened && { weakened_tests: weakened.paths }),
    summary: [result.summary, ...warnings].filter(Boolean).join('; '),
  };
}

/** Maintenance may find that there is nothing to do. */
export function excusingIdleness(result: TaskResult, mayChangeNothing: boolean): TaskResult {
  if (!mayChangeNothing || result.failure_kind !== 'no_changes') return result;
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

export function whereabouts({ task_branch, bundle, worktree, worktree_removed }: Remains): string {
  const places = [
    task_branch ? `on ${task_branch}` : bundle && `in ${bundle}`,
    worktree_removed === false && `in ${worktree}`,
  ].filter(Boolean);
  return places.length > 0
    ? `not landed; the work is kept ${places.join(' and ')}`
    : 'not landed; there is no work to keep';
}
