import {
  type Campaign,
  type CampaignChange,
  hasEnded,
  maxCycles,
  maxParallel,
  maxStalled,
  type Plan,
  statusOf,
} from '#domain/campaigns/campaign';
import { definitionOf, ignoredKeys } from '#domain/campaigns/definition';
import { stateOfObjective } from '#domain/campaigns/plan-progress';
import { pausedEscalation } from '#domain/campaigns/questions';
import { projectsOf } from '#domain/campaigns/scope';
import {
  advanceCampaign,
  approveCampaignPlan,
  cancelCampaign,
  completeCampaign,
  decideCampaign,
  pauseCampaign,
  raiseCampaignBudget,
  resumeCampaign,
} from '#operations/campaigns/controls';
import { addCampaign, reviseCampaign } from '#operations/campaigns/definitions';
import {
  campaignSpend,
  campaignStanding,
  getCampaign,
  listCampaigns,
  openEscalation,
} from '#operations/campaigns/queries';
import { listCampaignWork } from '#operations/campaigns/work';
import type { Context } from '#operations/context';
import type { Handlers } from '../handlers-type';
import { itemToWire } from '../work-items/wire';

const planToWire = (campaign: Campaign, plan: Plan | undefined) =>
  plan && {
    ...plan,
    objectives: plan.objectives.map((each) => ({
      ...each,
      state: stateOfObjective(each, hasEnded(campaign)),
      summary: each.result?.summary,
    })),
  };

export const campaignToWire = (context: Context, campaign: Campaign) => ({
  ...campaign,
  ...campaignStanding(context, campaign),
  status: statusOf(campaign),
  max_cycles: maxCycles(campaign),
  open_escalation: openEscalation(context, campaign),
  paused_escalation: pausedEscalation(campaign),
  proposed_plan: planToWire(campaign, campaign.proposed_plan),
});

export function campaignHandlers(context: Context) {
  const summary = (campaign: Campaign) => campaignToWire(context, campaign);
  const detail = (campaign: Campaign) => ({
    campaign: {
      ...summary(campaign),
      done_evidence: campaign.done_evidence.map((each) => ({
        ...each,
        required: each.kind === 'gate' && each.required !== false,
      })),
      plan: planToWire(campaign, campaign.plan),
      projects: projectsOf(campaign),
      max_parallel: maxParallel(campaign),
      stage_providers: campaign.providers,
      max_usd: campaign.budget?.max_usd,
      max_tokens: campaign.budget?.max_tokens,
      max_stalled_cycles: maxStalled(campaign),
      spend: campaignSpend(context, campaign),
      warnings: ignoredKeys(campaign),
      definition_json: JSON.stringify(definitionOf(campaign), null, 2),
    },
  });
  const changed = ({ campaign, events }: CampaignChange) => ({
    ...detail(campaign),
    event_id: events[0]?.id,
  });
  return {
    addCampaign: async ({ definition_json }) => detail(await addCampaign(context, definition_json)),
    reviseCampaign: async (request) => detail(await reviseCampaign(context, request)),
    raiseCampaignBudget: async (request) => changed(await raiseCampaignBudget(context, request)),
    approveCampaignPlan: async (request) => changed(await approveCampaignPlan(context, request)),
    async listCampaignWork({ name }) {
      const { work, stages } = listCampaignWork(context, name);
      return { stages, work: work.map((each) => ({ ...each, item: itemToWire(each.item) })) };
    },
    listCampaigns: async ({ project }) => ({ campaigns: listCampaigns(context, project).map(summary) }),
    getCampaign: async ({ name }) => detail(getCampaign(context, name)),
    pauseCampaign: async (request) => changed(await pauseCampaign(context, request)),
    resumeCampaign: async (request) => changed(await resumeCampaign(context, request)),
    decideCampaign: async (request) => changed(await decideCampaign(context, request)),
    completeCampaign: async (request) => changed(await completeCampaign(context, request)),
    cancelCampaign: async (request) => changed(await cancelCampaign(context, request)),
    async advanceCampaign({ name, operator_origin, plan_only }) {
      const { campaign, root, dispatched, in_flight } = await advanceCampaign(
        context,
        name,
        operator_origin,
        plan_only,
      );
      return {
        ...detail(campaign),
        event_id: root?.id,
        span_id: root?.span_id,
        work_item_id: dispatched?.id,
        in_flight,
      };
    },
  } satisfies Handlers;
}
