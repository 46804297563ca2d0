import type { Spend } from '../agents/cost';
import { invalid, precondition } from '../errors';
import { canonicalJson, tryParseJson } from '../json';
import { questionWithChoices } from '../tasks/brief';
import { plural, truncate } from '../text';
import { timestamp } from '../time';
import { addsAnything, checkBudgetLeft, type Raise, withRaise } from './budget';
import {
  type Campaign,
  type CampaignChange,
  type CampaignDefinition,
  type CampaignStatus,
  campaignEvent,
  statusOf,
  withHistory,
} from './campaign';
import { checkBindingTextFits, definitionOf } from './definition';
import { withAnswer, withPlan } from './plan';
import { pausedEscalation } from './questions';

/** How a campaign is to go on. `escalated_at` names the question that its owner saw. */
export type Continuation = Raise & { escalated_at?: string };

const UNENDED: CampaignStatus[] = ['staged', 'active', 'paused', 'escalated'];
/** Every later formation is shown it, within a limit. */
const LONGEST_QUESTION = 1000;
const quiet = (campaign: Campaign): CampaignChange => ({ campaign, events: [] });

export function requireStatus(
  campaign: Campaign,
  command: string,
  accepted: readonly CampaignStatus[],
): void {
  if (!accepted.includes(statusOf(campaign))) {
    throw precondition(
      `campaign '${campaign.name}' is ${statusOf(campaign)}, and ${command} takes one that is ${accepted.join(' or ')}; \`foundry campaign show\` says what can be done`,
    );
  }
}

function ownerOf({ name, authorized_by }: Campaign): string {
  if (!authorized_by)
    throw precondition(
      `campaign '${name}' has no authorized_by; add an owner with \`foundry campaign edit\``,
    );
  return authorized_by;
}

function withDecision(campaign: Campaign, decision: string, now: number, question?: string): Campaign {
  const record = {
    decision: decision.trim(),
    authorized_by: ownerOf(campaign),
    decided_at: timestamp(now),
    question,
  };
  return { ...campaign, owner_decisions: [...(campaign.owner_decisions ?? []), record] };
}

export function pause(campaign: Campaign, now: number): CampaignChange {
  requireStatus(campaign, 'pause', UNENDED);
  if (campaign.status === 'paused') return quiet(campaign);
  return quiet({
    ...withHistory(campaign, 'paused', now),
    status: 'paused',
    open_escalation: undefined,
    paused_escalation: campaign.open_escalation,
  });
}

export function resume(
  campaign: Campaign,
  raise: Raise,
  spend: Spend | undefined,
  now: number,
): CampaignChange {
  requireStatus(campaign, 'resume', ['paused', 'escalated']);
  ownerOf(campaign);
  return quiet(withHistory(reactivated(campaign, raise, spend, now), 'resumed', now));
}

/** Lets the proposed plan run. `madeAt` is that of the plan that the owner saw, or empty if they do not say. */
export function approvePlan(
  campaign: Campaign,
  madeAt: string,
  spend: Spend | undefined,
  now: number,
): CampaignChange {
  requireStatus(campaign, 'approve', UNENDED);
  const { name, proposed_plan: plan } = campaign;
  if (!plan)
    throw precondition(
      `campaign '${name}' has no plan that waits for approval; \`foundry campaign show\` says where it stands`,
    );
  if (madeAt !== '' && madeAt !== plan.made_at)
    throw precondition(
      `campaign '${name}' has made another plan since, so nothing was approved; read that one`,
    );
  ownerOf(campaign);
  const none = { add_cycles: 0, add_usd: 0, add_tokens: 0, add_stalled_cycles: 0 };
  const approved = {
    ...withPlan(reactivated(campaign, none, spend, now), plan),
    result_answered: true as const,
  };
  return quiet(
    withHistory(approved, 'approved', now, `a plan of ${plural(plan.objectives.length, 'objective')}`),
  );
}

export function raiseBudget(campaign: Campaign, raise: Raise, now: number): CampaignChange {
  requireStatus(campaign, 'raise', UNENDED);
  const raised = withRaise(campaign, raise, now);
  if (raised === campaign)
    throw invalid('nothing was added; give --add-cycles, --add-usd, --add-tokens or --add-stalled-cycles');
  return quiet(raised);
}

export function decide(
  campaign: Campaign,
  decision: string,
  how: Continuation,
  spend: Spend | undefined,
  now: number,
): CampaignChange {
  requireStatus(campaign, 'decide', ['active', 'paused', 'escalated']);
  // A question that came during a pause was never put to the owner, so only a caller who names it answers it.
  const wasSeen = how.escalated_at !== undefined || campaign.last_advance?.outcome.decision === 'escalate';
  const asked = campaign.open_escalation ?? (wasSeen ? pausedEscalation(campaign) : undefined);
  const question =
    asked && truncate(questionWithChoices(asked.question ?? asked.reason, asked.choices), LONGEST_QUESTION);
  const memory_due = [...(campaign.memory_due ?? []), campaign.owner_decisions?.length ?? 0];
  // A plan that has not begun was made without this decision.
  const decided = {
    ...withDecision(campaign, decision, now, question),
    memory_due,
    proposed_plan: undefined,
  };
  if (campaign.status === 'escalated') return quiet(reactivated(decided, how, spend, now));
  const latest = campaign.owner_decisions?.at(-1);
  // Checked before the budget, so that the retry of an answer to an escalation is known as one.
  if (
    !asked &&
    latest?.decision.trim() === decision.trim() &&
    latest.authorized_by === campaign.authorized_by
  ) {
    throw precondition(
      `campaign '${campaign.name}' already records this owner decision as its latest; nothing to apply`,
    );
  }
  if (addsAnything(how)) {
    throw precondition(
      `campaign '${campaign.name}' is ${campaign.status}, and a decision adds budget only to an escalated one; add some with \`foundry campaign raise\``,
    );
  }
  if (!asked) return quiet(decided);
  const plan = withAnswer(campaign, asked.objective_id);
  return quiet({ ...decided, plan, result_answered: true, paused_escalation: undefined });
}

function reactivated(campaign: Campaign, raise: Raise, spend: Spend | undefined, now: number): Campaign {
  const raised = withRaise(campaign, raise, now);
  checkBudgetLeft(raised, raise, spend);
  const result_answered = campaign.status === 'escalated' || campaign.result_answered || undefined;
  return {
    ...raised,
    plan: campaign.open_escalation
      ? withAnswer(campaign, campaign.open_escalation.objective_id)
      : campaign.plan,
    status: 'active',
    open_escalation: undefined,
    paused_escalation: undefined,
    result_answered,
  };
}

export const ended = (
  campaign: Campaign,
  status: 'completed' | 'cancelled',
  reason: string,
  now: number,
): Campaign => ({
  ...withHistory(campaign, status, now, reason.trim()),
  status,
  pending_run_result: undefined,
  proposed_plan: undefined,
  result_answered: undefined,
  open_escalation: undefined,
  paused_escalation: undefined,
});

export function complete(campaign: Campaign, reason: string, now: number): CampaignChange {
  if (campaign.status === 'completed') return quiet(campaign);
  requireStatus(campaign, 'complete', UNENDED);
  const completed = ended(withDecision(campaign, reason, now), 'completed', reason, now);
  return {
    campaign: completed,
    events: [campaignEvent('campaign_completed', completed, { reason: reason.trim() }, now)],
  };
}

export interface Cancellation {
  reason: string;
  terminate_now: boolean;
  discard_work: boolean;
  aborted_event_id?: string;
  aborted_trace_id?: string;
}

export function cancel(
  campaign: Campaign,
  { terminate_now, discard_work, ...details }: Cancellation,
  now: number,
): CampaignChange {
  if (campaign.status === 'cancelled') return quiet(campaign);
  requireStatus(campaign, 'cancel', UNENDED);
  const discard = terminate_now && discard_work;
  const cancelled: Campaign = {
    ...ended(
      campaign.authorized_by ? withDecision(campaign, details.reason, now) : campaign,
      'cancelled',
      details.reason,
      now,
    ),
    stop_request: terminate_now ? { reason: details.reason, discard } : undefined,
  };
  const event = campaignEvent(
    'campaign_cancelled',
    cancelled,
    { ...details, terminated_now: terminate_now, discard_work: discard },
    now,
  );
  return { campaign: cancelled, events: [event] };
}

/** `basedOn` is the definition that the caller saw, or empty if they do not say. */
export function checkUnrevised(campaign: Campaign, basedOn: string): void {
  if (basedOn === '' || canonicalJson(tryParseJson(basedOn)) === canonicalJson(definitionOf(campaign)))
    return;
  throw precondition(
    `campaign '${campaign.name}' has been changed since you opened it, so nothing was saved; check it as it is now, and save again`,
  );
}

export function revise(
  campaign: Campaign,
  definition: CampaignDefinition,
  reason: string,
  now: number,
): CampaignChange {
  requireStatus(campaign, 'edit', UNENDED);
  if (definition.name !== campaign.name || definition.project !== campaign.project) {
    throw invalid(
      `the definition has another name or project than campaign '${campaign.name}'; add it as a new campaign instead`,
    );
  }
  // A key that Foundry does not know goes too, if the new definition lacks it.
  const cleared = Object.fromEntries(Object.keys(definitionOf(campaign)).map((key) => [key, undefined]));
  const fields = { ...cleared, ...definitionOf(definition) };
  const changed = (Object.keys(fields) as (keyof CampaignDefinition)[]).filter(
    (key) => canonicalJson(fields[key]) !== canonicalJson(campaign[key]),
  );
  if (changed.length === 0)
    throw precondition(`campaign '${campaign.name}' already has this definition; nothing to apply`);
  const isReplanned = changed.includes('mission') || changed.includes('projects');
  const plans = isReplanned && {
    plan: campaign.plan && { ...campaign.plan, outdated: true as const },
    proposed_plan: undefined,
  };
  const revised = withDecision(
    { ...campaign, ...fields, ...plans },
    `Changed ${changed.join(', ')}: ${reason}`,
    now,
  );
  checkBindingTextFits(revised);
  return quiet(revised);
}
