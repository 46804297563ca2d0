import { checkFormatVersion } from '#domain/documents/format-version';
import type { FoundryEvent } from '#domain/events/event';
import { numberAt, textAt, tryParseJson } from '#domain/json';
import { type JournalEntry, type JournalRecord, RunHistory } from '#domain/runs/journal';
import { timestamp } from '#domain/time';
import type { EventLog } from '../events/event-log';
import { sizeOf } from '../files/atomic';
import { appendLines, readLines } from '../files/lines';
import { withLock } from '../files/lock';
import type { RunFolder } from './run-folder';

/** Another worker has claimed the run. Whoever gets this must record nothing more. */
export class Superseded extends Error {}

/** The record of a run, from which any worker can carry it on. */
export class RunJournal {
  readonly history: RunHistory;
  private offset = 0;
  claimedEpoch: number | undefined;

  constructor(
    private readonly folder: RunFolder,
    root: FoundryEvent,
    private readonly log: EventLog,
  ) {
    this.history = new RunHistory(root);
    this.catchUp();
  }

  /** Takes the run over, if `entitled` says so under the lock. Every earlier claim is void from here on. */
  async claim(worker: string, entitled: () => boolean = () => true): Promise<void> {
    await this.locked(() => {
      if (!entitled()) throw new Superseded('the item has moved on');
      // Ending a line that lacks only its newline could bring a claim to light.
      appendLines(this.folder.journal, []);
      this.catchUp();
      this.claimedEpoch = this.history.epoch + 1;
      this.write({ type: 'claim', version: 1, epoch: this.claimedEpoch, worker, at: timestamp(Date.now()) });
    });
    if (this.history.lastOutbox) await this.log.deliver(this.history.lastOutbox);
  }

  assertOwner(): void {
    this.catchUp();
    if (sizeOf(this.folder.journal) < this.offset) throw new Superseded('the run has been pruned');
    if (this.history.epoch !== this.claimedEpoch)
      throw new Superseded(`epoch ${this.history.epoch} took this run over`);
  }

  async record(entry: JournalEntry, events: FoundryEvent[] = []): Promise<void> {
    const outbox = events.length > 0 ? this.log.outboxFor(events) : undefined;
    await this.locked(() => {
      this.assertOwner();
      this.write({ ...entry, outbox });
    });
    if (outbox) await this.log.deliver(outbox);
  }

  /** Reads what has been written since the last look, by this worker or another. */
  catchUp(): void {
    for (const { text, end } of readLines(this.folder.journal, this.offset)) {
      const record = tryParseJson(text);
      checkFormatVersion(this.folder.journal, numberAt(record, 'version'), 1);
      // A torn line was never acknowledged, so its step is simply done again.
      if (textAt(record, 'type') !== undefined) this.history.apply(record as JournalRecord);
      this.offset = end;
    }
  }

  private write(record: JournalRecord): void {
    appendLines(this.folder.journal, [JSON.stringify(record)]);
    this.catchUp();
  }

  private locked(action: () => void): Promise<void> {
    return withLock(this.folder.lock, action);
  }
}
