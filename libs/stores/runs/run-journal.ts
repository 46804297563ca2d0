import { dirname } from 'node:path';
import { checkFormatVersion } from '#domain/documents/format-version';
import type { FoundryEvent, Outbox } from '#domain/events/event';
import { numberAt, textAt, tryParseJson } from '#domain/json';
import {
  isFreeToRepeat,
  JOURNAL_VERSION,
  type JournalEntry,
  type JournalRecord,
  type WorkflowId,
} from '#domain/runs/journal';
import { RunHistory } from '#domain/runs/run-history';
import { timestamp } from '#domain/time';
import type { EventLog } from '../events/event-log';
import { sizeOf, syncFolder } from '../files/atomic';
import { appendLines, appendLinesAside, readLines } from '../files/lines';
import { withLock } from '../files/lock';
import type { RunFolder } from './run-folder';

/** Another worker has claimed the run. Whoever gets this must record nothing more. */
export class Superseded extends Error {}

/** The record of a run, from which any worker can carry it on. */
export class RunJournal {
  readonly history: RunHistory;
  private offset = 0;
  private unwritten: { entries: JournalEntry[]; events: FoundryEvent[] } = { entries: [], events: [] };
  claimedEpoch: number | undefined;

  constructor(
    private readonly folder: RunFolder,
    root: FoundryEvent,
    /** Without one, the run's events go nowhere. */
    private readonly log?: EventLog,
  ) {
    this.history = new RunHistory(root);
    this.catchUp();
  }

  /** Takes the run over, if `entitled` says so under the lock. Every earlier claim is void from here on. */
  async claim(
    worker: string,
    { name, version }: WorkflowId,
    entitled: () => boolean = () => true,
  ): Promise<void> {
    await this.locked(() => {
      if (!entitled()) throw new Superseded('the item has moved on');
      // Ending a line that lacks only its newline could bring a claim to light.
      if (sizeOf(this.folder.journal) > 0) appendLines(this.folder.journal, []);
      // Taking the lock made the folder, which a power cut could still undo.
      else if (this.history.root.throttle !== 'dry_run') syncFolder(dirname(this.folder.root));
      this.catchUp();
      checkFormatVersion(
        `the ${name} workflow in ${this.folder.journal}`,
        this.history.workflow?.version,
        version,
      );
      this.claimedEpoch = this.history.epoch + 1;
      return this.write({
        type: 'claim',
        version: JOURNAL_VERSION,
        epoch: this.claimedEpoch,
        worker,
        workflow: { name, version },
        at: timestamp(Date.now()),
      });
    });
    if (this.history.lastOutbox) await this.log?.deliver(this.history.lastOutbox);
  }

  assertOwner(): void {
    this.catchUp();
    if (sizeOf(this.folder.journal) < this.offset) throw new Superseded('the run has been pruned');
    if (this.history.epoch !== this.claimedEpoch)
      throw new Superseded(`epoch ${this.history.epoch} took this run over`);
  }

  /**
   * Takes an entry into the history now, and onto the disk with the next `flush`. A crash before then loses
   * it, events and all.
   */
  private note(entry: JournalEntry, events: FoundryEvent[]): void {
    this.history.apply({ ...entry, outbox: { events, offsets: {} } });
    this.unwritten.entries.push(entry);
    this.unwritten.events.push(...events);
  }

  async flush(): Promise<void> {
    let outbox: Outbox | undefined;
    if (this.unwritten.entries.length === 0) return;
    await this.locked(() => {
      this.assertOwner();
      const { entries, events } = this.unwritten;
      if (entries.length === 0) return;
      outbox = this.log?.outboxFor(events);
      // The history has them already.
      return this.write({ type: 'batch', entries, outbox }, () => {
        this.offset = sizeOf(this.folder.journal);
        this.unwritten = { entries: [], events: [] };
      });
    });
    if (outbox) await this.log?.deliver(outbox);
  }

  async record(entry: JournalEntry, events: FoundryEvent[] = []): Promise<void> {
    if ('key' in entry && isFreeToRepeat(this.history.root)) return this.note(entry, events);
    await this.flush();
    const outbox = events.length > 0 ? this.log?.outboxFor(events) : undefined;
    await this.locked(() => {
      this.assertOwner();
      return this.write({ ...entry, outbox });
    });
    if (outbox) await this.log?.deliver(outbox);
  }

  /** Reads what has been written since the last look, by this worker or another. */
  catchUp(): void {
    if (sizeOf(this.folder.journal) === this.offset) return;
    for (const { text, end } of readLines(this.folder.journal, this.offset)) {
      const record = tryParseJson(text);
      checkFormatVersion(this.folder.journal, numberAt(record, 'version'), JOURNAL_VERSION);
      // A torn line was never acknowledged, so its step is simply done again.
      if (textAt(record, 'type') !== undefined) this.history.apply(record as JournalRecord);
      this.offset = end;
    }
  }

  private async write(record: JournalRecord, takeIn = () => this.catchUp()): Promise<void> {
    const durable = appendLinesAside(this.folder.journal, [JSON.stringify(record)]);
    takeIn();
    await durable;
  }

  private locked(action: () => Promise<void> | undefined): Promise<void> {
    return withLock(this.folder.lock, action);
  }
}
