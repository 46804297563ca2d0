import { lastObjectWith } from '../agents/answer';
import type { Spend } from '../agents/cost';
import type { TrunkCi } from '../deliveries/record';
import { mendObjective } from '../deliveries/trunk-ci';
import { failedRequired, type GateResult } from '../gates/gate';
import { textAt } from '../json';
import { overspent } from '../spend/budget';
import { describeFailures } from '../tasks/repairs';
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
} from './campaign';
import { ended } from './owner-actions';
import { escalationsAfter } from './questions';

const KEPT_OBJECTIVES = 8;

/** The payload of `campaign_advance_requested`. A cycle that has ended sends its result along. */
export interface AdvanceRequest {
  campaign: string;
  run_event_id?: string;
  run_result?: TaskResult & { campaign_cycle?: number };
  operator_origin?: string;
}

const escalate = (reason: string): Outcome => ({ decision: 'escalate', reason });
const outOfCycles = (campaign: Campaign, more = '') =>
  escalate(
    `the cycle budget is spent (${countsOf(campaign).cycles_completed} of ${maxCycles(campaign)})${more}`,
  );

/** Begins an advance: a staged campaign becomes active, and an arriving result is counted once. */
export function recordArrival(
  stored: Campaign,
  { run_event_id, run_result }: AdvanceRequest,
  now: number,
): Campaign {
  const campaign: Campaign = statusOf(stored) === 'staged' ? { ...stored, status: 'active' } : stored;
  if (!run_result || run_event_id === undefined || run_event_id === campaign.last_run_event_id)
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
export function outcomeWithoutAgent(campaign: Campaign, spend: Spend | undefined): Outcome | undefined {
  const stopped = standDown(campaign);
  if (stopped) return stopped;
  if (!campaign.authorized_by)
    return escalate('nobody has authorized this campaign; give it an authorized_by');
  const result = campaign.pending_run_result;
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
  return cyclesSpent(campaign) && !result?.landed && result?.verdict !== 'complete'
    ? outOfCycles(campaign)
    : undefined;
}

export function parseDecision(answer: string): Outcome {
  const value = lastObjectWith('decision', answer);
  const decision = textAt(value, 'decision')?.trim().toLowerCase();
  const reason = textAt(value, 'reason')?.trim() || 'the formation gave no reason';
  const objective = textAt(value, 'objective')?.trim();
  if (decision === 'done' || decision === 'escalate') return { decision, reason };
  if (decision === 'advance' && objective) return { decision, reason, objective };
  return escalate(`the formation's answer was ${answer.trim() === '' ? 'blank' : 'malformed'}`);
}

/** An agent's word does not outweigh a red gate, red CI on trunk, nor a spent budget. */
export function overrule(
  outcome: Outcome,
  campaign: Campaign,
  results: readonly GateResult[],
  spend: Spend | undefined,
  redCi?: TrunkCi,
): Outcome {
  const redUnderDone =
    outcome.decision === 'done' && (failedRequired(results).length > 0 || redCi !== undefined);
  if (outcome.decision !== 'advance' && !redUnderDone) return outcome;
  if (cyclesSpent(campaign)) return outOfCycles(campaign, redCi && ", and trunk's CI is red");
  const spent = overspent(campaign.budget, spend);
  if (spent) return escalate(spent);
  if (!redUnderDone) return outcome;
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
    objective: `Make the campaign's done gates pass\n\nThe mission:\n\n${campaign.mission}\n\n${describeFailures(results)}`,
  };
}

export function applyOutcome(
  stored: Campaign,
  advanceId: string,
  outcome: Outcome,
  results: readonly GateResult[] | undefined,
  now: number,
): CampaignChange {
  if (outcome.decision === 'stood_down') return { campaign: stored, events: [] };
  const failing_gates =
    results?.filter(({ passed }) => !passed).map(({ command }) => command) ?? stored.failing_gates;
  const campaign: Campaign = { ...stored, failing_gates, last_advance: { event_id: advanceId, outcome } };
  const { reason } = outcome;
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
  const { question, choices } = outcome;
  const open_escalation = { reason, escalated_at: timestamp(now), ...countsOf(campaign), question, choices };
  return {
    campaign: { ...campaign, status: 'escalated', open_escalation },
    events: [campaignEvent('campaign_escalated', campaign, { reason, question, choices }, now)],
  };
}
