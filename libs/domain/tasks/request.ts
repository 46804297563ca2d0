import type { Effort } from '../agents/provider';
import { EFFORTS } from '../agents/provider';
import { ISSUE_SCHEMA, type Issue } from '../deliveries/issues';
import { DEPENDENCY_UPDATE_SCHEMA, type DependencyUpdate } from '../dependencies/assignment';
import { between, conform, listOf, NONBLANK, record, type Schema } from '../documents/schema';
import { invalid } from '../errors';
import { FLOW_RUN_SCHEMA, type FlowRun, GRAPH_REFRESH_SCHEMA } from '../flows/request';
import { checkRunBranch, SCOPED_TASK_SCHEMA, type ScopedTask } from '../scoped/scoped-task';
import type { SpendLimits } from '../spend/budget';
import { parseTimestamp } from '../time';
import type { Approval, Undoing } from './approval';
import type { Attachment } from './attachments';
import { ATTACHMENTS_SCHEMA, checkAttachments } from './attachments';
import { HIGHEST_PRIORITY } from './limits';
import type { Remains } from './result';

/** The part of a request that lands work with no agent. */
export interface ApprovedWork {
  approval: Approval;
  /** Left undone, by the verdict of its reviewer. */
  gaps?: string[];
  /** The subjects of the commits that it takes in. */
  commits?: string[];
  /** Where the work is kept, and stays if it does not land. */
  remains?: Remains;
}

/** A pull request's branch, and its head, which conflicts with trunk. */
export interface ConflictingBranch {
  branch: string;
  commit: string;
}

const PURPOSES = ['iterate', 'maintain', 'remediation', 'release'] as const;

/** Its limits bind the whole lineage, in the place of its project's. */
export interface TaskRequest extends SpendLimits {
  workflow?: 'task';
  prompt: string;
  agent_provider?: string;
  /** In the place of its project's reviewer. */
  review_provider?: string;
  /** For the coding agent. Its reviewer keeps its own. */
  agent_model?: string;
  agent_effort?: Effort;
  /** The higher starts first. */
  queue_priority?: number;
  /** A local branch to land on, instead of trunk. */
  onto_branch?: string;
  needs_approval?: boolean;
  attached_files?: Attachment[];
  /** A branch, a commit or `bundle:<path>` whose work the task carries on. */
  base_ref?: string;
  operator_origin?: string;
  depends_on?: string[];
  not_before?: string;
  /** Only a worker with all of these runs it. */
  worker_labels?: string[];
  github_issue?: Issue;
  /** The item whose pushed branch this task adds a commit to, and what was said about that branch. */
  follows_up?: string;
  follow_up_feedback?: string;
  conflicting_branch?: ConflictingBranch;
  /** What trunk's CI said, for a task that is to make it pass again. */
  ci_failure?: string;
  /** The loop of project memory that the task claims. Admission adds what the loop says. */
  memory_loop?: string;
  memory_loop_description?: string;
  /** Set on a task that maintenance asked for. */
  purpose?: (typeof PURPOSES)[number];
  /** What the result of an update of dependencies is held to. */
  dependency_update?: DependencyUpdate;
  /** Set on a task that Foundry queued because trunk is red. */
  mends_trunk?: boolean;
  /** Set on a task of an approved plan, which lands on its run's branch. */
  scoped_task?: ScopedTask;
  /** With either of these no agent is left to itself: a flow's stages, or extractors, do the work. */
  flow_run?: FlowRun;
  graph_refresh?: { extractors?: string[] };
  campaign?: string;
  campaign_cycle?: number;
  campaign_mission?: string;
  campaign_escalation?: string[];
  /** Its id in its campaign's plan. */
  plan_objective?: string;
  /** What the objectives that it waited for have changed. */
  earlier_changes?: string;
  /** These two are set when an item is resumed. */
  earlier_outcome?: string;
  owner_notes?: string[];
  /** Foundry alone sets these two, when the owner lands or undoes work. */
  approved_work?: ApprovedWork;
  undoes_work?: Undoing;
}

const SCHEMA: Schema = {
  type: 'object',
  required: ['prompt'],
  // Programs add keys of their own to payloads, and none of those is a typing slip.
  additionalProperties: {},
  properties: {
    workflow: { enum: ['task'] },
    prompt: NONBLANK,
    agent_provider: { type: 'string', maxLength: 200 },
    review_provider: { type: 'string', maxLength: 200 },
    agent_model: { ...NONBLANK, maxLength: 200 },
    agent_effort: { enum: EFFORTS },
    queue_priority: between(-HIGHEST_PRIORITY, HIGHEST_PRIORITY),
    onto_branch: { ...NONBLANK, maxLength: 200 },
    needs_approval: { type: 'boolean' },
    attached_files: ATTACHMENTS_SCHEMA,
    base_ref: { type: 'string' },
    operator_origin: { type: 'string' },
    depends_on: listOf(NONBLANK),
    not_before: { type: 'string' },
    max_usd: { type: 'number', minimum: 0.000001 },
    max_tokens: { type: 'integer', minimum: 1 },
    worker_labels: listOf({ type: 'string' }),
    github_issue: ISSUE_SCHEMA,
    follows_up: NONBLANK,
    follow_up_feedback: { type: 'string' },
    conflicting_branch: record({ branch: NONBLANK, commit: { type: 'string', pattern: '^[0-9a-f]+$' } }),
    ci_failure: { type: 'string' },
    memory_loop: NONBLANK,
    memory_loop_description: { type: 'string' },
    purpose: { enum: PURPOSES },
    dependency_update: DEPENDENCY_UPDATE_SCHEMA,
    mends_trunk: { type: 'boolean' },
    scoped_task: SCOPED_TASK_SCHEMA,
    flow_run: FLOW_RUN_SCHEMA,
    graph_refresh: GRAPH_REFRESH_SCHEMA,
    campaign: { type: 'string' },
    campaign_cycle: { type: 'integer' },
    campaign_mission: { type: 'string' },
    campaign_escalation: listOf({ type: 'string' }),
    plan_objective: { type: 'string' },
    earlier_changes: { type: 'string' },
    earlier_outcome: { type: 'string' },
    owner_notes: listOf({ type: 'string' }),
  },
};

export function parseTaskRequest(payload: unknown): TaskRequest {
  const request = conform<TaskRequest>('the task', SCHEMA, payload);
  checkNotBefore(request.not_before);
  checkAttachments(request.attached_files ?? []);
  // An agent CLI would take it for a flag.
  if (/^-|\p{Cc}/u.test(request.agent_model ?? ''))
    throw invalid(`"${request.agent_model}" is no model; give a name such as sonnet`);
  if (request.scoped_task) checkRunBranch(request.scoped_task);
  return request;
}

export function checkNotBefore(time: string | undefined): void {
  if (time && parseTimestamp(time) === undefined) {
    throw invalid(`not_before "${time}" is not an RFC 3339 time; write it like 2030-01-31T09:00:00Z`);
  }
}
