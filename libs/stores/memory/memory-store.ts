import { renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { precondition } from '#domain/errors';
import { checkMemoryKey, isMemoryKey } from '#domain/memory/keys';
import { formerKeys, forwardedKey, mayHoldAfter } from '#domain/memory/ownership';
import type { JournalEntry, RecordKind } from '#domain/memory/records';
import { Draft, type MemoryView } from '#domain/memory/view';
import { timestamp } from '#domain/time';
import { namesIn, syncFolder } from '../files/atomic';
import { cannotSave, persisting } from '../files/json-store';
import { withLock } from '../files/lock';
import type { Home } from '../home';
import { isDamaged, removeDatabase } from '../sqlite';
import { MemoryJournal } from './journal';
import { MemoryIndex } from './memory-index';
import { OwnershipFile } from './ownership-file';

/** A long catch-up lets go of the lock after this many bytes, so that no waiter gives up. */
const BATCH_BYTES = 2 * 1024 * 1024;
const BETWEEN_BATCHES_MS = 12;
/** In the index's name, so that two releases on one home do not rebuild each other's. */
const INDEX_LAYOUT = 2;

interface Change {
  action: string;
  /** A change with the cause of an earlier one is not made. */
  cause?: string;
}

/** Every project's memory. Any number of processes may use it at once. */
export class MemoryStore {
  private readonly indexes = new Map<string, MemoryIndex>();

  readonly ownership: OwnershipFile;

  constructor(private readonly home: Pick<Home, 'root' | 'memory' | 'memoryIndex' | 'locks'>) {
    this.ownership = new OwnershipFile(join(home.root, 'memory-owners.json'));
  }

  journalOf(key: string): MemoryJournal {
    return new MemoryJournal(join(this.home.memory, checkMemoryKey(key), 'journal.jsonl'));
  }

  /** A server that was started before a rename, or an item from before it, still has the old key. */
  currentKey(key: string): string {
    return this.journalOf(key).size > 0 ? key : forwardedKey(this.ownership.read(), key);
  }

  formerKeys(key: string): string[] {
    return formerKeys(this.ownership.read().moves, this.currentKey(key));
  }

  has(key: string): boolean {
    return this.journalOf(this.currentKey(key)).size > 0;
  }

  keys(): string[] {
    return namesIn(this.home.memory).filter((name) => isMemoryKey(name) && this.journalOf(name).size > 0);
  }

  mayHold(key: string, id: string): boolean {
    return mayHoldAfter(this.ownership.read().moves, key, id);
  }

  /** The project that holds a record. */
  async keyOf(kind: RecordKind, id: string): Promise<string | undefined> {
    for (const key of this.keys().filter((name) => this.mayHold(name, id)))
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

  /** Gives a memory another key. The caller holds the lock of `ownership`. */
  async move(from: string, to: string): Promise<void> {
    const { ownership } = this;
    const refuseIfTaken = () => {
      if (this.journalOf(to).size > 0)
        throw precondition(
          `${to} has a memory already, and two cannot be merged; move one away with \`foundry memory projects rename\``,
        );
    };
    // Also before the locks, since one key's cannot be taken twice.
    refuseIfTaken();
    await withLock(this.lockOf(from), () =>
      withLock(this.lockOf(to), () => {
        refuseIfTaken();
        // The move is noted first and the owner last, so that after a crash it is either made again or complete.
        ownership.save({ moves: [...ownership.read().moves, { from, to, at: timestamp(Date.now()) }] });
        renameSync(dirname(this.journalOf(from).path), dirname(this.journalOf(to).path));
        syncFolder(this.home.memory);
        const { owners } = ownership.read();
        const others = owners.filter(({ key }) => key !== from);
        const moved = owners.filter(({ key }) => key === from).map((owner) => ({ ...owner, key: to }));
        ownership.save({ owners: others.some(({ key }) => key === to) ? others : [...others, ...moved] });
        for (const key of [from, to]) this.discardIndex(key);
      }),
    );
  }

  async reindex(given: string): Promise<number> {
    const key = this.currentKey(given);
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
  private async withCurrentIndex<T>(given: string, use: (index: MemoryIndex) => T): Promise<T> {
    for (let rebuilds = 0; ; await sleep(BETWEEN_BATCHES_MS)) {
      const key = this.currentKey(given);
      const journal = this.journalOf(key);
      const turn = await persisting(cannotSave(journal.path), () =>
        withLock(this.lockOf(key), () => {
          // It moved while this waited for the lock.
          if (this.currentKey(given) !== key) return undefined;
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
