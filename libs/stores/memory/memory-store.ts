import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkMemoryKey, isMemoryKey, mayHold } from '#domain/memory/keys';
import type { JournalEntry, RecordKind } from '#domain/memory/records';
import { Draft, type MemoryView } from '#domain/memory/view';
import { namesIn } from '../files/atomic';
import { cannotSave, persisting } from '../files/json-store';
import { withLock } from '../files/lock';
import type { Home } from '../home';
import { isDamaged, removeDatabase } from '../sqlite';
import { MemoryJournal } from './journal';
import { MemoryIndex } from './memory-index';

/** A long catch-up lets go of the lock after this many bytes, so that no waiter gives up. */
const BATCH_BYTES = 2 * 1024 * 1024;
const BETWEEN_BATCHES_MS = 12;
/** In the index's name, so that two releases on one home do not rebuild each other's. */
const INDEX_LAYOUT = 1;

interface Change {
  action: string;
  /** A change with the cause of an earlier one is not made. */
  cause?: string;
}

/** Every project's memory. Any number of processes may use it at once. */
export class MemoryStore {
  private readonly indexes = new Map<string, MemoryIndex>();

  constructor(private readonly home: Pick<Home, 'memory' | 'memoryIndex' | 'locks'>) {}

  journalOf(key: string): MemoryJournal {
    return new MemoryJournal(join(this.home.memory, checkMemoryKey(key), 'journal.jsonl'));
  }

  has(key: string): boolean {
    return this.journalOf(key).size > 0;
  }

  keys(): string[] {
    return namesIn(this.home.memory).filter((name) => isMemoryKey(name) && this.has(name));
  }

  /** The project that holds a record. */
  async keyOf(kind: RecordKind, id: string): Promise<string | undefined> {
    for (const key of namesIn(this.home.memory).filter((name) => isMemoryKey(name) && mayHold(name, id)))
      if (await this.read(key, (view) => view.get(kind, id))) return key;
    return undefined;
  }

  /** Nothing, for a project with no memory. Asking creates none. */
  async read<T>(key: string, look: (view: MemoryView) => T): Promise<T | undefined> {
    return this.has(key) ? this.withCurrentIndex(key, look) : undefined;
  }

  /** Decides and records under one lock. When this returns, the change is on disk. */
  change<T>(key: string, change: Pick<Change, 'action'>, decide: (draft: Draft) => T): Promise<T> {
    return this.withCurrentIndex(key, (index) => this.commit(index, change, decide));
  }

  /** A change that a crash may make its caller repeat. */
  async changeOnce(key: string, change: Required<Change>, decide: (draft: Draft) => void): Promise<void> {
    await this.withCurrentIndex(key, (index) => {
      if (!index.hasCause(change.cause)) this.commit(index, change, decide);
    });
  }

  async reindex(key: string): Promise<number> {
    await withLock(this.lockOf(key), () => this.discardIndex(key));
    return this.withCurrentIndex(key, (index) => index.progress().seq);
  }

  private commit<T>(index: MemoryIndex, { action, cause }: Change, decide: (draft: Draft) => T): T {
    const seq = index.progress().seq + 1;
    const draft = new Draft(index, Date.now(), seq);
    const result = decide(draft);
    const { records, at } = draft;
    // A cause is kept even if it changed nothing, or a repeat could meet other facts and decide otherwise.
    if (records.length > 0 || (cause !== undefined && seq > 1))
      this.journalOf(index.key).append({ version: 1, seq, at, action, cause, records });
    return result;
  }

  /** The index takes in a change at its next use, so a fault of the index can never fail a write that was made. */
  private async withCurrentIndex<T>(key: string, use: (index: MemoryIndex) => T): Promise<T> {
    const journal = this.journalOf(key);
    for (let rebuilds = 0; ; await sleep(BETWEEN_BATCHES_MS)) {
      const turn = await persisting(cannotSave(journal.path), () =>
        withLock(this.lockOf(key), () => {
          try {
            return this.catchUp(key, journal) ? { result: use(this.indexOf(key)) } : undefined;
          } catch (error) {
            if (!isDamaged(error) || rebuilds++ > 0) throw error;
            return void this.discardIndex(key);
          }
        }),
      );
      if (turn) return turn.result;
    }
  }

  /** Takes in one batch of the journal, and says whether the index now holds all of it. */
  private catchUp(key: string, journal: MemoryJournal): boolean {
    const { size } = journal;
    let progress = this.indexOf(key).progress();
    // The journal is shorter or other than it was, as after a restore.
    if (progress.offset > size || journal.sealAt(progress.offset) !== progress.seal) {
      this.discardIndex(key);
      progress = this.indexOf(key).progress();
    }
    if (progress.offset === size) return true;
    const batch: JournalEntry[] = [];
    let { offset, seq } = progress;
    for (const { entry, end } of journal.entries(offset)) {
      if (entry) batch.push(entry);
      [offset, seq] = [end, Math.max(seq, entry?.seq ?? 0)];
      if (offset - progress.offset > BATCH_BYTES) break;
    }
    if (offset === progress.offset) {
      journal.mendTail(offset);
      return this.catchUp(key, journal);
    }
    this.indexOf(key).apply(batch, { offset, seq, seal: journal.sealAt(offset) });
    return offset === size;
  }

  private indexOf(key: string): MemoryIndex {
    if (this.indexes.get(key)?.wasReplaced) this.closeIndex(key);
    const index = this.indexes.get(key) ?? new MemoryIndex(key, this.indexPathOf(key));
    this.indexes.set(key, index);
    return index;
  }

  private closeIndex(key: string): void {
    this.indexes.get(key)?.close();
    this.indexes.delete(key);
  }

  private discardIndex(key: string): void {
    this.closeIndex(key);
    removeDatabase(this.indexPathOf(key));
  }

  private indexPathOf(key: string): string {
    return join(this.home.memoryIndex, `${key}.${INDEX_LAYOUT}.sqlite`);
  }

  private lockOf(key: string): string {
    return join(this.home.locks, `memory-${key}.lock`);
  }
}
