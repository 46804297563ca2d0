import { type AdvanceRequest, applyOutcome, standDown } from '#domain/campaigns/advance';
import {
  type Campaign,
  countsOf,
  findCampaign,
  type Outcome,
  providerOfStage,
  statusOf,
} from '#domain/campaigns/campaign';
import { cycleRequest } from '#domain/campaigns/cycle-request';
import { baseRefFor } from '#domain/campaigns/cycles';
import { describeRedCi } from '#domain/deliveries/trunk-ci';
import type { Payloads } from '#domain/events/catalogue';
import type { GateResult } from '#domain/gates/gate';
import { canonicalJson } from '#domain/json';
import { plural } from '#domain/text';
import { redTrunkCi } from '#operations/deliveries/trunk-ci';
import type { StepResult } from '#operations/engine/step';
import { announce } from '#operations/engine/step';
import { failedEnding } from '../engine/endings';
import type { ItemRun } from '../engine/item-run';

export type Advance = Payloads['campaign_advance_completed'];

interface Applied {
  campaign: Campaign;
  outcome: Outcome;
  base_ref?: string;
  ci_failure?: string;
}

export const isPreview = (run: ItemRun) => (run.root.payload as AdvanceRequest).plan_only === true;

export const campaignName = (run: ItemRun) =>
  (run.root.payload as Payloads['campaign_advance_requested']).campaign;

/** That memory has caught up with a campaign, or that it was paused for a moment, is no reason to form it again. */
const substanceOf = (campaign: Campaign) =>
  canonicalJson({ ...campaign, memory_due: undefined, history: undefined });

/** Applies an outcome if the campaign is still as it was `seen`. Nothing is returned if it has been edited. */
export async function apply(
  run: ItemRun,
  seen: Campaign | undefined,
  outcome: Outcome,
  results?: GateResult[],
): Promise<Applied | undefined> {
  const { campaigns, ledger } = run.context;
  const change = await campaigns.update((stored) => {
    run.journal.assertOwner();
    const campaign = findCampaign(stored, campaignName(run));
    const unchanged = (kept: Outcome | undefined) => ({ campaign, events: [], outcome: kept });
    if (campaign.last_advance?.event_id === run.root.id) return unchanged(campaign.last_advance.outcome);
    if (standDown(campaign)) return unchanged(standDown(campaign));
    if (seen && substanceOf(campaign) !== substanceOf(seen)) return unchanged(undefined);
    return { ...applyOutcome(campaign, run.root.id, outcome, results, Date.now()), outcome };
  });
  const base_ref = seen && ledger.read((view) => baseRefFor(seen, view.unfinished()));
  const red = redTrunkCi(run.context, change.campaign.project);
  const ci_failure = red && describeRedCi(red);
  return change.outcome && { campaign: change.campaign, outcome: change.outcome, base_ref, ci_failure };
}

/** An advance's last event, and the cycle that is admitted when it settles. */
export function concluded(
  { campaign, outcome, ...start }: Applied,
  gate_results: GateResult[] = [],
): Required<Pick<StepResult<Advance>, 'value' | 'summary' | 'events'>> {
  const counts = countsOf(campaign);
  const cycle =
    outcome.decision === 'advance' && !outcome.objectives
      ? [cycleRequest(campaign, counts.cycles_completed, { prompt: outcome.objective, ...start })]
      : [];
  const summary = outcome.objectives
    ? `${outcome.decision === 'advance' ? 'runs' : 'proposes'} a plan of ${plural(outcome.objectives.length, 'objective')}: ${outcome.reason}`
    : outcome.decision === 'advance'
      ? `cycle ${counts.cycles_completed}: ${outcome.objective}`
      : `${outcome.decision.replace('_', ' ')}: ${outcome.reason}`;
  const payload = {
    ...outcome,
    ...counts,
    summary,
    gate_results,
    campaign: campaign.name,
    success: true,
    prompt: outcome.decision === 'advance' ? outcome.objective : undefined,
    agent_provider: providerOfStage(campaign, 'execution'),
    campaign_status: statusOf(campaign),
  };
  return {
    value: payload,
    summary,
    events: [{ event_type: 'campaign_advance_completed', payload }, ...cycle],
  };
}

/** A fault also escalates: an active campaign with nothing in flight would wait unseen for good. */
export async function advanceFailed(run: ItemRun, error: unknown): Promise<StepResult<Advance>> {
  const ending = failedEnding(run, error);
  const outcome: Outcome = { decision: 'escalate', reason: `the advance failed: ${ending.summary}` };
  const applied =
    run.root.throttle === 'full' ? await apply(run, undefined, outcome).catch(() => undefined) : undefined;
  const state = applied && {
    ...applied.outcome,
    ...countsOf(applied.campaign),
    campaign_status: statusOf(applied.campaign),
  };
  const payload = { ...outcome, ...state, ...ending, campaign: campaignName(run), gate_results: [] };
  return announce('campaign_advance_completed', payload);
}
