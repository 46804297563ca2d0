import type { FoundryEvent } from '../events/event';
import { workItemIdFor } from '../ids';
import { textAt } from '../json';
import { parseTaskRequest } from '../tasks/request';
import { type ItemChange, itemEvent } from './lifecycle';
import { isRunning, isWaiting, type Lane, rootOf, type WorkItem } from './work-item';

type Purpose = Pick<WorkItem, 'kind' | 'objective' | 'depends_on' | 'not_before' | 'provider'>;

/** The roots that set off a workflow. Any other event is only logged, so no client can forge a later step. */
const ROOTS: Record<string, (root: FoundryEvent) => Purpose> = {
  execution_requested: ({ payload }) => {
    const request = parseTaskRequest(payload);
    return {
      kind: 'task',
      objective: request.prompt,
      depends_on: request.depends_on?.length ? [...new Set(request.depends_on)] : undefined,
      not_before: request.not_before || undefined,
      provider: request.agent_provider || undefined,
    };
  },
  validation_requested: ({ project }) => ({ kind: 'workflow', objective: `Validate ${project}` }),
};

export const isWorkflowRoot = ({ event_type }: FoundryEvent) => Object.hasOwn(ROOTS, event_type);

/** True for an item from a ledger that kept no run journal, or no root to start from. */
export function cannotBeRun(item: WorkItem): boolean {
  return isRunning(item) ? item.attempt === undefined : isWaiting(item) && rootOf(item) === undefined;
}

function laneOf({ source }: FoundryEvent): Lane {
  if (source?.kind === 'campaign') return 'campaign';
  return source?.kind === 'sentinel' ? 'maintenance' : 'interactive';
}

/** `projectProvider` is only asked for a task that names no provider itself. */
export function admit(root: FoundryEvent, projectProvider: () => string, now: number): ItemChange {
  const purpose = ROOTS[root.event_type]?.(root) ?? { kind: 'workflow', objective: root.event_type };
  const item: WorkItem = {
    id: workItemIdFor(root.id),
    project: root.project,
    ...purpose,
    provider: purpose.kind === 'task' ? (purpose.provider ?? projectProvider()) : undefined,
    lane: laneOf(root),
    origin:
      textAt(root.payload, 'operator_origin') ??
      (root.source ? `${root.source.kind} ${root.source.ref}` : 'api'),
    source: root.source,
    submitted_at: root.occurred_at,
    state: 'queued',
    reason: 'ready',
    trace_id: root.trace_id,
    root_event_id: root.id,
    attempt: 0,
    pending_root: root,
  };
  return { item, events: [root, itemEvent('work_item_submitted', item, now)] };
}
