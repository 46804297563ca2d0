import type { FoundryEvent, Outbox } from '../events/event';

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
}

export interface BlockStart {
  block_name: string;
  span_id: string;
  started_at: string;
}

export type JournalEntry =
  | { type: 'claim'; version: 1; epoch: number; worker: string; at: string }
  | { type: 'block_started'; position: number; start: BlockStart }
  | { type: 'step'; key: string; value: unknown }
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

  constructor(readonly root: FoundryEvent) {
    this.events = [root];
  }

  apply(record: JournalRecord): void {
    if (record.type === 'claim') this.epoch = record.epoch;
    else if (record.type === 'block_started') this.started[record.position] = record.start;
    else if (record.type === 'step') this.steps.set(record.key, record.value);
    else this.completed[record.position] = record;
    if (!record.outbox) return;
    this.lastOutbox = record.outbox;
    this.events.push(...record.outbox.events.filter((event) => !isBlockMarker(event)));
  }
}

const isBlockMarker = ({ event_type }: FoundryEvent) =>
  event_type === 'block_started' || event_type === 'block_completed';
