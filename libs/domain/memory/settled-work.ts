import { hasCode, messageOf } from '../errors';
import { oneLine, shortCommit } from '../text';
import { type Defect, isTerminal, type WorkItem } from '../work-items/work-item';
import { addOwnersTrap, markOutcome } from './decisions';
import type { AttestedRefs } from './evidence';
import { proposeFinding } from './findings';
import { addLoop, releaseLoop, resolveLoop } from './loops';
import type { LandedWork } from './records';
import type { Draft } from './view';

/** Makes text fit to be stored. */
export type Clean = (text: string) => string;

const originOf = ({ id }: WorkItem, receipt: string | undefined) => [
  `work_item:${id}`,
  ...(receipt ? [`receipt:${receipt}`] : []),
];

export function recordDefect(draft: Draft, item: WorkItem, defect: Defect, clean: Clean): void {
  proposeFinding(draft, {
    finding_class: 'gap',
    category: 'defect',
    statement: clean(defect.diagnosis),
    severity: 'medium',
    impact: `This did not land: ${oneLine(clean(item.objective), 300)}`,
    origin: originOf(item, defect.receipt),
    tree: defect.tree,
  });
}

export const gapsOf = ({ disposition }: WorkItem) =>
  disposition?.verdict === 'remainder' ? (disposition.gaps ?? []) : [];

/** The evidence that a landed item offers for its loop. */
export const resolvingRefs = ({ memory_loop, disposition }: WorkItem) =>
  memory_loop && disposition?.verdict === 'complete' && disposition.receipt
    ? [`receipt:${disposition.receipt}`]
    : [];

interface Landing {
  tree?: string;
  attested: AttestedRefs;
}

/** Records the work and its gaps, and resolves its loop. Returns the gate's refusal, if there is one. */
export function recordLanding(
  draft: Draft,
  item: WorkItem,
  { tree, attested }: Landing,
  clean: Clean,
): string | undefined {
  const { id, objective, memory_loop: loop } = item;
  const { landed_commit: commit = '', receipt } = item.disposition ?? {};
  draft.put({ kind: 'work_item', id, ...draft.moment, objective: clean(objective), commit, receipt });
  for (const description of new Set(gapsOf(item).map((gap) => clean(gap).trim())))
    if (description) addLoop(draft, { description, origin: originOf(item, receipt), tree });
  const refs = resolvingRefs(item);
  if (loop === undefined || refs.length === 0) return undefined;
  try {
    resolveLoop(draft, loop, { refs, attested });
    return undefined;
  } catch (error) {
    if (hasCode(error, 'FAILED_PRECONDITION', 'NOT_FOUND')) return messageOf(error);
    throw error;
  }
}

/** Notes that a landed item was reverted, and keeps the reason as a trap. If the work is back, that trap is lifted. */
export function recordUndoing(draft: Draft, item: WorkItem, clean: Clean): void {
  const { id, objective, undone, disposition } = item;
  const known = draft.view.get('work_item', id);
  if (known?.undone?.commit === undone?.commit) return;
  const work: LandedWork = known ?? {
    kind: 'work_item',
    id,
    ...draft.moment,
    objective: clean(objective),
    commit: disposition?.landed_commit ?? '',
  };
  if (work.undone) {
    const reason = `the revert ${shortCommit(work.undone.commit)} no longer stands`;
    markOutcome(
      draft,
      work.undone.trap,
      { outcome: 'unresolved' },
      { refs: [], attested: new Map(), operator: true, reason },
    );
  }
  if (!undone) return void draft.put({ ...work, undone: undefined });
  const reason = clean(undone.reason);
  const decision = {
    statement: oneLine(clean(objective), 400),
    rationale: `Landed as ${shortCommit(work.commit)}, and undone by ${shortCommit(undone.commit)}`,
    origin: originOf(item, undefined),
  };
  const trap = addOwnersTrap(draft, decision, reason).id;
  draft.put({ ...work, undone: { commit: undone.commit, reason, trap } });
}

/**
 * Takes a loop from an item that has ended. It goes to the newest item that carries the work on, or is released. An item
 * that was reopened gets a released loop back.
 */
export function passClaimOn(draft: Draft, ended: WorkItem, unfinished: readonly WorkItem[]): void {
  const loop = draft.view.get('open_loop', ended.memory_loop ?? '');
  if (loop?.status !== 'open') return;
  if (loop.owner === undefined && !isTerminal(ended))
    draft.put({ ...loop, owner: ended.id, updated_at: draft.at });
  if (loop.owner !== ended.id || !isTerminal(ended)) return;
  const heir = unfinished.findLast(({ id, memory_loop }) => memory_loop === loop.id && id !== ended.id);
  if (heir) draft.put({ ...loop, owner: heir.id, updated_at: draft.at });
  else releaseLoop(draft, loop.id);
}
