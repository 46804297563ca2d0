import type { FoundryEvent } from '../events/event';
import { workItemIdFor } from '../ids';
import { textAt } from '../json';
import { parseTaskRequest } from '../tasks/request';
import { type ItemChange, itemEvent } from './lifecycle';
import { isRunning, type Lane, type WorkItem } from './work-item';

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
  work_reconcile_started: () => ({ kind: 'workflow', objective: 'Reconcile the ledger with git' }),
};

export const isWorkflowRoot = ({ event_type }: FoundryEvent) => Object.hasOwn(ROOTS, event_type);

/** Whether a root may name the project `system`, to work on every project. */
export const isFleetWide = ({ event_type }: FoundryEvent) => event_type === 'work_reconcile_started';

/** True for an item that is running in a ledger which kept no run journals. */
export const hasNoJournal = (item: WorkItem) => isRunning(item) && item.attempt === undefined;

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
