import type { Spend } from '../agents/cost';
import { invalid, precondition } from '../errors';
import { canonicalJson } from '../json';
import { overspent } from '../spend/budget';
import { questionWithChoices } from '../tasks/brief';
import { truncate } from '../text';
import { timestamp } from '../time';
import {
  type Campaign,
  type CampaignChange,
  type CampaignDefinition,
  type CampaignStatus,
  campaignEvent,
  cyclesSpent,
  maxCycles,
  maxStalled,
  statusOf,
} from './campaign';
import { checkBindingTextFits, definitionOf } from './definition';

export interface Raise {
  add_cycles: number;
  add_usd: number;
  add_tokens: number;
  add_stalled_cycles: number;
}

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

export function pause(campaign: Campaign): CampaignChange {
  requireStatus(campaign, 'pause', UNENDED);
  return quiet(
    campaign.status === 'paused' ? campaign : { ...campaign, status: 'paused', open_escalation: undefined },
  );
}

export function resume(campaign: Campaign, raise: Raise, spend: Spend | undefined): CampaignChange {
  requireStatus(campaign, 'resume', ['paused', 'escalated']);
  ownerOf(campaign);
  return quiet(reactivated(campaign, raise, spend));
}

export function decide(
  campaign: Campaign,
  decision: string,
  raise: Raise,
  spend: Spend | undefined,
  now: number,
): CampaignChange {
  requireStatus(campaign, 'decide', ['active', 'paused', 'escalated']);
  const memory_due = [...(campaign.memory_due ?? []), campaign.owner_decisions?.length ?? 0];
  const decided = { ...withDecision(campaign, decision, now, openQuestion(campaign)), memory_due };
  if (campaign.status === 'escalated') return quiet(reactivated(decided, raise, spend));
  const latest = campaign.owner_decisions?.at(-1);
  // Checked before the budget, so that the retry of an answer to an escalation is known as one.
  if (latest?.decision.trim() === decision.trim() && latest.authorized_by === campaign.authorized_by) {
    throw precondition(
      `campaign '${campaign.name}' already records this owner decision as its latest; nothing to apply`,
    );
  }
  if (raise.add_cycles || raise.add_usd || raise.add_tokens || raise.add_stalled_cycles) {
    throw precondition(
      `campaign '${campaign.name}' is ${campaign.status}, and a decision adds budget only to an escalated one; pause and resume it to add some`,
    );
  }
  // It was paused with its escalation still open, so this is the answer to that.
  const answers =
    campaign.status === 'paused' &&
    campaign.pending_run_result &&
    campaign.last_advance?.outcome.decision === 'escalate';
  return quiet(answers ? { ...decided, result_answered: true } : decided);
}

/** What a decision made now would answer. Pausing takes an escalation away, but not the outcome that raised it. */
function openQuestion({
  status,
  open_escalation,
  last_advance,
  pending_run_result,
  result_answered,
}: Campaign): string | undefined {
  const last = last_advance?.outcome;
  const paused =
    status === 'paused' && !result_answered && !pending_run_result?.landed && last?.decision === 'escalate';
  const asked = open_escalation ?? (paused ? last : undefined);
  return (
    asked && truncate(questionWithChoices(asked.question ?? asked.reason, asked.choices), LONGEST_QUESTION)
  );
}

/** An exhausted campaign is never made active: its next advance would only escalate again. */
function reactivated(campaign: Campaign, raise: Raise, spend: Spend | undefined): Campaign {
  const raised = withBudget(campaign, raise);
  if (raise.add_cycles === 0 && cyclesSpent(campaign)) {
    throw precondition(
      `campaign '${campaign.name}' has used all ${maxCycles(campaign)} of its cycles; allow more with --add-cycles`,
    );
  }
  const spent = overspent(raised.budget, spend);
  if (spent)
    throw precondition(
      `for campaign '${campaign.name}', ${spent}; allow more with --add-usd or --add-tokens`,
    );
  const result_answered = campaign.status === 'escalated' || campaign.result_answered || undefined;
  return { ...raised, status: 'active', open_escalation: undefined, result_answered };
}

function withBudget(campaign: Campaign, raise: Raise): Campaign {
  const limits = [
    ['max_cycles', maxCycles(campaign), raise.add_cycles],
    ['max_stalled_cycles', maxStalled(campaign), raise.add_stalled_cycles],
    ['max_usd', campaign.budget?.max_usd, raise.add_usd],
    ['max_tokens', campaign.budget?.max_tokens, raise.add_tokens],
  ] as const;
  const budget = { ...campaign.budget };
  for (const [key, limit, added] of limits) {
    if (!(added >= 0)) throw invalid(`${key} can only be raised; give a positive amount`);
    if (added === 0) continue;
    if (limit === undefined)
      throw precondition(
        `campaign '${campaign.name}' has no ${key} to raise; set one with \`foundry campaign edit\``,
      );
    if (limit + added > Number.MAX_SAFE_INTEGER)
      throw precondition(`adding ${added} would overflow ${key}; add less`);
    // In binary, 0.1 and 0.2 do not make 0.3.
    budget[key] = key === 'max_usd' ? Number((limit + added).toPrecision(15)) : limit + added;
  }
  return Object.keys(budget).length > 0 ? { ...campaign, budget } : campaign;
}

export const ended = (campaign: Campaign, status: 'completed' | 'cancelled'): Campaign => ({
  ...campaign,
  status,
  pending_run_result: undefined,
  result_answered: undefined,
  open_escalation: undefined,
});

export function complete(campaign: Campaign, reason: string, now: number): CampaignChange {
  if (campaign.status === 'completed') return quiet(campaign);
  requireStatus(campaign, 'complete', UNENDED);
  const completed = ended(withDecision(campaign, reason, now), 'completed');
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
    ...ended(campaign.authorized_by ? withDecision(campaign, details.reason, now) : campaign, 'cancelled'),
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
  const fields = definitionOf(definition);
  const changed = (Object.keys(fields) as (keyof CampaignDefinition)[]).filter(
    (key) => canonicalJson(fields[key]) !== canonicalJson(campaign[key]),
  );
  if (changed.length === 0)
    throw precondition(`campaign '${campaign.name}' already has this definition; nothing to apply`);
  const revised = withDecision({ ...campaign, ...fields }, `Changed ${changed.join(', ')}: ${reason}`, now);
  checkBindingTextFits(revised);
  return quiet(revised);
}
