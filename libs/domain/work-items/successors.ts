// The items that carry an open item's work on. That item stays as it is until one of them lands.

import { awaitsMerge } from '../deliveries/delivery';
import { describeRedCi, standsForRedCi } from '../deliveries/trunk-ci';
import { invalid, precondition } from '../errors';
import { newRootEvent } from '../events/event';
import type { Rulings } from '../flows/request';
import { isObject, listAt, textAt } from '../json';
import type { SpendLimits } from '../spend/budget';
import { limitsFrom } from '../spend/budget';
import type { Accounts } from '../tasks/accounts';
import type { Approval } from '../tasks/approval';
import { questionWithChoices, withQuestion } from '../tasks/brief';
import type { ApprovedWork, TaskRequest } from '../tasks/request';
import { truncate } from '../text';
import { compareTimes } from '../time';
import { admit } from './admission';
import type { ItemChange } from './lifecycle';
import { itemEvent } from './lifecycle';
import { authorize } from './owner-actions';
import type { WorkItem } from './work-item';
import { isSettled, isStranded, rootOf } from './work-item';

/** An open item, with the unfinished items of its lineage and the ids of all the attempts so far, oldest first. */
export interface Parent {
  item: WorkItem;
  lineage: readonly WorkItem[];
  attempts: string[];
  /** For a follow-up that failed: the item that it followed up, if that still waits to be merged. */
  openBranchOf?: string;
}

/** Limits that it sets replace the parent's. */
export interface ResumeRequest extends SpendLimits {
  origin: string;
  /** Where the parent's work can be had, if anywhere. */
  ref: string | undefined;
  note: string;
  agent_provider?: string;
  review_provider?: string;
  rulings?: Rulings;
  depends_on: string[];
  not_before: string;
}

/** The task in which an agent carries the work on. */
export function resume(
  parent: Parent,
  request: ResumeRequest,
  provider: () => string,
  now: number,
): ItemChange {
  const { item, lineage } = parent;
  const operator_action = authorize('resume', item, request.origin);
  const note = request.note.trim();
  const follows_up = awaitsMerge(item) ? (item.follows_up ?? item.id) : parent.openBranchOf;
  // Its work is on the branch that the new task starts from.
  const ref = awaitsMerge(item) ? undefined : request.ref;
  if (awaitsMerge(item) && note === '')
    throw precondition(`${item.id} waits to be merged; give a --note that says what to change on its branch`);
  const isNoAttempt = standsForRedCi(item);
  const startsAfresh =
    note !== '' || item.disposition?.failure_kind === 'budget_spent' || item.undoes || isNoAttempt;
  if (ref === undefined && follows_up === undefined && (!startsAfresh || item.kind === 'workflow'))
    throw precondition(
      `${lackOfWork(item)}; ${item.kind === 'workflow' ? 'run it again' : 'give a --note to start again from trunk'}, or close it`,
    );
  assertFree(parent, follows_up);
  const [newest = item] = lineage.toSorted((a, b) => compareTimes(b.submitted_at, a.submitted_at));
  const isNewest = compareTimes(newest.submitted_at, item.submitted_at) <= 0;
  if (request.rulings && !isNewest)
    throw precondition(
      `${item.id} has been answered, and its flow went on as ${newest.id}; answer or resume that item`,
    );
  const circular = request.depends_on.find((id) => lineage.some((each) => each.id === id));
  if (circular)
    throw invalid(`${circular} lands only when this task does, so the task cannot wait on it; leave it out`);

  const inherited = inheritedRequest(item, follows_up);
  const agent_provider = request.agent_provider || inherited.agent_provider;
  const isSameAgent =
    (agent_provider ?? provider()) === (item.provider ?? inherited.agent_provider ?? provider());
  const payload: TaskRequest = {
    ...inherited,
    flow_run: inherited.flow_run && { ...inherited.flow_run, rulings: request.rulings },
    operator_origin: request.origin,
    agent_provider,
    review_provider: request.review_provider || inherited.review_provider,
    agent_model: isSameAgent ? inherited.agent_model : undefined,
    ...limitsFrom([request, item]),
    base_ref: ref,
    depends_on: request.depends_on,
    not_before: request.not_before || undefined,
    earlier_outcome: awaitsMerge(item) || isNoAttempt ? undefined : `${item.state}: ${item.reason}`,
    owner_notes: [...(inherited.owner_notes ?? []), ...(note ? [withQuestion(note, questionOf(item))] : [])],
  };
  // A later attempt has taken the conversation further than this item knows.
  const conversation = isSameAgent && isNewest ? item.conversation : undefined;
  return admitSuccessor(parent, payload, { operator_action, conversation }, provider, now);
}

export interface LandRequest {
  origin: string;
  /** The very commit that is approved. */
  commit: string;
  approved: ApprovedWork;
  accounts?: Accounts;
}

/** The item that takes the work through the checks and the merge queue, with no agent. */
export function approve(
  parent: Parent,
  { origin, commit, approved, accounts }: LandRequest,
  now: number,
): ItemChange {
  const { item, openBranchOf } = parent;
  const operator_action = authorize('land', item, origin);
  assertFree(parent, openBranchOf);
  const inherited = inheritedRequest(item, openBranchOf);
  const payload: TaskRequest = {
    ...inherited,
    agent_provider: item.provider ?? inherited.agent_provider,
    ...limitsFrom([item]),
    operator_origin: origin,
    base_ref: commit,
    approved_work: approved,
  };
  return admitSuccessor(
    parent,
    payload,
    { operator_action, accounts, conversation: item.conversation },
    () => '',
    now,
  );
}

export function lackOfWork({ id, disposition }: WorkItem): string {
  const recorded = disposition?.preservation_ref;
  return recorded ? `${recorded}, the work of ${id}, no longer exists` : `${id} has no preserved work`;
}

/** A lineage is carried on by one item at a time. */
export function assertFree({ item, lineage }: Parent, follows_up: string | undefined): void {
  const underWay = lineage.find((each) => !isSettled(each) || isStranded(each));
  if (underWay)
    throw precondition(
      `the work of ${item.id} is already being ${underWay.approved_by ? 'landed' : 'resumed'} by ${underWay.id}; wait for that, or cancel it`,
    );
  const pushed = follows_up === undefined ? lineage.find(awaitsMerge) : undefined;
  if (pushed)
    throw precondition(
      `the work of ${item.id} waits to be merged as ${pushed.id}; resume that item to change it, or close it`,
    );
}

/** What its agent or its reviewer asked. Foundry's own questions are about the run, and not about the work. */
function questionOf({ reason, disposition }: WorkItem): string | undefined {
  const { verdict, failure_kind, options } = disposition ?? {};
  return verdict === 'blocked_on_decision' && !failure_kind
    ? questionWithChoices(reason, options)
    : undefined;
}

/** An item that lands on its owner's word has no reviewer, and its request keeps that of the work. */
export const inheritedReviewer = (parent: WorkItem) =>
  parent.reviewer ?? textAt(rootOf(parent)?.payload, 'review_provider');

/** What every attempt at the work is asked. */
export function inheritedRequest(parent: WorkItem, follows_up: string | undefined): TaskRequest {
  const asked = rootOf(parent)?.payload;
  const earlier: Partial<TaskRequest> = isObject(asked) ? asked : {};
  return {
    workflow: 'task',
    // The objective of an issue's task or of a follow-up is only a heading.
    prompt: (parent.issue_url ?? parent.follows_up) ? (earlier.prompt ?? parent.objective) : parent.objective,
    ...Object.fromEntries(INHERITED.map((key) => [key, earlier[key]])),
    // A follow-up leaves the loop with the item that waits to be merged.
    ...(follows_up === undefined && {
      memory_loop: parent.memory_loop,
      memory_loop_description: earlier.memory_loop_description,
      dependency_update: earlier.dependency_update,
    }),
    follows_up,
    follow_up_feedback: awaitsMerge(parent) ? undefined : earlier.follow_up_feedback,
    conflicting_branch: follows_up && !awaitsMerge(parent) ? earlier.conflicting_branch : undefined,
    ci_failure: standsForRedCi(parent) ? describeRedCi(parent.ci) : earlier.ci_failure,
    agent_provider: textAt(earlier, 'agent_provider'),
    review_provider: inheritedReviewer(parent),
    worker_labels: parent.labels,
    onto_branch: earlier.scoped_task ? undefined : parent.lands_on,
    owner_notes: [
      ...listAt(earlier, 'owner_notes').map(String),
      ...(parent.messages ?? []).map(({ text }) => text),
    ],
  };
}

const INHERITED = [
  'github_issue',
  'scoped_task',
  'flow_run',
  'graph_refresh',
  'agent_model',
  'agent_effort',
  'queue_priority',
  'needs_approval',
  'attached_files',
  'campaign_mission',
  'campaign_escalation',
  'earlier_changes',
  'undoes_work',
] as const satisfies (keyof TaskRequest)[];

function admitSuccessor(
  { item: parent, attempts }: Parent,
  payload: TaskRequest,
  fields: Partial<WorkItem>,
  provider: () => string,
  now: number,
): ItemChange {
  const source = { kind: 'work_item', ref: parent.id } as const;
  const root = newRootEvent(
    { event_type: 'execution_requested', project: parent.project, source, payload },
    now,
  );
  const campaign =
    payload.follows_up && (parent.source?.kind === 'campaign' ? parent.source.ref : parent.campaign);
  const item = {
    ...admit(root, provider, now).item,
    resumes: parent.id,
    earlier: attempts,
    for_campaign: parent.kind === 'campaign_cycle' ? parent.source?.ref : parent.for_campaign,
    campaign,
    ...fields,
  };
  return { item, events: [root, itemEvent('work_item_submitted', item, now)] };
}

/** The verdict that landing the item's work would override, if any. */
export function overriddenVerdict(judged: WorkItem | undefined): Approval['overrode'] {
  if (!judged) return undefined;
  const { disposition, reason, state } = judged;
  const { verdict = state } = disposition ?? {};
  return verdict === 'complete' || verdict === 'remainder'
    ? undefined
    : { verdict, reason: truncate(reason, 300) };
}
