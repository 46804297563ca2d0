import { precondition } from '../errors';
import { newRootEvent } from '../events/event';
import { listAt, textAt } from '../json';
import type { TaskRequest } from '../tasks/request';
import { admit } from './admission';
import { type ItemChange, itemEvent } from './lifecycle';
import { authorize } from './owner-actions';
import { isOpen, isSettled, rootOf, type WorkItem } from './work-item';

export interface Resumption {
  origin: string;
  /** Where the parent's work can be had, if anywhere. */
  ref: string | undefined;
  note: string;
  depends_on: string[];
  not_before: string;
}

/** The task that carries an open item on. The item itself stays as it is until that lands. */
export function resume(
  parent: WorkItem,
  unfinished: readonly WorkItem[],
  request: Resumption,
  provider: () => string,
  now: number,
): ItemChange {
  const operator_action = authorize('resume', parent, request.origin);
  const note = request.note.trim();
  const recorded = parent.disposition?.preservation_ref;
  if (request.ref === undefined && (note === '' || parent.kind === 'workflow')) {
    const cause = recorded
      ? `${recorded}, the work of ${parent.id}, no longer exists`
      : `${parent.id} has no preserved work`;
    throw precondition(
      `${cause}; ${parent.kind === 'workflow' ? 'run it again' : 'give a --note to start again from trunk'}, or close it`,
    );
  }
  const underWay = unfinished.find((item) => item.resumes === parent.id && !isSettled(item));
  if (underWay)
    throw precondition(
      `${parent.id} is already being resumed by ${underWay.id}; wait for that, or cancel it`,
    );

  const earlier = rootOf(parent)?.payload;
  const payload: TaskRequest = {
    workflow: 'task',
    prompt: parent.objective,
    operator_origin: request.origin,
    agent_provider: textAt(earlier, 'agent_provider'),
    base_ref: request.ref,
    depends_on: request.depends_on,
    not_before: request.not_before || undefined,
    earlier_outcome: `${parent.state}: ${parent.reason}`,
    owner_notes: [...listAt(earlier, 'owner_notes').map(String), ...(note ? [note] : [])],
  };
  const source = { kind: 'work_item', ref: parent.id } as const;
  const root = newRootEvent(
    { event_type: 'execution_requested', project: parent.project, source, payload },
    now,
  );
  const item = { ...admit(root, provider, now).item, resumes: parent.id, operator_action };
  return { item, events: [root, itemEvent('work_item_submitted', item, now)] };
}

/** An agent's own push to trunk, or its change to the checks, is for the owner alone to settle. */
export const needsOwner = ({ disposition }: WorkItem) =>
  disposition?.failure_kind === 'gates_changed' || (disposition?.trunk_arrivals?.length ?? 0) > 0;

/** The open items that `landed` makes good: those that go back, through resumptions, to the same first item. */
export function openLineage(
  landed: WorkItem,
  unfinished: readonly WorkItem[],
  get: (id: string) => WorkItem | undefined,
): WorkItem[] {
  if (landed.resumes === undefined) return [];
  const firstOf = (item: WorkItem) => {
    const seen = new Set([item.id]);
    let first = item.id;
    for (
      let parent = item.resumes;
      parent !== undefined && !seen.has(parent);
      parent = get(parent)?.resumes
    ) {
      seen.add(parent);
      first = parent;
    }
    return first;
  };
  const first = firstOf(landed);
  return unfinished.filter((item) => isOpen(item) && !needsOwner(item) && firstOf(item) === first);
}
