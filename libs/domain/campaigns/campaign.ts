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

export interface DoneGate {
  kind: 'gate';
  command: string;
  required?: boolean;
  artifacts?: string[];
  /** Whose trunk it runs on, if not that of the campaign's `project`. */
  project?: string;
  /** It runs in a folder that holds every trunk, each under its project's name. */
  all_projects?: boolean;
}

export type DoneEvidence = DoneGate | { kind: 'review'; statement: string };

export interface Budget extends SpendLimits {
  max_cycles?: number;
  max_stalled_cycles?: number;
  max_parallel?: number;
  stages?: { formation_prompt_bytes?: number };
}

/** The part of a campaign that its owner writes. */
export interface CampaignDefinition {
  name: string;
  project: string;
  /** The others that it may change. */
  projects?: string[];
  approve_plans?: boolean;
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
  /** The objective of the plan whose question it is. */
  objective_id?: string;
}

/** What an advance came to. With `advance`, its `objectives` are run as a plan. With any other decision they are only proposed. */
export type Outcome = { reason: string; objectives?: Objective[] } & (
  | { decision: 'advance'; objective: string; project?: string }
  | { decision: 'done' | 'stood_down' }
  | ({ decision: 'escalate' } & Pick<Escalation, 'question' | 'choices' | 'objective_id'>)
);

export interface Objective {
  id: string;
  project: string;
  objective: string;
  /** It starts when these have landed. */
  after: string[];
}

/** How an objective's cycle ended, as far as its owner has carried it on. */
export interface CycleResult {
  /** `gaps` has landed too. */
  ending: 'landed' | 'gaps' | 'question' | 'error' | 'not_landed';
  item: string;
  summary: string;
  choices?: string[];
  commit?: string;
  account?: string;
  /** Where its work is kept. */
  ref?: string;
}

export interface PlannedObjective extends Objective {
  base_ref?: string;
  cycle?: number;
  /** Unset while its cycle is under way, also for a second time. */
  result?: CycleResult;
  /** It has been counted among the stalled cycles. */
  stalled?: true;
  /** The owner has answered the escalation about its result. */
  answered?: true;
  /** A formation has seen its gaps. */
  replanned?: true;
}

export interface Plan {
  reason: string;
  made_at: string;
  objectives: PlannedObjective[];
  /** The mission or the projects have changed since it was made. */
  outdated?: true;
}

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
  action: 'paused' | 'resumed' | 'approved' | 'raised' | 'completed' | 'cancelled';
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
  /** Once a campaign has one, all its cycles come from plans. What has landed stays in the next. */
  plan?: Plan;
  /** It runs once the owner approves it, or advances a campaign whose plans need no approval. */
  proposed_plan?: Plan;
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
export const maxParallel = ({ budget }: Campaign) => budget?.max_parallel ?? 1;
/** A definition with none of these keys is offered no plan, and so forms before each cycle. */
export const usesPlans = ({ projects, budget, approve_plans, plan }: Campaign) =>
  Boolean(projects?.length || budget?.max_parallel || approve_plans || plan);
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
