// A landing that was pushed is watched until its CI has concluded. A red run opens an item, which stands for the red trunk.

import { isAdvance } from '../campaigns/cycles';
import { newRootEvent } from '../events/event';
import { eventIdFor } from '../ids';
import { oneLine, shortCommit } from '../text';
import { compareTimes, timestamp } from '../time';
import { admit } from '../work-items/admission';
import { changeOf, type ItemChange, itemEvent, settle, settleCancelled } from '../work-items/lifecycle';
import { carriesOn } from '../work-items/lineage';
import { awaitsRetry } from '../work-items/retry';
import { isOpen, isSettled, isWaiting, rootOf, type WorkItem } from '../work-items/work-item';
import { isGreen, isRedOnTrunk, listJobs, runsOfPush, type WorkflowRun } from './ci';
import type { AwaitedCi, TrunkCi } from './record';

const NO_RUN_AFTER_MS = 15 * 60_000;
const UNAVAILABLE_AFTER_MS = 2 * 3_600_000;
const TRUNK_CI_FAILED = 'trunk_ci_failed';

export type Watched = WorkItem & { ci: TrunkCi };

/** One look at a commit's runs, or why there was none. */
export type Look = { runs: readonly WorkflowRun[] } | { trouble: string };

/** The record after one look. For a red one, the jobs and their log are still to be added. */
export function judgeCi(ci: TrunkCi, look: Look, now: number): TrunkCi {
  const runs = 'runs' in look ? runsOfPush(look.runs, ci.branch) : undefined;
  const waitedMs = now - Date.parse(ci.requested_at);
  const concluded = (state: TrunkCi['state'], rest: Partial<TrunkCi>): TrunkCi => ({
    ...ci,
    state,
    concluded_at: timestamp(now),
    detail: undefined,
    ...rest,
  });
  const red = runs?.filter(isRedOnTrunk) ?? [];
  if (red[0]) {
    return concluded('failed', {
      run_url: red[0].url,
      failing_jobs: red.map(({ name }) => name),
      failing_workflows: red.map(({ workflow_id }) => workflow_id),
    });
  }
  if (runs?.[0] && runs.every(isGreen)) return concluded('passed', { run_url: runs[0].url });
  if (runs?.length === 0 && waitedMs >= NO_RUN_AFTER_MS)
    return concluded('no_run', { detail: 'no run counted for it in 15 minutes' });
  const detail = 'trouble' in look ? look.trouble : undefined;
  const run_url = runs?.find((run) => !isGreen(run))?.url ?? ci.run_url;
  if (waitedMs < UNAVAILABLE_AFTER_MS) return { ...ci, run_url, detail };
  return concluded('unavailable', { run_url, detail: detail ?? 'it was undecided after 2 hours' });
}

/** Whether a commit's runs make good a failure. A commit that only touches the docs may not run what failed. */
export function makesGood({ branch, failing_workflows = [] }: TrunkCi, all: readonly WorkflowRun[]): boolean {
  const runs = runsOfPush(all, branch);
  return runs.every(isGreen) && failing_workflows.every((id) => runs.some((run) => run.workflow_id === id));
}

export const awaitedCiOf = ({ id, ci, mends_ci, started_at }: Watched): AwaitedCi => ({
  item: id,
  commit: ci.commit,
  begun_at: mends_ci ? undefined : started_at,
});

export const standsForRedCi = (item: WorkItem): item is Watched =>
  item.disposition?.failure_kind === TRUNK_CI_FAILED && item.ci !== undefined;

/** The open item that says that the project's trunk is red. It has one at most. */
export const redCiOf = (project: string, unfinished: readonly WorkItem[]) =>
  unfinished.filter(standsForRedCi).find((item) => item.project === project && isOpen(item));

const headline = ({ branch, commit, failing_jobs = [] }: TrunkCi) =>
  `CI failed on ${branch} at ${shortCommit(commit)}: ${listJobs(failing_jobs)}`;

/** For an agent. */
export const describeRedCi = (ci: TrunkCi) =>
  [
    `CI failed on ${ci.branch} at ${ci.commit}. ${ci.run_url ?? ''}`.trim(),
    `The failing jobs: ${ci.failing_jobs?.join(', ')}`,
    ci.log_tail ?? `There is no log${ci.detail ? `: ${ci.detail}` : ''}.`,
  ].join('\n\n');

export const mendObjective = ({ branch }: TrunkCi) =>
  `Make CI pass on ${branch} again\n\nFind the cause of its failure and fix that, and nothing else.`;

/** A landing's CI has concluded. A failure opens an item, or renews the one that is open. */
export function concludeCi(
  landed: Watched,
  ci: TrunkCi,
  unfinished: readonly WorkItem[],
  now: number,
): ItemChange[] {
  const open = redCiOf(landed.project, unfinished);
  const isNews = ci.state === 'failed' && !landed.green_since;
  const red = isNews ? (open ? renewed(open, ci, now) : opened(landed, ci, now)) : undefined;
  const told: TrunkCi = {
    ...ci,
    follow_up: red?.item.id,
    ...(ci.state === 'failed' &&
      landed.green_since && { detail: `${shortCommit(landed.green_since)} has passed since` }),
  };
  const item = { ...landed, ci: told, green_since: undefined };
  const { api: _, failing_workflows: _ids, ...payload } = told;
  const event = itemEvent('trunk_ci_checked', item, now, { ci: payload });
  return [{ item, events: [event] }, ...(red ? [red] : [])];
}

const reasonOf = (ci: TrunkCi) => oneLine(`${headline(ci)} (${ci.run_url})`);

function opened(landed: Watched, ci: TrunkCi, now: number): ItemChange {
  const draft = {
    event_type: 'execution_requested',
    project: landed.project,
    source: { kind: 'work_item', ref: landed.id },
    payload: { workflow: 'task', prompt: mendObjective(ci), operator_origin: "trunk's CI" },
  } as const;
  const root = { ...newRootEvent(draft, now), id: eventIdFor(`red CI of ${landed.id}`) };
  const admitted = admit(root, () => '', now);
  const { item, events } = settle(
    { ...admitted.item, provider: undefined, ci },
    { state: 'failed', reason: reasonOf(ci), disposition: { failure_kind: TRUNK_CI_FAILED } },
    now,
  );
  return { item, events: [...admitted.events, ...events] };
}

const renewed = (open: Watched, ci: TrunkCi, now: number): ItemChange =>
  compareTimes(ci.requested_at, open.ci.requested_at) < 0
    ? { item: open, events: [] }
    : changeOf('work_item_updated', { ...open, ci, reason: reasonOf(ci) }, now);

/** Trunk is green at `commit`. Attempts to mend it that have not begun, or that hold no work, are not needed any more. */
export function settleRedCi(
  red: Watched,
  commit: string,
  unfinished: readonly WorkItem[],
  now: number,
): ItemChange[] {
  const reason = `CI passes on ${red.ci.branch} again, at ${shortCommit(commit)}`;
  const holdsNoWork = (item: WorkItem) =>
    isOpen(item) && !item.disposition?.preservation_ref && item.disposition?.worktree_removed !== false;
  const needless = unfinished.filter(
    (item) => carriesOn(item, red.id) && ((isWaiting(item) && !item.attempt) || holdsNoWork(item)),
  );
  return [
    settle(red, { state: 'landed', reason }, now),
    ...needless.map((item) => settleCancelled(item, reason, now)),
  ];
}

/**
 * Why a campaign's advance waits, if it does. Work that began after the advance was asked for does not hold it, or a busy
 * project would hold it for good. `items` are all that are unfinished.
 */
export function waitForCi(
  item: WorkItem,
  awaited: readonly AwaitedCi[] | undefined,
  items: readonly WorkItem[],
  project = item.project,
): string | undefined {
  if (!isAdvance(item) || item.attempt || rootOf(item)?.throttle === 'dry_run') return undefined;
  const pending = awaited?.find(({ begun_at }) => compareTimes(begun_at, item.submitted_at) <= 0);
  if (pending) return `waits for trunk's CI on ${shortCommit(pending.commit)}`;
  const mend = items.find(
    (other) => other.project === project && other.mends_ci && (!isSettled(other) || awaitsRetry(other)),
  );
  return mend && `waits on ${mend.id}, which mends trunk's CI`;
}
