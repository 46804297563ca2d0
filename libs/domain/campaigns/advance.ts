import { lastObjectWith } from '../agents/answer';
import type { Spend } from '../agents/cost';
import type { TrunkCi } from '../deliveries/record';
import { mendObjective } from '../deliveries/trunk-ci';
import { failedRequired, type GateResult } from '../gates/gate';
import { textAt } from '../json';
import { overspent } from '../spend/budget';
import type { TaskResult } from '../tasks/result';
import { verdictOf } from '../tasks/verdict';
import { timestamp } from '../time';
import {
  type Campaign,
  type CampaignChange,
  campaignEvent,
  countsOf,
  cyclesSpent,
  hasEnded,
  maxCycles,
  maxStalled,
  type Outcome,
  statusOf,
  usesPlans,
} from './campaign';
import { failingGateName } from './done-gates';
import { ended } from './owner-actions';
import { hasLanded, KEPT_OBJECTIVES, newPlan, objectivesIn, withPlan } from './plan';
import {
  advanceBy,
  asPlan,
  escalationOfPlan,
  gatesObjective,
  mendingPlan,
  openQuestion,
  proposeInstead,
} from './plan-outcomes';
import { escalationsAfter } from './questions';
import { doneGatesOf } from './scope';

/** The payload of `campaign_advance_requested`. A cycle that has ended sends its result along. */
export interface AdvanceRequest {
  campaign: string;
  run_event_id?: string;
  run_result?: TaskResult & { campaign_cycle?: number };
  operator_origin?: string;
  /** Pacing makes it wait for their CI, as for that of its own project. */
  projects?: string[];
  /** Its plan is only proposed, and the campaign's status stays. */
  plan_only?: boolean;
}

const escalate = (reason: string): Outcome => ({ decision: 'escalate', reason });
const outOfCycles = (campaign: Campaign, more = '') =>
  escalate(
    `the cycle budget is spent (${countsOf(campaign).cycles_completed} of ${maxCycles(campaign)})${more}`,
  );

/** Begins an advance: a staged campaign becomes active, and an arriving result is counted once. */
export function recordArrival(
  stored: Campaign,
  { run_event_id, run_result, plan_only }: AdvanceRequest,
  now: number,
): Campaign {
  const campaign: Campaign =
    statusOf(stored) === 'staged' && !plan_only ? { ...stored, status: 'active' } : stored;
  if (
    campaign.plan ||
    !run_result ||
    run_event_id === undefined ||
    run_event_id === campaign.last_run_event_id
  )
    return campaign;
  const { cycles_completed, cycles_landed } = countsOf(campaign);
  const { landed, campaign_cycle: cycle = cycles_completed } = run_result;
  // A cycle that its owner carried on by hand has a second result.
  const first = campaign.objective_history?.find(
    (entry) => entry.cycle === run_result.campaign_cycle,
  )?.outcome;
  if (first?.landed) return campaign;
  const counted: Campaign = {
    ...campaign,
    last_run_event_id: run_event_id,
    // It was made without this result.
    proposed_plan: undefined,
    cycles_landed: cycles_landed + (landed ? 1 : 0),
    stalled_cycles: landed ? 0 : (campaign.stalled_cycles ?? 0) + (first ? 0 : 1),
    objective_history: campaign.objective_history?.map((entry) =>
      entry.cycle === cycle ? { ...entry, outcome: { ...verdictOf(run_result), landed } } : entry,
    ),
  };
  if (first && cycle !== cycles_completed) return counted;
  return {
    ...counted,
    pending_run_result: hasEnded(campaign) ? undefined : run_result,
    result_answered: undefined,
    ...escalationsAfter(counted, run_result, now),
  };
}

export function standDown(campaign: Campaign): Outcome | undefined {
  const status = statusOf(campaign);
  return status === 'active' || status === 'staged'
    ? undefined
    : { decision: 'stood_down', reason: `the campaign is ${status}` };
}

/** The outcomes that cost nothing to reach. Without one, a formation's agent is asked. */
export function outcomeWithoutAgent(
  campaign: Campaign,
  spend: Spend | undefined,
  isPreview = false,
): Outcome | undefined {
  const stopped = standDown(campaign);
  if (stopped) return stopped;
  if (!campaign.authorized_by)
    return escalate('nobody has authorized this campaign; give it an authorized_by');
  const { plan, proposed_plan: proposed, pending_run_result: result } = campaign;
  if (proposed && !isPreview)
    return proposeInstead(advanceBy(proposed.objectives, proposed.reason), campaign, false);
  const ofPlan = escalationOfPlan(campaign);
  if (ofPlan) return ofPlan;
  const unanswered = campaign.result_answered ? undefined : result;
  if (unanswered?.verdict === 'blocked_on_decision') {
    return {
      decision: 'escalate',
      reason: unanswered.finding,
      question: unanswered.finding,
      choices: unanswered.options,
    };
  }
  if (unanswered?.verdict === 'runner_error') return escalate(unanswered.detail);
  const stalled = campaign.stalled_cycles ?? 0;
  if (unanswered && stalled >= maxStalled(campaign))
    return escalate(`stalled: ${stalled} cycles in a row landed nothing`);
  const spent = overspent(campaign.budget, spend);
  if (spent) return escalate(spent);
  // A last cycle that landed still gets its done check.
  const mayBeDone = plan
    ? plan.objectives.every(hasLanded)
    : result?.landed || result?.verdict === 'complete';
  return cyclesSpent(campaign) && !mayBeDone ? outOfCycles(campaign) : undefined;
}

export function parseDecision(answer: string): Outcome {
  const value = lastObjectWith('decision', answer);
  const decision = textAt(value, 'decision')?.trim().toLowerCase();
  const reason = textAt(value, 'reason')?.trim() || 'the formation gave no reason';
  const objective = textAt(value, 'objective')?.trim();
  if (decision === 'done' || decision === 'escalate') return { decision, reason };
  const objectives = objectivesIn(value);
  const project = textAt(value, 'project')?.trim();
  if (decision === 'advance' && objectives.length > 0) return advanceBy(objectives, reason);
  if (decision === 'advance' && objective)
    return { decision, reason, objective, ...(project && { project }) };
  return escalate(`the formation's answer was ${answer.trim() === '' ? 'blank' : 'malformed'}`);
}

/** What a formation's answer is judged against. */
export interface Facts {
  /** One for each done gate, in their order. */
  results: readonly GateResult[];
  spend: Spend | undefined;
  /** By project. */
  redCi?: Record<string, TrunkCi | undefined>;
  isPreview?: boolean;
}

export const judgeAnswer = (answer: Outcome, campaign: Campaign, facts: Facts) =>
  proposeInstead(
    asPlan(overrule(answer, campaign, facts), campaign, facts.isPreview === true),
    campaign,
    facts.isPreview === true,
  );

/** An agent's word does not outweigh a red gate, red CI on trunk, an open question, nor a spent budget. */
function overrule(
  outcome: Outcome,
  campaign: Campaign,
  { results, spend, redCi: byProject = {} }: Facts,
): Outcome {
  const redCi = Object.values(byProject).find(Boolean);
  const question = outcome.decision === 'done' && openQuestion(campaign);
  if (question) return question;
  const redUnderDone =
    outcome.decision === 'done' && (failedRequired(results).length > 0 || redCi !== undefined);
  if (outcome.decision !== 'advance' && !redUnderDone) return outcome;
  if (cyclesSpent(campaign)) return outOfCycles(campaign, redCi && ", and trunk's CI is red");
  const spent = overspent(campaign.budget, spend);
  if (spent) return escalate(spent);
  if (!redUnderDone) return outcome;
  if (usesPlans(campaign)) return mendingPlan(campaign, results, byProject);
  if (redCi && failedRequired(results).length === 0) {
    return {
      decision: 'advance',
      reason: "the formation said done, but trunk's CI is red",
      objective: mendObjective(redCi),
    };
  }
  return {
    decision: 'advance',
    reason: 'the formation said done, but a required done gate is red',
    objective: gatesObjective(campaign, results),
  };
}

export function applyOutcome(
  stored: Campaign,
  advanceId: string,
  outcome: Outcome,
  results: readonly GateResult[] | undefined,
  now: number,
): CampaignChange {
  const { reason, objectives } = outcome;
  if (outcome.decision === 'stood_down' && !objectives) return { campaign: stored, events: [] };
  const gates = doneGatesOf(stored);
  const failing_gates =
    results?.flatMap((result, index) =>
      result.passed ? [] : failingGateName(gates[index] ?? result, stored),
    ) ?? stored.failing_gates;
  const plan = objectives && newPlan(objectives, reason, now);
  const campaign: Campaign = {
    ...stored,
    failing_gates,
    proposed_plan: plan ?? stored.proposed_plan,
    last_advance: { event_id: advanceId, outcome },
  };
  if (outcome.decision === 'stood_down') return { campaign, events: [] };
  if (outcome.decision === 'advance' && plan) return { campaign: withPlan(campaign, plan), events: [] };
  if (outcome.decision === 'advance') {
    const cycle = countsOf(campaign).cycles_completed + 1;
    const objective_history = [
      ...(campaign.objective_history ?? []),
      { cycle, objective: outcome.objective },
    ].slice(-KEPT_OBJECTIVES);
    return {
      campaign: {
        ...campaign,
        cycles_completed: cycle,
        objective_history,
        pending_run_result: undefined,
        result_answered: undefined,
      },
      events: [],
    };
  }
  if (outcome.decision !== 'escalate') {
    return {
      campaign: ended(campaign, 'completed', reason, now),
      events: [campaignEvent('campaign_completed', campaign, { reason }, now)],
    };
  }
  const { question, choices, objective_id } = outcome;
  const open_escalation = {
    reason,
    escalated_at: timestamp(now),
    ...countsOf(campaign),
    question,
    choices,
    objective_id,
  };
  return {
    campaign: { ...campaign, status: 'escalated', open_escalation },
    events: [campaignEvent('campaign_escalated', campaign, { reason, question, choices }, now)],
  };
}
