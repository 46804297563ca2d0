import type { SessionEnded, SessionStarted } from '../agents/session';
import type { AdvanceRequest } from '../campaigns/advance';
import type { Outcome } from '../campaigns/campaign';
import type { IntakeRequest } from '../deliveries/issues';
import type { PullRequest } from '../deliveries/record';
import type { DependencyPlan, UpdatePolicy } from '../dependencies/plan';
import type { GateResult, PinnedGates } from '../gates/gate';
import type { ReportSection } from '../maintenance/reports';
import type { Trunk } from '../registry/project';
import type { SandboxAccess } from '../sandbox/access';
import type { TaskPayloads } from '../tasks/events';
import type { TaskRequest } from '../tasks/request';
import type { TaskResult } from '../tasks/result';
import type { ReconcileReport } from '../work-items/reconciliation';
import type { FoundryEvent, LogOffsets } from './event';

/** What the last event of a workflow other than a task says, and its item settles by. */
export interface WorkflowEnding {
  success: boolean;
  summary: string;
  stopped?: true;
  /** The commit that it landed. */
  changes?: string;
}

export interface Observation {
  summary: string;
  sections: ReportSection[];
  skipped?: boolean;
  /** Where the next digest of its kind begins. */
  mark?: { at: string; cursor: LogOffsets };
}

export type Digest = WorkflowEnding & { digest_path?: string; skipped?: boolean };

/** What a run pins at its start. */
export interface RunSettings extends PinnedGates {
  workflow: 'task' | 'validate' | 'formation' | 'iterate';
  trunk: Trunk;
  /** The pull request that the work is for, which has no number until it is opened. */
  pull_request?: PullRequest;
  timeout_secs: number;
  /** The owner has approved work that changes the checks, so each tree is held to those that it defines. */
  checks_from_work?: true;
  /** Setup runs again before the checks. A run that an earlier release began keeps to running it once. */
  repeats_setup?: true;
  /** Set if its processes run in a sandbox, with all that they may reach. */
  sandbox?: SandboxAccess;
  /** The commit that defines its checks, if trunk has changed them since `trunk_commit`. */
  checks_commit?: string;
  /** For a follow-up, whose trunk is unmerged work: the last commit that it shares with the project's. */
  guidance_commit?: string;
}

/** The payloads of the events that start workflows, and that their steps tell clients. */
export interface Payloads extends TaskPayloads {
  execution_requested: TaskRequest;
  validation_requested: { tries_held_trunk?: true };
  gate_resolution_completed: RunSettings;
  task_run_completed: TaskResult;
  validation_completed: WorkflowEnding & { results: GateResult[]; receipt?: string };
  work_reconcile_started: object;
  work_reconcile_completed: WorkflowEnding & ReconcileReport & { report_path?: string };
  campaign_advance_requested: AdvanceRequest;
  campaign_formation_requested: { campaign: string };
  campaign_advance_completed: WorkflowEnding & Outcome & { campaign: string; gate_results: GateResult[] };
  maintenance_cycle_started: object;
  maintenance_cycle_completed: {
    expected: number;
    arrived: number;
    children: { item_id: string; event_id?: string; project: string; state: string; reason: string }[];
    missing: string[];
  };
  maintenance_summary_requested: object;
  maintenance_summary_written: WorkflowEnding & { summary_path?: string };
  /** A cycle starts a second run with `majors_only` for each project whose first left `majors_waiting`. */
  project_run_started: { majors_only?: true };
  project_validation_completed: { status: 'ok' | 'error' | 'skipped'; reason?: string; sync_failure?: true };
  project_iteration_requested: object;
  project_iteration_completed: WorkflowEnding;
  project_maintenance_requested: object;
  project_maintenance_completed: WorkflowEnding;
  release_tag_audited: { vulnerable: boolean; cve: string; scan_error?: string };
  local_install_completed: WorkflowEnding;
  project_run_completed: WorkflowEnding & { majors_waiting?: true };
  dependency_preview_requested: { policy?: UpdatePolicy };
  dependency_preview_completed: WorkflowEnding & Partial<DependencyPlan>;
  commit_digest_started: object;
  commits_observed: Observation;
  commit_digest_completed: Digest;
  ops_digest_started: object;
  ops_observed: Observation;
  ops_digest_completed: Digest;
  supply_chain_scan_started: object;
  supply_chain_scanned: Observation;
  supply_chain_scan_completed: Digest;
  issue_intake_started: IntakeRequest;
  issue_intake_completed: WorkflowEnding;
  agent_session_started: SessionStarted;
  agent_session_ended: SessionEnded;
}

export type EventType = keyof Payloads;
export type KnownEvent = { [T in EventType]: { event_type: T; payload: Payloads[T] } }[EventType];

/** Only for a run's own events: Foundry wrote those, so their payloads need no second check. */
export function payloadsOf<T extends EventType>(events: readonly FoundryEvent[], type: T): Payloads[T][] {
  return events.filter((event) => event.event_type === type).map((event) => event.payload as Payloads[T]);
}
