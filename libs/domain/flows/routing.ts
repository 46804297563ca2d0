import { plural } from '../text';
import type { CycleLimits } from './config/definitions';
import { awaitsForge, awaitsSource, type FeedbackItem, isUnresolved, ROUTER, stateOf } from './feedback';
import { baseOf, type Stage } from './stages';

/** A stage that leaves its answered feedback unsettled gets this many turns between two forges. */
const MOST_TURNS_TO_SETTLE = 2;

export interface CycleState {
  cycle: string;
  stages: readonly Stage[];
  limits: Omit<CycleLimits, 'humanAppraise'>;
  /** The stages that have finished, oldest first. */
  finished: readonly Stage[];
  feedback: readonly FeedbackItem[];
}

export type Route = ({ to: 'stage'; stage: Stage } | { to: 'done' } | { to: 'blocked'; reason: string }) & {
  /** Items that the caller must first mark as deadlocked. */
  deadlocks?: { id: string; reason: string }[];
};

const isForge = (stage: Stage) => baseOf(stage) === 'forge';
const isHuman = (stage: Stage | typeof ROUTER) => stage !== ROUTER && baseOf(stage) === 'human-appraise';
const go = (stage: Stage): Route => ({ to: 'stage', stage });
const blocked = (reason: string): Route => ({ to: 'blocked', reason });

/** Where a cycle goes next. Only a forge lets any stage run again more than twice, and forges are counted, so it always ends. */
export function route(state: CycleState): Route {
  const { stages, finished, feedback } = state;
  const last = finished.at(-1);
  const forge = stages.find(isForge);
  if (!forge) return blocked('the cycle has no forge stage');
  if (last === undefined) return go(stages[0] ?? forge);
  if (baseOf(last) === 'assay') return go(forge);

  const deadlocks = deadlocksOf(state);
  if (deadlocks.length > 0 || feedback.some((item) => stateOf(item) === 'deadlocked')) {
    const human = stages.find(isHuman) ?? `human-appraise:${state.cycle}`;
    return {
      ...(isHuman(last) ? blocked('feedback is still deadlocked after a person has seen it') : go(human)),
      deadlocks,
    };
  }
  const lastForge = finished.findLastIndex(isForge);
  const sinceForge = finished.slice(lastForge + 1);
  const next = stages
    .slice(stages.indexOf(finished[lastForge] ?? forge) + 1)
    .find((stage) => !sinceForge.includes(stage));
  if (isForge(last) && next) return go(next);

  const owed = feedback.filter(awaitsForge).length;
  if (owed > 0)
    return isOutOfForges(state)
      ? blocked(`${plural(owed, 'item')} of feedback still open after ${plural(forgesOf(state), 'forge')}`)
      : go(forge);
  // After a quench the rest of the list comes first, since the source is likely to be in it.
  const source = feedback.find(awaitsSource)?.source;
  if (source === undefined || (next && baseOf(last) === 'quench')) return next ? go(next) : { to: 'done' };
  const turns = sinceForge.filter((stage) => stage === source).length;
  return turns < MOST_TURNS_TO_SETTLE
    ? go(source)
    : blocked(`${source} leaves feedback that forge has answered unsettled`);
}

const forgesOf = ({ finished }: CycleState) => finished.filter(isForge).length;
const wasDeadlocked = ({ history }: FeedbackItem) => history.some(({ state }) => state === 'deadlocked');

/** A person's ruling on a deadlock buys one more forge, once, or there would be no way to act on it. */
const isOutOfForges = (state: CycleState) =>
  forgesOf(state) >= state.limits.maxIterations + (state.feedback.some(wasDeadlocked) ? 1 : 0);

/** A ruling starts the count again. Otherwise an item that a person rejected would deadlock at once. */
function depthOf({ history }: FeedbackItem): number {
  const ruling = history.findIndex((_entry, index) => history[index + 1]?.state === 'deadlocked');
  return ruling === -1 ? history.length : ruling + 1;
}

function deadlocksOf(state: CycleState): NonNullable<Route['deadlocks']> {
  const { deadlockAppraise, deadlockIterations } = state.limits;
  if (!deadlockAppraise) return [];
  // With few forges a dispute never gets deep, and would be blocked without anyone being asked.
  const lastChance = isOutOfForges(state) && !state.feedback.some(wasDeadlocked);
  return state.feedback
    .filter((item) => isUnresolved(item) && stateOf(item) !== 'deadlocked')
    .flatMap((item) => {
      const { id, history } = item;
      if (depthOf(item) >= deadlockIterations)
        return { id, reason: `it has changed hands ${depthOf(item)} times` };
      const disputed = history[0].state === 'rejected' && !isHuman(history[0].stage);
      return lastChance && disputed ? { id, reason: 'it is still disputed, and no forge is left' } : [];
    });
}
