import { precondition } from '../errors';
import { sha256 } from '../ids';
import { admit, type Offer } from './gate';
import type { Finding } from './records';
import { gistOf } from './shelves';
import { type Draft, existing } from './view';

export type Proposal = Pick<
  Finding,
  | 'finding_class'
  | 'category'
  | 'statement'
  | 'severity'
  | 'impact'
  | 'resolution_condition'
  | 'source_session_id'
>;

const fingerprintOf = (key: string, { finding_class, category, statement }: Proposal) =>
  sha256([key, finding_class, gistOf(category), gistOf(statement)].join('|')).slice(0, 16);

const isActive = ({ status }: Finding) => status === 'proposed' || status === 'confirmed';

/** A fingerprint holds the key, so a memory that has moved is searched under its `formerKeys` too. */
export function proposeFinding(
  draft: Draft,
  proposal: Proposal & Pick<Finding, 'origin' | 'tree'>,
  formerKeys: readonly string[] = [],
) {
  const fingerprint = fingerprintOf(draft.view.key, proposal);
  const earlier = [...new Set([...formerKeys, draft.view.key])]
    .flatMap((key) => draft.view.alike('finding', fingerprintOf(key, proposal)))
    .sort((a, b) => a.seq - b.seq);
  const active = earlier.find(isActive);
  if (active) return { finding: active, created: false };
  const finding = draft.put<Finding>({
    kind: 'finding',
    ...draft.stamp('finding'),
    ...proposal,
    source_session_id: draft.view.get('session', proposal.source_session_id ?? '')?.id,
    status: 'proposed',
    fingerprint,
    regression: earlier.at(-1)?.status === 'resolved',
  });
  return { finding, created: true };
}

const MOVES = {
  confirm: { from: ['proposed'], to: 'confirmed' },
  resolve: { from: ['confirmed'], to: 'resolved' },
  dismiss: { from: ['proposed', 'confirmed'], to: 'dismissed' },
} as const;
export type FindingMove = keyof typeof MOVES;

/** Findings only move forward. Repeating the last move changes nothing. */
export function moveFinding(draft: Draft, id: string, move: FindingMove, offer: Offer): Finding {
  const finding = existing(draft.view, 'finding', id);
  const { from, to } = MOVES[move];
  if (finding.status === to) return finding;
  if (!from.some((status) => status === finding.status)) {
    const fix =
      finding.status === 'proposed' ? 'confirm it first, or dismiss it' : 'propose it again if it holds';
    throw precondition(
      `${id} is ${finding.status}, and only a finding that is ${from.join(' or ')} can be ${to}; ${fix}`,
    );
  }
  return draft.put({ ...finding, status: to, [to]: admit(draft, finding, move, offer) });
}

/** For the operator alone. */
export function supersedeFinding(draft: Draft, id: string, by: string): Finding {
  const finding = existing(draft.view, 'finding', id);
  if (id === by || !isActive(finding) || !isActive(existing(draft.view, 'finding', by)))
    throw precondition(`${by} cannot supersede ${id}; name two findings that are each proposed or confirmed`);
  return draft.put({ ...finding, status: 'superseded', superseded_by: by });
}
