import type { AdvanceRequest } from '#domain/campaigns/advance';
import { outcomeWithoutAgent, recordArrival } from '#domain/campaigns/advance';
import { type Campaign, countsOf, findCampaign, type Outcome } from '#domain/campaigns/campaign';
import { cycleRequest } from '#domain/campaigns/cycle-request';
import { holdingUp, isAdvance, resumptionsInFlight } from '#domain/campaigns/cycles';
import { stepPlan, underWay, withResults } from '#domain/campaigns/plan-progress';
import { precondition } from '#domain/errors';
import { startOrder } from '#domain/work-items/order';
import { attemptsIn } from '#operations/campaigns/plans';
import { campaignSpend, getCampaign, unrecordedResult } from '#operations/campaigns/queries';
import type { Step, StepResult } from '#operations/engine/step';
import { defineWorkflow } from '#operations/engine/workflow';
import type { ItemRun } from '../engine/item-run';
import { PinnedProject } from '../gates/pinned-project';
import { resolveGates } from '../gates/resolve-gates';
import { form } from './formation';
import { type Advance, advanceFailed, apply, campaignName, concluded, isPreview } from './outcome';

const MOST_FORMATIONS = 3;

/** Decides a campaign's next step. If that is another cycle, the cycle is admitted when this run settles. */
export const advanceWorkflow = defineWorkflow(
  { name: 'campaign-advance', version: 2, onFailure: (run: ItemRun) => (error) => advanceFailed(run, error) },
  async (run) => {
    const dryRun = () => pretendToAdvance(run);
    const decided = await run.step({ name: 'Begin Advance', dryRun }, (step) => beginAdvance(run, step));
    if (decided) return decided;
    const project = new PinnedProject(run, await resolveGates(run, 'formation'));
    return run.step({ name: 'Form Campaign' }, (step) => formCampaign(project, step));
  },
);

/** The outcomes that need no agent, among them that other work of the campaign is under way. */
function freeOutcome(run: ItemRun, campaign: Campaign): Outcome | undefined {
  const { context, item } = run;
  const items = context.ledger.read((ledger) => ledger.unfinished());
  const ahead = [...holdingUp(campaign.name, items), ...resumptionsInFlight(campaign.name, items)].find(
    (other) => !isAdvance(other) || startOrder(other, item) < 0,
  );
  if (ahead) return { decision: 'stood_down', reason: `${ahead.id} of this campaign is in flight` };
  const spend = campaignSpend(context, campaign);
  const next = context.ledger.read((ledger) => stepPlan(campaign, attemptsIn(ledger, campaign), () => spend));
  if (underWay(next).length > 0) return { decision: 'stood_down', reason: 'its plan goes on' };
  return outcomeWithoutAgent(campaign, spend, isPreview(run));
}

function pretendToAdvance(run: ItemRun): StepResult<Advance> {
  const campaign = getCampaign(run.context, campaignName(run));
  const outcome = { decision: 'advance', reason: 'dry run', objective: campaign.mission } as const;
  const { value, events } = concluded({ campaign, outcome });
  const cycle = cycleRequest(campaign, countsOf(campaign).cycles_completed + 1, { prompt: campaign.mission });
  return { value, events: [...events.slice(0, 1), cycle] };
}

/** Records the result that has arrived, and ends the advance if that settles it. */
async function beginAdvance(run: ItemRun, step: Step): Promise<StepResult<Advance | undefined>> {
  const request = run.root.payload as AdvanceRequest;
  const { campaign, outcome } = await step.once('arrival', async () => {
    const missed = request.run_result
      ? {}
      : unrecordedResult(run.context, getCampaign(run.context, request.campaign));
    const recorded = await run.context.campaigns.update((campaigns) => {
      const stored = findCampaign(campaigns, request.campaign);
      if (stored.project !== run.root.project)
        throw precondition(
          `campaign '${stored.name}' belongs to ${stored.project}; emit its advance for that project`,
        );
      const current = run.context.ledger.read((ledger) => withResults(stored, attemptsIn(ledger, stored)));
      return { campaign: recordArrival(current, { ...request, ...missed }, Date.now()), events: [] };
    });
    return { campaign: recorded.campaign, outcome: freeOutcome(run, recorded.campaign) };
  });
  const applied = outcome && (await step.once('apply', () => apply(run, campaign, outcome)));
  if (applied) return concluded(applied);
  const { cycles_completed, cycles_landed } = countsOf(campaign);
  return {
    value: undefined,
    summary: `${cycles_landed} of ${cycles_completed} cycles have landed`,
    events: [{ event_type: 'campaign_formation_requested', payload: { campaign: campaign.name } }],
  };
}

/** Holds no lock while it forms, and so forms again if the owner has changed the campaign meanwhile. */
async function formCampaign(project: PinnedProject, step: Step): Promise<StepResult<Advance>> {
  const { run } = project;
  for (let round = 1; round <= MOST_FORMATIONS; round++) {
    const { campaign, free } = await step.once(`read-${round}`, () => {
      const current = getCampaign(run.context, campaignName(run));
      return { campaign: current, free: freeOutcome(run, current) };
    });
    const { outcome, results } = free
      ? { outcome: free, results: undefined }
      : await form(project, step, `form${round}`, campaign);
    const applied = await step.once(`apply-${round}`, () => apply(run, campaign, outcome, results));
    if (applied) return concluded(applied, results);
  }
  throw precondition(
    `the campaign was changed during each of ${MOST_FORMATIONS} formations; resume and advance it when the changes are in`,
  );
}
