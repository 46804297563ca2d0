// How a plan goes on. All of it is read from the items of its cycles, so no result can be lost or counted twice.

import type { Spend } from '../agents/cost';
import { mayYetLand } from '../deliveries/delivery';
import { eventIdFor } from '../ids';
import { overspent } from '../spend/budget';
import { awaitsRetry } from '../work-items/retry';
import { isOpen, isSettled, type WorkItem } from '../work-items/work-item';
import {
  type Campaign,
  type CycleResult,
  countsOf,
  hasEnded,
  maxCycles,
  maxParallel,
  type Objective,
  type PlannedObjective,
} from './campaign';
import { asks, fellShort, hasLanded } from './plan';

/** A cycle's item, and those that carried it on, oldest first. It is empty until the cycle has been admitted. */
export type AttemptsOf = (cycle: number) => readonly WorkItem[];

/** A cycle has one request, however often a crash makes Foundry admit it. */
export const cycleEventId = ({ name, added_at }: Campaign, cycle: number) =>
  eventIdFor(JSON.stringify(['cycle', name, added_at, cycle]));

function resultOf({ base_ref }: PlannedObjective, attempts: readonly WorkItem[]): CycleResult | undefined {
  const landed = attempts.findLast(({ state }) => state === 'landed');
  const last = landed ?? attempts.findLast(isOpen) ?? attempts.at(-1);
  if (!last || attempts.some((each) => !isSettled(each) || (!landed && mayYetLand(each)))) return undefined;
  const { id: item, reason: summary, ci, disposition: { verdict, options, landed_commit } = {} } = last;
  if (landed) {
    if (ci?.state === 'pending' && !last.green_since) return undefined;
    const common = { item, commit: landed_commit, account: last.accounts?.account };
    if (ci?.state === 'failed')
      return { ...common, ending: 'gaps', summary: `${summary}, and trunk's CI is red` };
    return { ...common, ending: verdict === 'remainder' ? 'gaps' : 'landed', summary };
  }
  if (!isOpen(last) && last.disposition?.failure_kind !== 'budget_spent')
    return {
      item,
      ending: 'question',
      summary: `its work was turned down: ${summary}`,
      choices: ['say what to do differently', 'cancel the campaign'],
    };
  // One that failed before it had work of its own still stands for the work that it was given.
  const ref =
    attempts.findLast((each) => each.disposition?.preservation_ref)?.disposition?.preservation_ref ??
    base_ref;
  if (verdict === 'blocked_on_decision') return { item, ref, summary, ending: 'question', choices: options };
  return {
    item,
    ref,
    summary,
    ending: verdict === undefined || verdict === 'runner_error' ? 'error' : 'not_landed',
  };
}

const isSame = (a: CycleResult | undefined, b: CycleResult | undefined) =>
  a?.item === b?.item && a?.ending === b?.ending;

/** Takes in how the plan's cycles have ended. With no news it returns the very campaign. */
export function withResults(campaign: Campaign, attemptsOf: AttemptsOf): Campaign {
  const { plan, proposed_plan, open_escalation, paused_escalation } = campaign;
  if (!plan) return campaign;
  let { cycles_landed = 0, stalled_cycles = 0 } = campaign;
  const changed = new Set<string>();
  const objectives = plan.objectives.map((each): PlannedObjective => {
    const isFinal = hasLanded(each) || (hasEnded(campaign) && each.result !== undefined);
    const attempts = each.cycle === undefined || isFinal ? [] : attemptsOf(each.cycle);
    const result = attempts.length > 0 ? resultOf(each, attempts) : each.result;
    if (isSame(result, each.result)) return each;
    changed.add(each.id);
    const ended = { ...each, result, answered: undefined };
    if (hasLanded(ended)) [cycles_landed, stalled_cycles] = [cycles_landed + 1, 0];
    if (hasLanded(ended) || !result || each.stalled) return ended;
    stalled_cycles++;
    return { ...ended, stalled: true };
  });
  if (changed.size === 0) return campaign;
  // A question has been taken up through its item, so the plan may go on. Any other is asked again when nothing is left.
  const isAnswered = (open_escalation ?? paused_escalation)?.objective_id !== undefined;
  // A proposal may mean to do again what its owner has landed by hand since.
  const landedNow = objectives.filter((each) => changed.has(each.id) && hasLanded(each));
  const isStillDue = ({ id, project }: Objective) =>
    !landedNow.some((each) => each.id === id && each.project === project);
  return {
    ...campaign,
    cycles_landed,
    stalled_cycles,
    plan: { ...plan, objectives },
    proposed_plan: proposed_plan && {
      ...proposed_plan,
      objectives: proposed_plan.objectives.filter(isStillDue),
    },
    ...(isAnswered &&
      !hasEnded(campaign) && {
        status: campaign.status === 'escalated' ? 'active' : campaign.status,
        open_escalation: undefined,
        paused_escalation: undefined,
        result_answered: true,
      }),
  };
}

export const underWay = ({ plan }: Campaign) =>
  plan?.objectives.filter(({ cycle, result }) => cycle !== undefined && !result) ?? [];

/** The objectives that may start now. A cycle that waits for a person or for CI takes up no room. */
function readyObjectives(campaign: Campaign, attemptsOf: AttemptsOf, spend: () => Spend | undefined) {
  const { plan, status, budget, proposed_plan } = campaign;
  if (!plan || status !== 'active' || plan.outdated || proposed_plan || plan.objectives.some(fellShort))
    return [];
  const landed = new Set(plan.objectives.filter(hasLanded).map(({ id }) => id));
  const working = underWay(campaign).filter(({ cycle = 0 }) => {
    const attempts = attemptsOf(cycle);
    return attempts.length === 0 || attempts.some((each) => !isSettled(each) || awaitsRetry(each));
  });
  const room = Math.min(
    maxParallel(campaign) - working.length,
    maxCycles(campaign) - countsOf(campaign).cycles_completed,
  );
  const ready = plan.objectives
    .filter(({ cycle, after }) => cycle === undefined && after.every((id) => landed.has(id)))
    .map((each) => ({ each, behind: longestChainBehind(each, plan.objectives) }))
    // What most others wait for goes first, which shortens the whole.
    .sort((a, b) => b.behind - a.behind)
    .slice(0, Math.max(0, room));
  return ready.length === 0 || overspent(budget, spend()) ? [] : ready.map(({ each }) => each);
}

function longestChainBehind(first: PlannedObjective, objectives: readonly PlannedObjective[]): number {
  let [length, ids] = [0, [first.id]];
  for (; ids.length > 0 && length <= objectives.length; length++) {
    const before = ids;
    ids = objectives
      .filter(({ cycle, after }) => cycle === undefined && after.some((id) => before.includes(id)))
      .map(({ id }) => id);
  }
  return length;
}

/** Records the plan's results, and gives a cycle to each objective that may start. With no news it returns the very campaign. */
export function stepPlan(stored: Campaign, attemptsOf: AttemptsOf, spend: () => Spend | undefined): Campaign {
  const campaign = withResults(stored, attemptsOf);
  const ready = readyObjectives(campaign, attemptsOf, spend);
  if (!campaign.plan || ready.length === 0) return campaign;
  const { cycles_completed } = countsOf(campaign);
  const objectives = campaign.plan.objectives.map((each) =>
    ready.includes(each) ? { ...each, cycle: cycles_completed + ready.indexOf(each) + 1 } : each,
  );
  return {
    ...campaign,
    cycles_completed: cycles_completed + ready.length,
    plan: { ...campaign.plan, objectives },
  };
}

/**
 * The id of the advance that is due, once `stepPlan` has left nothing under way. It changes only with the campaign, so an
 * advance that is cancelled, or that gets nowhere, is not asked for again and again.
 */
export function dueAdvanceId(campaign: Campaign): string | undefined {
  const { name, added_at, plan, status, history, owner_decisions, proposed_plan } = campaign;
  if (!plan || status !== 'active' || proposed_plan || underWay(campaign).length > 0) return undefined;
  const results = plan.objectives.map(({ result, answered }) => [result?.item, result?.ending, answered]);
  return eventIdFor(
    JSON.stringify([
      'advance',
      name,
      added_at,
      plan.made_at,
      results,
      history?.length,
      owner_decisions?.length,
    ]),
  );
}

/** Those that it waits for, and those that they waited for, nearest first. */
export function predecessorsOf(objective: PlannedObjective, { plan }: Campaign): PlannedObjective[] {
  const found = new Set([objective]);
  for (const { after } of found)
    for (const each of plan?.objectives ?? [])
      if (after.includes(each.id) && hasLanded(each)) found.add(each);
  return [...found].slice(1);
}

export type ObjectiveState = 'waiting' | 'under_way' | CycleResult['ending'] | 'answered';

/** A campaign that has ended asks nothing. */
export function stateOfObjective(objective: PlannedObjective, isOver = false): ObjectiveState {
  const { cycle, result } = objective;
  if (!result) return cycle === undefined ? 'waiting' : 'under_way';
  if (result.ending !== 'question') return result.ending;
  return isOver ? 'not_landed' : asks(objective) ? 'question' : 'answered';
}
