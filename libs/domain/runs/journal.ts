import type { FoundryEvent, Outbox } from '../events/event';
import { type Crashes, NO_CRASHES } from './crashes';

/** A task's dry run changes nothing and costs nothing, so all its entries can share one write. */
export const isFreeToRepeat = (root: FoundryEvent) =>
  root.event_type === 'execution_requested' && root.throttle === 'dry_run';

export interface BlockExecution {
  block_name: string;
  trigger_event_id: string;
  summary: string;
  success: boolean;
  duration_ms: number;
  trigger_payload: unknown;
  emitted_event_ids: string[];
  emitted_payloads: unknown[];
  raw_output: string | null;
  exit_code: number | null;
  audit_artifacts: string[];
  span_id?: string;
  parent_span_id?: string;
  /** In a trace. A journal has it in the block's start. */
  started_at?: string;
}

export interface BlockStart {
  block_name: string;
  span_id: string;
  started_at: string;
}

export type JournalEntry =
  | { type: 'claim'; version: 1; epoch: number; worker: string; at: string }
  /** The claim's worker has outlived the run's probation, or has let go of the run by itself. */
  | { type: 'survived' | 'released' }
  | { type: 'block_started'; position: number; start: BlockStart }
  | { type: 'step'; key: string; value: unknown }
  /** Entries that share one line, and so are all on disk or none. */
  | { type: 'batch'; entries: JournalEntry[] }
  | { type: 'block_completed'; position: number; execution: BlockExecution; at: string };

/** One line of a run's journal. Its events reach the log only after the line is on disk. */
export type JournalRecord = JournalEntry & { outbox?: Outbox };

/** What a run has done so far, read back from its journal. */
export class RunHistory {
  epoch = 0;
  readonly started: BlockStart[] = [];
  readonly completed: { execution: BlockExecution; at: string }[] = [];
  readonly steps = new Map<string, unknown>();
  /** Everything but the block markers, in order, beginning with the root. */
  readonly events: FoundryEvent[];
  lastOutbox: Outbox | undefined;
  crashes: Crashes = NO_CRASHES;
  private holder: { worker: string; survived: boolean } | undefined;

  constructor(readonly root: FoundryEvent) {
    this.events = [root];
  }

  apply(record: JournalRecord): void {
    this.countCrashes(record);
    if (record.type === 'claim') this.epoch = record.epoch;
    else if (record.type === 'block_started') this.started[record.position] = record.start;
    else if (record.type === 'batch') for (const entry of record.entries) this.apply(entry);
    else if (record.type === 'step') this.steps.set(record.key, record.value);
    else if (record.type === 'block_completed') this.completed[record.position] = record;
    if (!record.outbox) return;
    this.lastOutbox = record.outbox;
    this.events.push(...record.outbox.events.filter((event) => !isBlockMarker(event)));
  }

  private countCrashes(record: JournalRecord): void {
    const { holder, crashes } = this;
    if (record.type === 'claim') {
      if (holder && holder.worker !== record.worker)
        this.crashes = { all: crashes.all + 1, sudden: crashes.sudden + (holder.survived ? 0 : 1) };
      this.holder = { worker: record.worker, survived: false };
    } else if (record.type === 'survived') this.holder = holder && { ...holder, survived: true };
    else if (record.type === 'released') this.holder = undefined;
    else this.crashes = NO_CRASHES;
  }
}

const isBlockMarker = ({ event_type }: FoundryEvent) =>
  event_type === 'block_started' || event_type === 'block_completed';
