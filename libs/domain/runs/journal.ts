import type { FoundryEvent, Outbox } from '../events/event';

export const JOURNAL_VERSION = 2;

/** A task's dry run changes nothing and costs nothing, so all its entries can share one write. */
export const isFreeToRepeat = (root: FoundryEvent) =>
  root.event_type === 'execution_requested' && root.throttle === 'dry_run';

export interface WorkflowId {
  name: string;
  version: number;
}

/** A step is found by its name and by how often that name has come before, so other steps can come and go. */
export const stepKey = (name: string, occurrence: number) =>
  occurrence === 1 ? name : `${name}#${occurrence}`;

/** Begins the names of a step's session folders. The number only sorts them, and is fixed when the step starts. */
export const stepLabel = (name: string, stepsBefore: number) =>
  `${String(stepsBefore).padStart(2, '0')}-${name.toLowerCase().replaceAll(' ', '-')}`;

export interface StepStart {
  key: string;
  name: string;
  label: string;
  span_id: string;
  started_at: string;
}

/** What a trace shows of a step. */
export interface StepReport {
  success: boolean;
  summary: string;
  raw_output?: string;
  exit_code?: number;
  audit_artifacts?: string[];
}

export interface StepEnd extends StepReport {
  key: string;
  value: unknown;
  /** The step threw, and `value` is what its workflow made of the error. */
  failed?: true;
  emitted_event_ids: string[];
  at: string;
}

export type StepEntry =
  | ({ type: 'step_started' } & StepStart)
  | { type: 'part'; key: string; name: string; value: unknown }
  | ({ type: 'step_ended' } & StepEnd);

export type JournalEntry =
  | StepEntry
  | { type: 'claim'; version: number; epoch: number; worker: string; at: string; workflow?: WorkflowId }
  /** The claim's worker has outlived the run's probation, or has let go of the run by itself. */
  | { type: 'survived' | 'released' }
  /** Entries that share one line, and so are all on disk or none. */
  | { type: 'batch'; entries: JournalEntry[] };

/** One line of a run's journal. Its events reach the log only after the line is on disk. */
export type JournalRecord = JournalEntry & { outbox?: Outbox };

/** A step, as the journal has it so far. */
export interface StepRecord extends StepStart {
  /** The last event that an earlier step emitted, or else the root. */
  trigger: FoundryEvent;
  parts: Map<string, unknown>;
  end?: StepEnd;
  emitted: FoundryEvent[];
}
