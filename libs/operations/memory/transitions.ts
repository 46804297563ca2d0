import { checkName } from '#domain/limits';
import {
  evidence_refs,
  finding_id,
  loop_id,
  marking,
  markingOptions,
  name,
  optionalText,
  reason,
  takes,
} from '#domain/memory/arguments';
import { type Marking, markOutcome } from '#domain/memory/decisions';
import { type FindingMove, moveFinding } from '#domain/memory/findings';
import { claimLoop, resolveLoop } from '#domain/memory/loops';
import { findingSummary, outcomeDetail } from '#domain/memory/state';
import { defineCall, given, holderOf, storable } from './call';
import { changeOnEvidence, type Evidenced } from './evidence';

// Who acts is fixed where a call is defined, so no argument can make an agent the operator.
type Actor = 'agent' | 'operator';

export const loopResolution = (actor: Actor) =>
  defineCall(
    takes({ loop_id }, { evidence_refs }),
    async (context, args: Evidenced & { loop_id: string }, caller) => {
      const { loop_id: id, evidence_refs } = args;
      const change = {
        action: 'resolve_loop',
        kind: 'open_loop',
        id,
        evidence_refs,
        presentTree: caller.tree,
        operator: actor === 'operator',
      } as const;
      const { status, resolution } = await changeOnEvidence(context, change, (draft, offer) =>
        resolveLoop(draft, id, offer),
      );
      return {
        id,
        status,
        resolved_at: resolution?.at ?? null,
        grade: resolution?.grade ?? null,
        evidence_refs: resolution?.evidence_refs ?? [],
      };
    },
  );

interface MarkingArguments extends Evidenced, Omit<Marking, 'applies_to'> {
  decision_id: string;
  applies_to?: string | string[];
}

export const outcomeMarking = (actor: Actor) =>
  defineCall(
    takes(marking, {
      ...markingOptions,
      ...(actor === 'operator' && { recurrence_guard: optionalText('What keeps it from happening again.') }),
    }),
    async (context, args: MarkingArguments) => {
      const { decision_id: id, evidence_refs, reason } = args;
      const operator = actor === 'operator';
      const appliesTo = [args.applies_to ?? []].flat().flatMap((subject) => given(subject) ?? []);
      const marked = storable(context, {
        outcome: args.outcome,
        severity: args.severity,
        corrected_rule: given(args.corrected_rule),
        recurrence_guard: operator ? given(args.recurrence_guard) : undefined,
        applies_to: appliesTo.length > 0 ? appliesTo : undefined,
      });
      const change = {
        action: 'mark_outcome',
        kind: 'decision',
        id,
        evidence_refs,
        reason,
        operator,
      } as const;
      const { outcome, superseded } = await changeOnEvidence(context, change, (draft, offer) =>
        markOutcome(draft, id, marked, offer),
      );
      return {
        ...outcomeDetail(outcome),
        decision_id: id,
        status: outcome.outcome,
        superseded: superseded ?? null,
      };
    },
  );

export function findingMove(move: FindingMove, actor: Actor) {
  const takesReason = move === 'dismiss' || actor === 'operator';
  return defineCall(
    takes({ finding_id }, { ...(takesReason && { reason }), evidence_refs }),
    async (context, args: Evidenced & { finding_id: string }, caller) => {
      const { finding_id: id, evidence_refs } = args;
      const change = {
        action: `${move}_finding`,
        kind: 'finding',
        id,
        evidence_refs,
        reason: takesReason ? args.reason : undefined,
        presentTree: caller.tree,
        operator: actor === 'operator',
      } as const;
      return findingSummary(
        await changeOnEvidence(context, change, (draft, offer) => moveFinding(draft, id, move, offer)),
      );
    },
  );
}

export const transitionCalls = {
  claim_open_loop: defineCall(
    takes(
      { loop_id, owner: name('Your name. Use the same one each time.') },
      { lane: { ...optionalText('A label that groups loops.'), maxLength: 200 } },
    ),
    async (context, args: { loop_id: string; owner: string; lane?: string }) => {
      const givenOwner = args.owner.trim();
      checkName('owner', givenOwner);
      const claim = { ...storable(context, { owner: givenOwner, lane: given(args.lane) }), givenOwner };
      const key = await holderOf(context, 'open_loop', args.loop_id);
      const { id, status, owner, lane } = await context.memory.change(
        key,
        { action: 'claim_loop' },
        (draft) => claimLoop(draft, args.loop_id, claim),
      );
      return { id, status, owner: owner ?? null, lane: lane ?? null };
    },
  ),
  mark_open_loop_resolved: loopResolution('agent'),
  mark_decision_outcome: outcomeMarking('agent'),
  confirm_finding: findingMove('confirm', 'agent'),
  resolve_finding: findingMove('resolve', 'agent'),
  dismiss_finding: findingMove('dismiss', 'agent'),
};
