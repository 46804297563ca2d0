import { awaitsMerge } from '../deliveries/delivery';
import { invalid, precondition } from '../errors';
import { newRootEvent } from '../events/event';
import type { Rulings } from '../flows/request';
import { isObject, listAt, textAt } from '../json';
import { limitsFrom, type SpendLimits } from '../spend/budget';
import type { TaskRequest } from '../tasks/request';
import { compareTimes } from '../time';
import { admit } from './admission';
import { type ItemChange, itemEvent } from './lifecycle';
import { authorize } from './owner-actions';
import { isOpen, isSettled, isStranded, rootOf, type WorkItem } from './work-item';

/** Limits that it sets replace the parent's. */
export interface Resumption extends SpendLimits {
  origin: string;
  /** Where the parent's work can be had, if anywhere. */
  ref: string | undefined;
  /** For a follow-up that failed: the item that it followed up, if that still waits to be merged. */
  openBranchOf?: string;
  note: string;
  rulings?: Rulings;
  depends_on: string[];
  not_before: string;
}

/** The task that carries an open item on. The item itself stays as it is until that lands. */
export function resume(
  parent: WorkItem,
  lineage: readonly WorkItem[],
  request: Resumption,
  provider: () => string,
  now: number,
): ItemChange {
  const operator_action = authorize('resume', parent, request.origin);
  const note = request.note.trim();
  const follows_up = awaitsMerge(parent) ? (parent.follows_up ?? parent.id) : request.openBranchOf;
  // Its work is on the branch that the new task starts from.
  const ref = awaitsMerge(parent) ? undefined : request.ref;
  if (awaitsMerge(parent) && note === '')
    throw precondition(
      `${parent.id} waits to be merged; give a --note that says what to change on its branch`,
    );
  const startsAfresh = note !== '' || parent.disposition?.failure_kind === 'budget_spent';
  const recorded = parent.disposition?.preservation_ref;
  if (ref === undefined && follows_up === undefined && (!startsAfresh || parent.kind === 'workflow')) {
    const cause = recorded
      ? `${recorded}, the work of ${parent.id}, no longer exists`
      : `${parent.id} has no preserved work`;
    throw precondition(
      `${cause}; ${parent.kind === 'workflow' ? 'run it again' : 'give a --note to start again from trunk'}, or close it`,
    );
  }
  const underWay = lineage.find((item) => !isSettled(item) || isStranded(item));
  if (underWay)
    throw precondition(
      `the work of ${parent.id} is already being resumed by ${underWay.id}; wait for that, or cancel it`,
    );
  const [newest = parent] = lineage.toSorted((a, b) => compareTimes(b.submitted_at, a.submitted_at));
  if (request.rulings && compareTimes(newest.submitted_at, parent.submitted_at) > 0)
    throw precondition(
      `${parent.id} has been answered, and its flow went on as ${newest.id}; answer or resume that item`,
    );
  const pushed = follows_up === undefined ? lineage.find(awaitsMerge) : undefined;
  if (pushed)
    throw precondition(
      `the work of ${parent.id} waits to be merged as ${pushed.id}; resume that item to change it, or close it`,
    );
  const circular = request.depends_on.find((id) => lineage.some((item) => item.id === id));
  if (circular)
    throw invalid(`${circular} lands only when this task does, so the task cannot wait on it; leave it out`);

  const asked = rootOf(parent)?.payload;
  const earlier: Partial<TaskRequest> = isObject(asked) ? asked : {};
  const payload: TaskRequest = {
    workflow: 'task',
    // The objective of an issue's task or of a follow-up is only a heading.
    prompt: (parent.issue_url ?? parent.follows_up) ? (earlier.prompt ?? parent.objective) : parent.objective,
    github_issue: earlier.github_issue,
    scoped_task: earlier.scoped_task,
    flow_run: earlier.flow_run && { ...earlier.flow_run, rulings: request.rulings },
    graph_refresh: earlier.graph_refresh,
    // A follow-up leaves the loop with the item that waits to be merged.
    ...(follows_up === undefined && {
      memory_loop: parent.memory_loop,
      memory_loop_description: earlier.memory_loop_description,
    }),
    follows_up,
    follow_up_feedback: awaitsMerge(parent) ? undefined : earlier.follow_up_feedback,
    operator_origin: request.origin,
    agent_provider: textAt(earlier, 'agent_provider'),
    worker_labels: parent.labels,
    ...limitsFrom([request, parent]),
    base_ref: ref,
    depends_on: request.depends_on,
    not_before: request.not_before || undefined,
    earlier_outcome: awaitsMerge(parent) ? undefined : `${parent.state}: ${parent.reason}`,
    owner_notes: [...listAt(earlier, 'owner_notes').map(String), ...(note ? [note] : [])],
  };
  const source = { kind: 'work_item', ref: parent.id } as const;
  const root = newRootEvent(
    { event_type: 'execution_requested', project: parent.project, source, payload },
    now,
  );
  const campaign = follows_up && (parent.source?.kind === 'campaign' ? parent.source.ref : parent.campaign);
  const item = { ...admit(root, provider, now).item, resumes: parent.id, campaign, operator_action };
  return { item, events: [root, itemEvent('work_item_submitted', item, now)] };
}

/** An agent's own push to trunk, or its change to the checks, is for the owner alone to settle. */
export const needsOwner = ({ disposition }: WorkItem) =>
  disposition?.failure_kind === 'gates_changed' || (disposition?.trunk_arrivals?.length ?? 0) > 0;

type Lookup = (id: string) => WorkItem | undefined;

/** The item, the one that it resumes, and so on back to the first. */
export function ancestryOf(
  item: WorkItem,
  get: Lookup,
  parentOf = ({ resumes }: WorkItem) => resumes,
): WorkItem[] {
  const chain = [item];
  for (const each of chain) {
    const wanted = parentOf(each);
    const parent = wanted === undefined || chain.some(({ id }) => id === wanted) ? undefined : get(wanted);
    if (parent) chain.push(parent);
  }
  return chain;
}

/** The unfinished items that go back, through resumptions, to the same first item. */
export function lineageOf(item: WorkItem, unfinished: readonly WorkItem[], get: Lookup): WorkItem[] {
  const firstOf = (each: WorkItem) => ancestryOf(each, get).at(-1)?.id;
  const first = firstOf(item);
  return unfinished.filter((each) => firstOf(each) === first);
}

/** The open items that `landed` makes good. */
export const openLineage = (landed: WorkItem, unfinished: readonly WorkItem[], get: Lookup) =>
  lineageOf(landed, unfinished, get).filter(
    (item) => isOpen(item) && !needsOwner(item) && !awaitsMerge(item),
  );
