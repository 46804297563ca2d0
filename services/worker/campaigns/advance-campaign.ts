import { outcomeWithoutAgent, recordArrival } from '#domain/campaigns/advance';
import { type Campaign, countsOf, findCampaign, type Outcome } from '#domain/campaigns/campaign';
import { holdingUp, isAdvance } from '#domain/campaigns/cycles';
import { precondition } from '#domain/errors';
import { parseTaskRequest } from '#domain/tasks/request';
import { startOrder } from '#domain/work-items/order';
import { campaignSpend, getCampaign, unrecordedResult } from '#operations/campaigns/queries';
import type { Block } from '../engine/block';
import type { Run } from '../engine/run';
import { form } from './formation';
import { advanceFailed, apply, campaignName, concluded, cycleRoot } from './outcome';

const MOST_FORMATIONS = 3;

/** The outcomes that need no agent, among them that other work of the campaign is under way. */
function freeOutcome({ context, item }: Run, campaign: Campaign): Outcome | undefined {
  const items = context.ledger.read((ledger) => ledger.unfinished());
  const ahead = holdingUp(campaign.name, items).find(
    (other) => !isAdvance(other) || startOrder(other, item) < 0,
  );
  if (ahead) return { decision: 'stood_down', reason: `${ahead.id} of this campaign is in flight` };
  return outcomeWithoutAgent(campaign, campaignSpend(context, campaign));
}

/** Records the result that has arrived, and ends the advance if that settles it. */
export const beginAdvance: Block = {
  name: 'Begin Advance',
  kind: 'mutator',
  consumes: ['campaign_advance_requested'],

  simulate({ run }) {
    const campaign = getCampaign(run.context, campaignName(run));
    const [completed] = concluded({
      campaign,
      outcome: { decision: 'advance', reason: 'dry run', objective: campaign.mission },
    }).events;
    return [
      ...(completed ? [completed] : []),
      cycleRoot(campaign, countsOf(campaign).cycles_completed + 1, campaign.mission),
    ];
  },

  async execute(scope) {
    const { run } = scope;
    const request = run.latest('campaign_advance_requested');
    const { campaign, outcome } = await scope.step('arrival', async () => {
      const missed = request.run_result
        ? {}
        : unrecordedResult(run.context, getCampaign(run.context, request.campaign));
      const recorded = await run.context.campaigns.update((campaigns) => {
        const stored = findCampaign(campaigns, request.campaign);
        if (stored.project !== run.root.project)
          throw precondition(
            `campaign '${stored.name}' belongs to ${stored.project}; emit its advance for that project`,
          );
        return { campaign: recordArrival(stored, { ...request, ...missed }), events: [] };
      });
      return { campaign: recorded.campaign, outcome: freeOutcome(run, recorded.campaign) };
    });
    const applied = outcome && (await scope.step('apply', () => apply(run, campaign, outcome)));
    if (applied) return concluded(applied);
    const { cycles_completed, cycles_landed } = countsOf(campaign);
    const summary = `${cycles_landed} of ${cycles_completed} cycles have landed`;
    return {
      success: true,
      summary,
      events: [{ event_type: 'campaign_formation_requested', payload: { campaign: campaign.name } }],
    };
  },

  afterError: advanceFailed,
};

/** Holds no lock while it forms, and so forms again if the owner has changed the campaign meanwhile. */
export const formCampaign: Block = {
  name: 'Form Campaign',
  kind: 'observer',
  consumes: ['gate_resolution_completed'],
  accepts: (_trigger, run) => run.latest('gate_resolution_completed').workflow === 'formation',

  async execute(scope) {
    const { run } = scope;
    for (let round = 1; round <= MOST_FORMATIONS; round++) {
      const { campaign, free } = await scope.step(`read-${round}`, () => {
        const current = getCampaign(run.context, campaignName(run));
        return { campaign: current, free: freeOutcome(run, current) };
      });
      const { outcome, results } = free
        ? { outcome: free, results: undefined }
        : await form(scope, `form${round}`, campaign);
      const applied = await scope.step(`apply-${round}`, () => apply(run, campaign, outcome, results));
      if (applied) return concluded(applied, results);
    }
    throw precondition(
      `the campaign was changed during each of ${MOST_FORMATIONS} formations; resume and advance it when the changes are in`,
    );
  },

  afterError: advanceFailed,
};

/** The advance that this emits is admitted in the same commit as the cycle's settlement. */
export const requestAdvance: Block = {
  name: 'Request Advance',
  kind: 'observer',
  consumes: ['task_run_completed'],
  // Work that was pushed for merging is reported when it has been merged, or turned down.
  accepts: (_trigger, run) =>
    run.item.kind === 'campaign_cycle' &&
    run.root.throttle === 'full' &&
    !run.latest('task_run_completed').delivery,

  async execute({ run }) {
    const { campaign = '', agent_provider } = parseTaskRequest(run.root.payload);
    const run_event_id = run.journal.history.events.findLast(
      ({ event_type }) => event_type === 'task_run_completed',
    )?.id;
    const payload = { campaign, agent_provider, run_event_id, run_result: run.latest('task_run_completed') };
    const advance = {
      event_type: 'campaign_advance_requested',
      source: { kind: 'campaign', ref: campaign },
      payload,
    } as const;
    return { success: true, summary: `campaign ${campaign} is told`, events: [advance] };
  },

  afterError: () => [],
};
