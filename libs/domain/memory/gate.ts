import { precondition } from '../errors';
import { failedRequired } from '../gates/gate';
import { receiptPassed } from '../receipts/receipt';
import { truncate } from '../text';
import {
  type AttestedRefs,
  admitsFailure,
  bearsProof,
  type CheckedWork,
  formatRef,
  isMemoryKind,
  PROOF_FIELDS,
  parseRef,
  REF_KINDS,
} from './evidence';
import {
  type Backing,
  type Decision,
  type Finding,
  type Grade,
  type Moment,
  type OpenLoop,
  refOf,
} from './records';
import { irrelevanceOf, type Subject } from './relevance';
import { type Draft, type MemoryView, projectOf } from './view';

export type Transition = 'resolve' | 'validate' | 'refute' | 'confirm' | 'dismiss';
type Target = OpenLoop | Decision | Finding;

/** What a caller puts forward for a change of status. */
export interface Offer {
  refs: readonly string[];
  attested: AttestedRefs;
  /** The operator needs no evidence, though any refs must still exist. */
  operator?: boolean;
  reason?: string;
  /** The tree of the checkout as it stands. */
  presentTree?: string;
}

interface Case extends Offer {
  view: MemoryView;
  target: Target;
  /** None for a change that needs no evidence. */
  transition?: Transition;
  /** Evidence that closes or validates the target must be newer than this. */
  since: Moment;
}

/** A fact that a chain of refs ends in. */
interface Proof extends Subject {
  failed: boolean;
  older: boolean;
  at: string;
}

const VERIFIED = 'a receipt:<id> from run_checks, or a landed work_item:<id> or commit:<sha>';
const REPORTED = `an agent_event:<id> whose details hold ${PROOF_FIELDS.join(', ').replace(/, (?=\w+$)/, ' or ')}, or a decision:<id> whose outcome rests on such evidence`;

/** Grades the evidence for a change of status, or refuses it and says what would do. */
export function admit(
  draft: Draft,
  target: Target,
  transition: Transition | undefined,
  offer: Offer,
  since: Moment = target,
): Backing {
  const { view } = draft;
  const { attested, operator, reason } = offer;
  const strict = projectOf(view)?.strict === true;
  const refuse = (cause: string) =>
    precondition(
      `${cause}. Nothing changed. Admissible: ${strict ? `${VERIFIED} (this project is strict)` : `${VERIFIED}; or ${REPORTED}`}`,
    );
  const refs = [...new Set(offer.refs.map((text) => existingRef(view, attested, text, refuse)))];
  const matter = { ...offer, view, target, transition, since };
  const objections = refs.flatMap((ref) => {
    const objection =
      objectionTo(matter, ref) ??
      (strict && gradeOf(ref) === 'reported' ? 'is only reported by an agent' : undefined);
    return objection === undefined ? [] : `${ref} ${objection}`;
  });
  const [objection] =
    refs.length === 0
      ? [`evidence_refs is empty, and saying so does not ${transition} ${refOf(target)}`]
      : objections;
  if (objection !== undefined && transition !== undefined && !operator) throw refuse(objection);
  const grade = refs.some((ref) => gradeOf(ref) === 'verified') ? 'verified' : 'reported';
  return {
    at: draft.at,
    evidence_refs: refs,
    grade: objection === undefined ? grade : undefined,
    proven_at: refs
      .flatMap((ref) => proofsBehind(matter, ref).proofs.map(({ at }) => at))
      .sort()
      .at(-1),
    by_operator: operator || undefined,
    reason,
  };
}

const gradeOf = (ref: string): Grade => (/^(receipt|work_item|commit):/.test(ref) ? 'verified' : 'reported');

function existingRef(
  view: MemoryView,
  attested: AttestedRefs,
  text: string,
  refuse: (cause: string) => Error,
): string {
  const ref = parseRef(text);
  if (!ref)
    throw refuse(`"${truncate(text, 80)}" is not <kind>:<id> with one of the kinds ${REF_KINDS.join(', ')}`);
  const found = isMemoryKind(ref.kind)
    ? view.get(ref.kind, ref.id)
    : attested.get(formatRef(ref))?.projectKey === view.key;
  if (!found) throw refuse(`${formatRef(ref)} does not exist in the project ${view.key}`);
  return formatRef(ref);
}

function proofsBehind(matter: Case, ref: string): { proofs: Proof[]; objection?: string } {
  const proofs: Proof[] = [];
  const reached = new Set([ref]);
  // A Set's iterator takes in what is added meanwhile, so this follows every chain, each link once.
  for (const link of reached) {
    const found = follow(matter, link);
    if (typeof found === 'string')
      return { proofs, objection: link === ref ? found : `rests on ${link}, which ${found}` };
    if (Array.isArray(found)) for (const next of found) reached.add(next);
    else proofs.push(found);
  }
  return { proofs };
}

function objectionTo(matter: Case, ref: string): string | undefined {
  const { transition, target } = matter;
  const { proofs, objection } = proofsBehind(matter, ref);
  if (objection !== undefined) return objection;
  const is = ref.startsWith('decision:') ? 'rests on evidence that is' : 'is';
  if (proofs.length === 0) return 'rests on nothing but other decisions';
  if (transition === undefined || transition === 'refute' || transition === 'confirm') return undefined;
  if (proofs.some(({ failed }) => failed)) return `${is} a record of a failure`;
  if (proofs.some(({ older }) => older))
    return `${is} older than ${matter.since === target ? refOf(target) : 'the outcome that it would overturn'}`;
  const confirmedOn = (target.kind === 'finding' && target.confirmed?.proven_at) || '';
  if (proofs.some(({ at }) => at < confirmedOn))
    return `${is} older than the evidence that confirmed ${refOf(target)}`;
  if (transition === 'validate' || target.kind === 'decision') return undefined;
  const closing = { ...matter, target, transition, failedChecks: failedChecksOf(matter) };
  const [irrelevance] = proofs.flatMap((proof) => irrelevanceOf(closing, proof) ?? []);
  return irrelevance && `${is} ${irrelevance}`;
}

export const confirmingRefs = (target: Target | undefined) =>
  (target?.kind === 'finding' && target.confirmed?.evidence_refs) || [];

function failedChecksOf(matter: Case): string[] {
  const checks = confirmingRefs(matter.target)
    .flatMap((ref) => proofsBehind(matter, ref).proofs)
    .flatMap(({ receipt }) => (receipt && !receiptPassed(receipt) ? receipt.checks : []));
  return [...new Set(failedRequired(checks).map(({ name }) => name))];
}

/** A task's receipt stands for its work, even when it is cited by its own id. */
function landedWith(view: MemoryView, receipt: string): CheckedWork | undefined {
  const work = view.all('work_item').findLast((each) => each.receipt === receipt);
  return work && { id: work.id, objective: work.objective, fate: work.undone ? 'undone' : 'landed' };
}

/** A proof, the refs that this one rests on, or an objection. */
function follow({ view, attested, target, since }: Case, link: string): Proof | string[] | string {
  const { kind, id = '' } = parseRef(link) ?? {};
  const outside = attested.get(link);
  if (link === refOf(target)) return 'is the target itself';
  if ([link, ...(outside?.aliases ?? [])].some((name) => target.origin.includes(name)))
    return `created ${refOf(target)}`;
  if (kind === 'open_loop' || kind === 'finding')
    return `is ${kind === 'finding' ? 'a finding' : 'a loop'}, and proves nothing`;
  if (kind === 'decision') {
    const outcome = view.get('decision', id)?.outcome;
    return outcome?.evidence_refs.length ? outcome.evidence_refs : 'has no outcome that rests on evidence';
  }
  const event = kind === 'agent_event' ? view.get(kind, id) : undefined;
  if (event) {
    // Senders often give whole seconds. A time in the future makes nothing newer than its place in the journal.
    const backdated = event.dated && Date.parse(event.occurred_at) + 1000 <= Date.parse(since.created_at);
    const proof = {
      at: event.created_at,
      report: JSON.stringify([event.summary, event.details]),
      failed: admitsFailure(event.details),
      older: event.seq <= since.seq || backdated === true,
    };
    return bearsProof(event) ? proof : 'is a bare statement';
  }
  const receipt = outside?.receipt;
  if (!receipt) return outside?.lack ?? 'no longer exists';
  const older = Date.parse(receipt.created_at) < Date.parse(since.created_at);
  const work = outside.work ?? landedWith(view, receipt.id);
  return { failed: !receiptPassed(receipt), older, at: receipt.created_at, receipt, work };
}

/** The refs outside the journal that the gate will need for these, through any chain of decisions. */
export function outsideRefs(view: MemoryView, refs: readonly string[]): string[] {
  const parsed = (texts: readonly string[]) => texts.flatMap((text) => parseRef(text) ?? []).map(formatRef);
  const reached = new Set(parsed(refs));
  for (const ref of reached) {
    const decision = ref.startsWith('decision:')
      ? view.get('decision', ref.slice('decision:'.length))
      : undefined;
    for (const next of parsed(decision?.outcome?.evidence_refs ?? [])) reached.add(next);
  }
  return [...reached].filter((ref) => gradeOf(ref) === 'verified');
}
