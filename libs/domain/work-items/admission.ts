import { trialObjective } from '../campaigns/gate-trial';
import { issueObjective, parseIntakeRequest } from '../deliveries/issues';
import { parsePreviewRequest } from '../dependencies/plan';
import { conform, NONBLANK, openRecord } from '../documents/schema';
import { requestDigest } from '../events/emission';
import { type FoundryEvent, isWorkflowRoot, type RootType } from '../events/event';
import { workItemIdFor } from '../ids';
import { textAt } from '../json';
import { parseTaskRequest } from '../tasks/request';
import { parseLabels } from '../workers/fleet';
import { type ItemChange, itemEvent } from './lifecycle';
import { isRunning, type Lane, type WorkItem } from './work-item';

interface Purpose
  extends Pick<
    WorkItem,
    | 'kind'
    | 'objective'
    | 'depends_on'
    | 'not_before'
    | 'labels'
    | 'follows_up'
    | 'plan_objective'
    | 'issue_url'
    | 'mends_ci'
    | 'memory_loop'
    | 'lands_on'
    | 'priority'
    | 'attachments'
    | 'approved_by'
    | 'undoes'
    | 'upgrades'
    | 'needs_no_agent'
    | 'max_usd'
    | 'max_tokens'
  > {
  /** Without one, the root's source picks the lane. */
  lane?: Lane;
  usesAgent?: true;
  /** It may name the project `system`, to work on every project. */
  fleetWide?: true;
}

const TASK_KINDS = {
  iterate: 'maintenance',
  maintain: 'maintenance',
  remediation: 'remediation',
  release: 'release',
};

const ADVANCE_SCHEMA = openRecord(
  { campaign: NONBLANK },
  {
    plan_only: { type: 'boolean' },
    run_event_id: { type: 'string' },
    run_result: openRecord({ verdict: NONBLANK, landed: { type: 'boolean' } }),
  },
);

const housekeeping = (objective: string) => (): Purpose => ({ kind: 'workflow', objective, fleetWide: true });

const PURPOSES: Record<RootType, (root: FoundryEvent) => Purpose> = {
  execution_requested({ payload, source, throttle }) {
    const request = parseTaskRequest(payload);
    const {
      purpose,
      campaign,
      depends_on,
      worker_labels,
      github_issue: issue,
      approved_work: approved,
    } = request;
    const isCycle = source?.kind === 'campaign' && source.ref === campaign;
    return {
      kind: isCycle ? 'campaign_cycle' : purpose ? TASK_KINDS[purpose] : 'task',
      objective: issue ? issueObjective(issue) : request.prompt,
      max_usd: request.max_usd,
      max_tokens: request.max_tokens,
      follows_up: request.follows_up,
      plan_objective: isCycle ? request.plan_objective : undefined,
      issue_url: issue?.url,
      mends_ci: request.ci_failure === undefined || isCycle ? undefined : true,
      lands_on: request.scoped_task?.branch ?? request.onto_branch,
      memory_loop: throttle === 'full' ? request.memory_loop : undefined,
      lane: purpose && 'maintenance',
      priority: request.queue_priority || undefined,
      attachments: request.attached_files?.length ? request.attached_files : undefined,
      depends_on: depends_on?.length ? [...new Set(depends_on)] : undefined,
      not_before: request.not_before || undefined,
      labels: worker_labels?.length ? parseLabels(worker_labels) : undefined,
      undoes: request.undoes_work,
      upgrades: request.dependency_update?.package,
      ...(approved ? { approved_by: approved.approval.by, needs_no_agent: true } : { usesAgent: true }),
    };
  },
  campaign_advance_requested({ payload }) {
    const { campaign } = conform<{ campaign: string }>('the advance', ADVANCE_SCHEMA, payload);
    return { kind: 'workflow', objective: `Advance campaign ${campaign}`, lane: 'campaign', usesAgent: true };
  },
  issue_intake_started: ({ payload }) => ({
    kind: 'workflow',
    objective: `Queue the issues labelled ${parseIntakeRequest(payload).label}`,
  }),
  validation_requested({ project, payload }) {
    const campaign = textAt(payload, 'done_gates_of');
    return { kind: 'workflow', objective: campaign ? trialObjective(campaign) : `Validate ${project}` };
  },
  dependency_preview_requested({ project, payload }) {
    parsePreviewRequest(payload);
    return { kind: 'workflow', objective: `Preview the dependency updates of ${project}` };
  },
  project_run_started: ({ project }) => ({
    kind: 'maintenance',
    objective: `Maintain ${project}`,
    lane: 'maintenance',
  }),
  project_iteration_requested: ({ project }) => ({
    kind: 'maintenance',
    objective: `Find an improvement to ${project}`,
    lane: 'maintenance',
    usesAgent: true,
  }),
  maintenance_cycle_started: () => ({ ...housekeeping('Maintain every project')(), lane: 'maintenance' }),
  work_reconcile_started: housekeeping('Reconcile the ledger with git'),
  commit_digest_started: housekeeping('Write the commit digest'),
  ops_digest_started: housekeeping('Write the operations digest'),
  supply_chain_scan_started: housekeeping('Scan the supply chain'),
};

function purposeOf(root: FoundryEvent): Purpose {
  if (!isWorkflowRoot(root)) throw new Error(`${root.event_type} starts no workflow`);
  return PURPOSES[root.event_type](root);
}

export const isFleetWide = (root: FoundryEvent) => purposeOf(root).fleetWide === true;

/** True for an item that is running in a ledger which kept no run journals. */
export const hasNoJournal = (item: WorkItem) => isRunning(item) && item.attempt === undefined;

function laneOf({ source }: FoundryEvent): Lane {
  if (source?.kind === 'campaign') return 'campaign';
  return source?.kind === 'sentinel' ? 'maintenance' : 'interactive';
}

/** `projectProvider` is only asked for work that needs an agent and names none itself. */
export function admit(
  root: FoundryEvent,
  projectProvider: () => string,
  now: number,
  projectReviewer?: string,
): ItemChange {
  const { usesAgent, fleetWide: _fleetWide, lane = laneOf(root), ...purpose } = purposeOf(root);
  const isReviewed = usesAgent && root.event_type === 'execution_requested';
  const item: WorkItem = {
    id: workItemIdFor(root.id),
    project: root.project,
    ...purpose,
    provider: usesAgent && (textAt(root.payload, 'agent_provider') || projectProvider()),
    reviewer: (isReviewed && (textAt(root.payload, 'review_provider') || projectReviewer)) || undefined,
    lane,
    origin:
      textAt(root.payload, 'operator_origin') ??
      (root.source ? `${root.source.kind} ${root.source.ref}` : 'api'),
    source: root.source,
    submitted_at: root.occurred_at,
    state: 'queued',
    reason: 'ready',
    trace_id: root.trace_id,
    root_event_id: root.id,
    request_digest: requestDigest(root),
    attempt: 0,
    pending_root: root,
  };
  return { item, events: [root, itemEvent('work_item_submitted', item, now)] };
}
