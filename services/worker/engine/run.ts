import type { ProviderFault } from '#domain/agents/faults';
import { type EventType, type Payloads, payloadsOf } from '#domain/events/catalogue';
import type { FoundryEvent } from '#domain/events/event';
import { isFreeToRepeat, type JournalEntry } from '#domain/runs/journal';
import { isRunning, type WorkItem } from '#domain/work-items/work-item';
import { endSessions } from '#host/processes/runner';
import { Stopped } from '#host/processes/supervision';
import type { Context } from '#operations/context';
import { type RunFolder, runFolder, type StopRequest, stopRequestOf } from '#stores/runs/run-folder';
import { type RunJournal, Superseded } from '#stores/runs/run-journal';
import type { LedgerDraft } from '#stores/work-items/ledger-state';
import { RunFence } from './run-fence';

/** Too many workers have been lost in one block for it to be tried again. */
export class KillsItsWorker extends Error {}

/** This worker is stopping, and leaves the run to the next. */
export class HandedOver extends Error {}

/** The run must wait, and gives up its slot meanwhile: for its provider, or for a reason that pacing sees too. */
export class Deferred extends Error {
  readonly fault?: ProviderFault;

  constructor(cause: ProviderFault | string) {
    super(typeof cause === 'string' ? cause : cause.message);
    if (typeof cause !== 'string') this.fault = cause;
  }
}

/** The run must wait for these roots to be run and settled, and gives up its slot meanwhile. */
export class Awaiting extends Error {
  constructor(readonly roots: readonly FoundryEvent[]) {
    super('the run waits on other items');
  }
}

/** One worker's hold on one item's run. */
export class Run {
  readonly folder: RunFolder;
  readonly root: FoundryEvent;
  readonly fence: RunFence;

  constructor(
    readonly context: Context,
    readonly item: WorkItem,
    readonly journal: RunJournal,
    private readonly letGo: AbortSignal,
  ) {
    this.folder = runFolder(context.home, item.id);
    this.root = journal.history.root;
    this.fence = new RunFence(this.folder, journal);
  }

  async record(entry: JournalEntry, events: FoundryEvent[]): Promise<void> {
    if (isFreeToRepeat(this.root)) this.journal.note(entry, events);
    else await this.journal.record(entry, events);
  }

  endProcesses(): Promise<void> {
    return endSessions(this.folder.sessions, () => this.checkpoint());
  }

  checkpoint(): void {
    if (this.letGo.aborted) throw new HandedOver();
    this.journal.assertOwner();
  }

  get stopRequest(): StopRequest | undefined {
    return stopRequestOf(this.folder);
  }

  throwIfStopped(): void {
    if (this.stopRequest) throw new Stopped();
  }

  find<T extends EventType>(type: T): Payloads[T] | undefined {
    return payloadsOf(this.journal.history.events, type).at(-1);
  }

  /** For an event that the chain must have passed to get here. */
  latest<T extends EventType>(type: T): Payloads[T] {
    const payload = this.find(type);
    if (payload === undefined) throw new Error(`the run has no ${type} event`);
    return payload;
  }

  /** Changes the ledger only while this claim stands and the item still runs the same attempt. */
  updateItem(change: (ledger: LedgerDraft, item: WorkItem) => void): Promise<void> {
    return this.context.ledger.update((ledger) => {
      this.journal.assertOwner();
      const item = ledger.get(this.item.id);
      if (!item || !isRunning(item) || item.attempt !== this.item.attempt)
        throw new Superseded('the item has moved on');
      change(ledger, item);
    });
  }
}
