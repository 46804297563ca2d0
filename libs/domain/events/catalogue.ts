import type { SessionEnded, SessionStarted } from '../agents/session';
import type { GateResult, PinnedGates } from '../gates/gate';
import type { Receipt } from '../receipts/receipt';
import type { Trunk } from '../registry/project';
import type { TaskRequest } from '../tasks/request';
import type { TaskResult } from '../tasks/result';
import type { Verdict } from '../tasks/verdict';
import type { TaskWork, TaskWorktree } from '../tasks/work';
import type { ReconcileReport } from '../work-items/reconciliation';
import type { FoundryEvent } from './event';

export interface GateVerification {
  all_passed: boolean;
  required_passed: boolean;
  retry_count: number;
  results: GateResult[];
  removed_ignored?: string[];
  receipt?: Receipt;
  work?: TaskWork;
}

export type TaskReview = Verdict & {
  objective: string;
  /** The reviewer's whole answer; empty where Foundry gave the verdict itself. */
  review: string;
  gate_results: GateResult[];
  failure_kind?: string;
  trunk_arrivals?: string[];
};

/** What the last event of a workflow other than a task says, and its item settles by. */
export interface WorkflowEnding {
  success: boolean;
  summary: string;
  stopped?: true;
}

/** The payloads of the events that workflows produce and consume. */
export interface Payloads {
  execution_requested: TaskRequest;
  validation_requested: object;
  gate_resolution_completed: PinnedGates & {
    workflow: 'task' | 'validate';
    trunk: Trunk;
    timeout_secs: number;
  };
  agent_resolved: { provider: string; command: string[] };
  worktree_prepared: Partial<TaskWorktree>;
  task_run_started: Partial<TaskWorktree>;
  execution_completed: {
    success: boolean;
    retry_count: number;
    session_failure?: string;
    work?: TaskWork;
    /** Foundry has reached a verdict already, so no checks follow. */
    concluded?: true;
  };
  gate_verification_completed: GateVerification;
  retry_requested: { retry_count: number; failure_context: string };
  task_reviewed: TaskReview;
  task_run_completed: TaskResult;
  validation_completed: WorkflowEnding & { results: GateResult[]; receipt?: string };
  work_reconcile_started: object;
  work_reconcile_completed: WorkflowEnding & ReconcileReport & { report_path?: string };
  agent_session_started: SessionStarted;
  agent_session_ended: SessionEnded;
}

export type EventType = keyof Payloads;
export type KnownEvent = { [T in EventType]: { event_type: T; payload: Payloads[T] } }[EventType];

/** Only for a run's own events: Foundry wrote those, so their payloads need no second check. */
export function payloadsOf<T extends EventType>(events: readonly FoundryEvent[], type: T): Payloads[T][] {
  return events.filter((event) => event.event_type === type).map((event) => event.payload as Payloads[T]);
}
