import { precondition } from '../errors';
import { admit, type Offer, type Transition } from './gate';
import { type Decision, isLive, isTrap, type Outcome, type OutcomeName } from './records';
import { likenessOfText } from './shelves';
import { type Draft, existing } from './view';

const GATED: Partial<Record<OutcomeName, Transition>> = {
  validated: 'validate',
  incorrect: 'refute',
  reverted: 'refute',
};

type NewDecision = Pick<Decision, 'statement' | 'rationale' | 'origin'>;

const putActive = (draft: Draft, decision: NewDecision) =>
  draft.put<Decision>({ kind: 'decision', ...draft.stamp('decision'), ...decision, status: 'active' });

/** A live decision is not recorded twice, and a known trap does not come back to life by being restated. */
export function addDecision(draft: Draft, decision: NewDecision): { created?: Decision; warning?: string } {
  const alike = draft.view.alike('decision', likenessOfText(decision.statement));
  const trap = alike.findLast(isTrap);
  if (trap) {
    const rule = trap.outcome?.corrected_rule ?? trap.outcome?.reason ?? 'none was recorded';
    return {
      warning: `"${trap.statement}" is a known trap (${trap.id}, ${trap.status}), so it was not recorded. Corrected rule: ${rule}`,
    };
  }
  if (alike.some((each) => isLive(each) && each.statement === decision.statement)) return {};
  return { created: putActive(draft, decision) };
}

/** The owner may decide what was once found wrong. The trap then gives way, so that no prompt says both. */
export function addOwnersDecision(draft: Draft, decision: Pick<Decision, 'statement' | 'rationale'>): void {
  const traps = draft.view.alike('decision', likenessOfText(decision.statement)).filter(isTrap);
  if (traps.length === 0) return void addDecision(draft, { ...decision, origin: [] });
  const { id } = putActive(draft, { ...decision, origin: [] });
  for (const trap of traps) draft.put({ ...trap, status: 'superseded', superseded_by: id });
}

/** What the owner has undone is a trap from the start, and their word needs no evidence. */
export function addOwnersTrap(draft: Draft, decision: NewDecision, reason: string): Decision {
  const { id, seq } = draft.stamp('outcome');
  const outcome: Outcome = {
    id,
    seq,
    outcome: 'reverted',
    at: draft.at,
    evidence_refs: [],
    by_operator: true,
    reason,
  };
  return draft.put<Decision>({
    kind: 'decision',
    ...draft.stamp('decision'),
    ...decision,
    status: 'reverted',
    outcome,
  });
}

export type Marking = Pick<
  Outcome,
  'outcome' | 'corrected_rule' | 'recurrence_guard' | 'severity' | 'applies_to'
>;

/** Gives a decision its outcome, in the place of any earlier one. */
export function markOutcome(draft: Draft, id: string, marking: Marking, offer: Offer) {
  const decision = existing(draft.view, 'decision', id);
  const transition = GATED[marking.outcome];
  const trapped = isTrap(decision) ? decision.outcome : undefined;
  if (decision.status === 'superseded' && transition !== 'refute' && !offer.operator)
    throw precondition(`${id} was superseded by ${decision.superseded_by}; mark that decision instead`);
  if (trapped && transition === undefined && !offer.operator) {
    throw precondition(
      `${id} is a known trap, which "${marking.outcome}" cannot erase. Nothing changed. Mark it validated with evidence that is newer than its outcome, or ask the operator`,
    );
  }
  const since = trapped ? { created_at: trapped.at, seq: trapped.seq } : decision;
  const { id: outcomeId, seq } = draft.stamp('outcome');
  // Marking a trap again must not lose its lesson.
  const kept = transition === 'refute' ? trapped : undefined;
  const outcome: Outcome = {
    id: outcomeId,
    seq,
    outcome: marking.outcome,
    corrected_rule: marking.corrected_rule ?? kept?.corrected_rule,
    recurrence_guard: marking.recurrence_guard ?? kept?.recurrence_guard,
    severity: marking.severity ?? kept?.severity,
    applies_to: marking.applies_to ?? kept?.applies_to,
    ...admit(draft, decision, transition, { ...offer, reason: offer.reason ?? kept?.reason }, since),
  };
  draft.put({ ...decision, status: marking.outcome, outcome, superseded_by: undefined });
  return { decision, outcome, superseded: decision.outcome?.id };
}

/** Retires a decision that a later one replaces. It was not wrong, so it is no trap. */
export function supersedeDecision(draft: Draft, id: string, by: string): Decision {
  const decision = existing(draft.view, 'decision', id);
  if (id === by || !isLive(existing(draft.view, 'decision', by)))
    throw precondition(`${by} cannot supersede ${id}; name another decision that is live`);
  return draft.put({ ...decision, status: 'superseded', superseded_by: by });
}
