import { notFound } from '../errors';
import { type FoundryEvent, newRootEvent } from '../events/event';
import type { SpendLimits } from '../spend/budget';
import { withQuestion } from '../tasks/brief';
import type { TaskResult } from '../tasks/result';
import type { Verdict } from '../tasks/verdict';
import { findNamed } from '../text';
import { timestamp } from '../time';

export const CAMPAIGN_STATUSES = [
  'staged',
  'active',
  'paused',
  'escalated',
  'completed',
  'cancelled',
] as const;
export type CampaignStatus = (typeof CAMPAIGN_STATUSES)[number];

export type DoneEvidence =
  | { kind: 'gate'; command: string; required?: boolean; artifacts?: string[] }
  | { kind: 'review'; statement: string };

export interface Budget extends SpendLimits {
  max_cycles?: number;
  max_stalled_cycles?: number;
  stages?: { formation_prompt_bytes?: number };
}

/** The part of a campaign that its owner writes. */
export interface CampaignDefinition {
  name: string;
  project: string;
  mission: string;
  done_evidence: DoneEvidence[];
  intent_refs?: string[];
  context_paths?: string[];
  budget?: Budget;
  escalation?: string[];
  authorized_by?: string;
  agent_provider?: string;
  providers?: { formation?: string; execution?: string; review?: string };
  writable_repositories?: string[];
  status?: CampaignStatus;
}

export interface Escalation {
  reason: string;
  escalated_at: string;
  cycles_completed: number;
  cycles_landed: number;
  question?: string;
  choices?: string[];
}

/** What an advance came to. */
export type Outcome =
  | { decision: 'advance'; reason: string; objective: string }
  | { decision: 'done' | 'stood_down'; reason: string }
  | { decision: 'escalate'; reason: string; question?: string; choices?: string[] };

export interface OwnerDecision {
  decision: string;
  authorized_by: string;
  decided_at: string;
  /** What it answers, with the choices that were offered. */
  question?: string;
}

export const decisionText = ({ decision, question }: Pick<OwnerDecision, 'decision' | 'question'>) =>
  withQuestion(decision, question);

/** A change of status or of budget. Unlike a decision, it is shown to no agent. */
interface HistoryEntry {
  action: 'paused' | 'resumed' | 'raised' | 'completed' | 'cancelled';
  at: string;
  detail?: string;
}

export interface Campaign extends CampaignDefinition {
  added_at?: string;
  cycles_completed?: number;
  cycles_landed?: number;
  /** Cycles in a row that landed nothing. */
  stalled_cycles?: number;
  last_run_event_id?: string;
  owner_decisions?: OwnerDecision[];
  /** The places in `owner_decisions` of those that project memory has yet to learn. */
  memory_due?: number[];
  pending_run_result?: TaskResult;
  /** The owner has answered an escalation about the pending result, so it raises no other. */
  result_answered?: true;
  objective_history?: { cycle: number; objective: string; outcome?: Verdict & { landed: boolean } }[];
  open_escalation?: Escalation;
  /** What it had asked when it was paused, or what its cycle has asked since. */
  paused_escalation?: Escalation;
  history?: HistoryEntry[];
  failing_gates?: string[];
  /** Lets an advance that is taken over see that its outcome was applied already. */
  last_advance?: { event_id: string; outcome: Outcome };
  /** Saved with a cancellation that also ends running work, so that a crash cannot lose it. */
  stop_request?: { reason: string; discard: boolean };
}

/** A campaign's new record, and the events that commit with it. */
export interface CampaignChange {
  campaign: Campaign;
  events: FoundryEvent[];
}

export const withHistory = (
  campaign: Campaign,
  action: HistoryEntry['action'],
  now: number,
  detail?: string,
): Campaign => ({
  ...campaign,
  history: [...(campaign.history ?? []), { action, at: timestamp(now), detail }],
});

export const statusOf = ({ status }: Campaign) => status ?? 'staged';
export const hasEnded = ({ status }: Campaign) => status === 'completed' || status === 'cancelled';
export const countsOf = ({ cycles_completed = 0, cycles_landed = 0 }: Campaign) => ({
  cycles_completed,
  cycles_landed,
});
export const maxCycles = ({ budget }: Campaign) => budget?.max_cycles ?? 20;
export const maxStalled = ({ budget }: Campaign) => budget?.max_stalled_cycles ?? 3;
export const promptLimit = ({ budget }: Campaign) => budget?.stages?.formation_prompt_bytes ?? 32_768;
export const cyclesSpent = (campaign: Campaign) => countsOf(campaign).cycles_completed >= maxCycles(campaign);

/** Nothing leaves the choice to the project. */
export const providerOfStage = (
  { providers, agent_provider }: CampaignDefinition,
  stage: 'formation' | 'execution',
) => providers?.[stage] ?? agent_provider;

/** Who reviews a cycle that is not left to review itself. A project's reviewer comes before `agent_provider`, as before a task's. */
export const reviewerOfCycles = (
  { providers, agent_provider }: CampaignDefinition,
  projects: string | undefined,
) => providers?.review ?? (projects || (providers?.execution && agent_provider) || undefined);

export const findCampaign = (campaigns: readonly Campaign[], name: string) =>
  findNamed(campaigns, name, (hint) =>
    notFound(`there is no campaign "${name}"${hint}; \`foundry campaign list\` shows them`),
  );

export function campaignEvent(
  event_type: string,
  campaign: Campaign,
  details: object,
  now: number,
): FoundryEvent {
  const { name, project } = campaign;
  const payload = { campaign: name, project, ...countsOf(campaign), ...details };
  return newRootEvent({ event_type, project, source: { kind: 'campaign', ref: name }, payload }, now);
}
