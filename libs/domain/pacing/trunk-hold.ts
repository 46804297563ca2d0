import { type FoundryEvent, newRootEvent } from '../events/event';
import { listSome, shortCommit } from '../text';
import { compareTimes, timestamp } from '../time';
import { rootOf, type WorkItem } from '../work-items/work-item';

const FIRST_TRIAL_MS = 300_000;
const LONGEST_TRIAL_WAIT_MS = 3_600_000;

/** A project's trunk is red, and a task has failed to change that. */
export interface TrunkHold {
  checks: string[];
  since: string;
  /** The commit that was last found red, or is being tried. */
  commit: string;
  /** When trunk is tried again, though it has not moved. */
  try_at: string;
  trials: number;
  /** The validation that last tried it. */
  trial?: string;
}

export const newHold = (commit: string, checks: string[], now: number): TrunkHold => ({
  checks,
  since: timestamp(now),
  commit,
  try_at: timestamp(now + FIRST_TRIAL_MS),
  trials: 0,
});

export const isTrialDue = (hold: TrunkHold, tip: string, now: number) =>
  tip !== hold.commit || Date.parse(hold.try_at) <= now;

export function withTrial(hold: TrunkHold, commit: string, trial: string, now: number): TrunkHold {
  const trials = hold.trials + 1;
  const waitMs = Math.min(LONGEST_TRIAL_WAIT_MS, FIRST_TRIAL_MS * 2 ** trials);
  return { ...hold, commit, trial, trials, try_at: timestamp(now + waitMs) };
}

/** Whether the item starts from its project's trunk, and not from a pull request's or a scoped change's branch. */
export const buildsOnTrunk = ({ lands_on, follows_up }: WorkItem) =>
  lands_on === undefined && follows_up === undefined;

/** Whatever was asked for during the hold may be the mend, and so may a campaign's cycle or maintenance. */
export const waitsForTrunk = (item: WorkItem, hold: TrunkHold) =>
  item.kind === 'task' &&
  !item.attempt &&
  buildsOnTrunk(item) &&
  rootOf(item)?.throttle !== 'dry_run' &&
  compareTimes(item.submitted_at, hold.since) < 0;

export const describeHold = ({ checks, commit }: Pick<TrunkHold, 'checks' | 'commit'>) =>
  `trunk is red: it fails ${listSome(checks)} at ${shortCommit(commit)}`;

const ORIGIN = 'red trunk';

export const heldEvent = (project: string, { checks, commit }: TrunkHold, item: string, now: number) =>
  newRootEvent({ event_type: 'project_held', project, payload: { checks, commit, found_by: item } }, now);

export const releasedEvent = (project: string, commit: string, now: number) =>
  newRootEvent({ event_type: 'project_released', project, payload: { commit } }, now);

export const trialRequest = (project: string, now: number): FoundryEvent =>
  newRootEvent(
    {
      event_type: 'validation_requested',
      project,
      payload: { operator_origin: ORIGIN, tries_held_trunk: true },
    },
    now,
  );

/** The task that a project with `mend_trunk` gets when it is held. */
export function mendRequest(project: string, hold: TrunkHold, failures: string, now: number): FoundryEvent {
  const prompt = `Make ${listSome(hold.checks)} pass on trunk again\n\nFind the cause of this failure and fix that, and nothing else.\n\n${failures}`;
  const payload = { workflow: 'task', prompt, operator_origin: ORIGIN, mends_trunk: true };
  return newRootEvent({ event_type: 'execution_requested', project, payload }, now);
}
