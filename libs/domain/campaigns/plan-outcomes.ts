// What an advance comes to in a campaign that works by plans.

import type { TrunkCi } from '../deliveries/record';
import { mendObjective } from '../deliveries/trunk-ci';
import { failedRequired, type GateResult } from '../gates/gate';
import { describeFailures } from '../tasks/repairs';
import { plural } from '../text';
import { type Campaign, maxStalled, type Objective, type Outcome, usesPlans } from './campaign';
import { asks, checkedPlan, describeObjectives, fellShort, planOfOne } from './plan';
import { doneGatesOf, projectsOf } from './scope';

export const advanceBy = (objectives: Objective[], reason: string): Outcome => ({
  decision: 'advance',
  reason,
  objective: describeObjectives(objectives),
  objectives,
});

/** The first question of a cycle that the owner has not answered. */
export function openQuestion({ plan }: Campaign): Outcome | undefined {
  const { id, result } = plan?.objectives.find(asks) ?? {};
  const question = `${id}: ${result?.summary}`;
  return (
    result && { decision: 'escalate', reason: question, question, choices: result.choices, objective_id: id }
  );
}

/** What a plan that can go no further asks of its owner. A question waits while a formation has other things to mend. */
export function escalationOfPlan(campaign: Campaign): Outcome | undefined {
  const { plan, stalled_cycles: stalled = 0 } = campaign;
  const short = plan?.objectives.filter(fellShort) ?? [];
  const unanswered = short.filter(({ answered }) => !answered);
  const error = unanswered.find(({ result }) => result?.ending === 'error');
  if (error) return { decision: 'escalate', reason: `${error.id}: ${error.result?.summary}` };
  if (unanswered.length > 0 && stalled >= maxStalled(campaign))
    return { decision: 'escalate', reason: `stalled: ${stalled} cycles in a row landed nothing` };
  return short.length === 0 && !plan?.outdated ? openQuestion(campaign) : undefined;
}

export const gatesObjective = ({ mission }: Campaign, results: readonly GateResult[]) =>
  `Make the campaign's done gates pass\n\nThe mission:\n\n${mission}\n\n${describeFailures(results)}`;

/** For a formation that said done over what is red: an objective for each project that has a red gate, or red CI. */
export function mendingPlan(
  campaign: Campaign,
  results: readonly GateResult[],
  redCi: Record<string, TrunkCi | undefined>,
): Outcome {
  const gates = doneGatesOf(campaign);
  const failed = failedRequired(results).map((result) => ({ result, gate: gates[results.indexOf(result)] }));
  const objectives = projectsOf(campaign).flatMap((project) => {
    const own = failed.filter(
      ({ gate }) => !gate?.all_projects && (gate?.project ?? campaign.project) === project,
    );
    const ci = redCi[project];
    const objective =
      own.length > 0
        ? gatesObjective(
            campaign,
            own.map(({ result }) => result),
          )
        : ci && mendObjective(ci);
    return objective ? planOfOne(campaign, objective, project) : [];
  });
  if (objectives.length > 0)
    return advanceBy(objectives, "the formation said done, but a done gate or trunk's CI is red");
  // Nothing says in which project the fault lies.
  return {
    decision: 'escalate',
    reason: `the formation said done, but this gate over all projects is red: ${failed[0]?.result.command}`,
  };
}

/** A formation's `advance`, as a plan that can run. A campaign that has no use for plans keeps its one objective. */
export function asPlan(outcome: Outcome, campaign: Campaign, isPreview: boolean): Outcome {
  if (outcome.decision !== 'advance' || (!outcome.objectives && !usesPlans(campaign) && !isPreview))
    return outcome;
  const objectives = checkedPlan(
    campaign,
    outcome.objectives ?? [
      planOfOne(campaign, outcome.objective, usesPlans(campaign) ? outcome.project : undefined),
    ],
  );
  if (typeof objectives === 'string')
    return { decision: 'escalate', reason: `the formation's plan cannot run: ${objectives}` };
  return (objectives.length === 0 && openQuestion(campaign)) || advanceBy(objectives, outcome.reason);
}

/** Holds back a plan that its owner is to see first. A preview ends nothing either. */
export function proposeInstead(outcome: Outcome, { approve_plans }: Campaign, isPreview: boolean): Outcome {
  const { decision, objectives, reason } = outcome;
  if (isPreview && decision === 'done')
    return { decision: 'stood_down', reason: `there is nothing to plan: ${reason}` };
  if (decision !== 'advance' || !objectives) return outcome;
  if (isPreview) return { decision: 'stood_down', reason, objectives };
  if (!approve_plans) return outcome;
  const question = `Shall this plan of ${plural(objectives.length, 'objective')} run?\n${describeObjectives(objectives)}`;
  return { decision: 'escalate', reason, question, objectives };
}
