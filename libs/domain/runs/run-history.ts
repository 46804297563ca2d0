import { type Spend, totalSpend } from '../agents/cost';
import { payloadsOf } from '../events/catalogue';
import { type FoundryEvent, isWorkflowRoot, type Outbox } from '../events/event';
import { type Crashes, NO_CRASHES } from './crashes';
import type { JournalEntry, StepEntry, StepRecord, WorkflowId } from './journal';
import { type EntryV1, fromV1, isEntryV1 } from './journal-v1';

/** What a run has done so far, read back from its journal. */
export class RunHistory {
  epoch = 0;
  /** As the last claim ran it. */
  workflow: WorkflowId | undefined;
  /** In the order in which they started. */
  readonly steps: StepRecord[] = [];
  /** Everything but the block markers, in order, beginning with the root. */
  readonly events: FoundryEvent[];
  lastOutbox: Outbox | undefined;
  crashes: Crashes = NO_CRASHES;
  /** What clients will see as the cause of the next step. */
  nextTrigger: FoundryEvent;
  private holder: { worker: string; survived: boolean } | undefined;

  constructor(readonly root: FoundryEvent) {
    this.events = [root];
    this.nextTrigger = root;
  }

  /** Of the agent sessions that have ended. */
  get spend(): Spend | undefined {
    return totalSpend(payloadsOf(this.events, 'agent_session_ended'));
  }

  step(key: string): StepRecord | undefined {
    return this.steps.find((step) => step.key === key);
  }

  apply(record: (JournalEntry | EntryV1) & { outbox?: Outbox }): void {
    this.countCrashes(record);
    if (record.outbox) {
      this.lastOutbox = record.outbox;
      this.events.push(...record.outbox.events.filter((event) => !isBlockMarker(event)));
    }
    if (isEntryV1(record)) this.applyToStep(fromV1(record, this.steps, this.events));
    else if (record.type === 'batch') for (const entry of record.entries) this.apply(entry);
    else if (record.type === 'claim') [this.epoch, this.workflow] = [record.epoch, record.workflow];
    else if ('key' in record) this.applyToStep(record);
  }

  private applyToStep(entry: StepEntry): void {
    const step = this.step(entry.key);
    if (entry.type === 'step_started')
      this.steps.push({ ...entry, trigger: this.nextTrigger, parts: new Map(), emitted: [] });
    else if (entry.type === 'part') step?.parts.set(entry.name, entry.value);
    else if (step) {
      step.end = entry;
      step.emitted = this.events.filter(({ id }) => entry.emitted_event_ids.includes(id));
      this.nextTrigger = step.emitted.findLast((event) => !isWorkflowRoot(event)) ?? this.nextTrigger;
    }
  }

  private countCrashes(record: JournalEntry | EntryV1): void {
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
