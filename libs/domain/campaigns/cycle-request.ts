import type { TaskRequest } from '../tasks/request';
import { type Campaign, decisionText, providerOfStage } from './campaign';

export function cycleRequest(
  campaign: Campaign,
  cycle: number,
  own: Pick<TaskRequest, 'prompt'> & Partial<TaskRequest>,
) {
  const { name, mission, escalation, owner_decisions = [] } = campaign;
  const payload: TaskRequest = {
    workflow: 'task',
    agent_provider: providerOfStage(campaign, 'execution'),
    ...own,
    owner_notes: owner_decisions.map(decisionText),
    campaign: name,
    campaign_cycle: cycle,
    campaign_mission: mission,
    campaign_escalation: escalation,
  };
  return {
    event_type: 'execution_requested',
    source: { kind: 'campaign', ref: name, cycle },
    payload,
  } as const;
}

export const advanceRequest = (
  campaign: Campaign,
  more: { operator_origin?: string; plan_only?: boolean } = {},
) =>
  ({
    event_type: 'campaign_advance_requested',
    project: campaign.project,
    source: { kind: 'campaign', ref: campaign.name },
    payload: {
      campaign: campaign.name,
      agent_provider: providerOfStage(campaign, 'formation'),
      ...(campaign.projects && { projects: campaign.projects }),
      ...more,
    },
  }) as const;
