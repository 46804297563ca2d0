import { precondition } from '../errors';
import type { TaskResult } from '../tasks/result';
import { timestamp } from '../time';
import { type Campaign, countsOf, type Escalation } from './campaign';

function askedBy(campaign: Campaign, result: TaskResult | undefined, at: string): Escalation | undefined {
  if (result?.verdict !== 'blocked_on_decision') return undefined;
  const { finding, options } = result;
  return { reason: finding, question: finding, choices: options, escalated_at: at, ...countsOf(campaign) };
}

/** What a paused campaign has asked, and has had no answer to. */
export function pausedEscalation(campaign: Campaign): Escalation | undefined {
  const { status, paused_escalation, result_answered, pending_run_result, last_advance } = campaign;
  if (status !== 'paused') return undefined;
  if (paused_escalation || result_answered) return paused_escalation;
  // One that an earlier release paused has only the result or the outcome that asked, without its time.
  const last = last_advance?.outcome;
  const raised = last?.decision === 'escalate' && !pending_run_result?.landed;
  return (
    askedBy(campaign, pending_run_result, '') ??
    (raised ? { ...last, escalated_at: '', ...countsOf(campaign) } : undefined)
  );
}

/** A cycle may end while its campaign is paused. Its question may also be answered through its item, and that may land or ask another. */
export function escalationsAfter(
  campaign: Campaign,
  result: TaskResult,
  now: number,
): Pick<Campaign, 'open_escalation' | 'paused_escalation'> {
  const { status, open_escalation: open, paused_escalation: paused } = campaign;
  // A new question has a new time, by which an answer to the old one is known as stale.
  const asked = askedBy(campaign, result, timestamp(now));
  if (status === 'paused') return { paused_escalation: asked ?? (result.landed ? undefined : paused) };
  if (!open?.question) return {};
  const reason = 'its question was answered through its cycle, which has landed; resume the campaign';
  const settled = { reason, escalated_at: timestamp(now), ...countsOf(campaign) };
  return { open_escalation: asked ?? (result.landed ? settled : open) };
}

/** `seen` is the time of the question that the caller saw, or empty if they saw none. */
export function checkStillAsked(name: string, open: Escalation | undefined, seen: string | undefined): void {
  if (seen === undefined || seen === (open?.escalated_at ?? '')) return;
  throw precondition(
    open
      ? `campaign '${name}' has asked something else since, so nothing was changed; read that, and answer it`
      : `the question of campaign '${name}' has been settled since, so nothing was changed; look at the campaign again`,
  );
}
