import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Outbox } from '#domain/events/event';
import { isObject, type JsonObject } from '#domain/json';
import type { RecentStarts } from '#domain/pacing/pace';
import type { ProviderHolds } from '#domain/pacing/provider-holds';
import type { WorkItem } from '#domain/work-items/work-item';
import type { EventLog } from '../events/event-log';
import { replaceFile } from '../files/atomic';
import {
  cannotSave,
  formatStore,
  malformed,
  parseStore,
  persisting,
  readStoreBytes,
  recordsOf,
} from '../files/json-store';
import { lockPathFor, withLock } from '../files/lock';
import type { Logger } from '../logger';
import { rebalance } from './layout';
import { type LedgerDraft, LedgerState, type LedgerView } from './ledger-state';
import { type SegmentRef, Segments, segmentsFolderOf } from './segments';

const FORMAT_VERSION = 1;
const ITEM_FIELDS = ['id', 'project', 'objective', 'kind', 'lane', 'submitted_at', 'state'];

interface Head {
  bytes: Buffer;
  /** The whole file, so that keys we do not know are written back. */
  file: JsonObject;
  state: LedgerState;
  /** Events of the last commit that this process has not yet seen in the log. */
  undelivered?: Outbox;
}

interface Update {
  /** Runs the caller's change, and returns how to answer the caller once it is saved. */
  run(draft: LedgerDraft): () => void;
  reject(error: unknown): void;
}

/** The durable record of every work item. */
export class Ledger {
  private readonly segments: Segments;
  private cached: Head | undefined;
  private pending: Update[] = [];
  private committing = false;

  constructor(
    private readonly path: string,
    private readonly log: EventLog,
    private readonly logger: Logger,
    private readonly onCommit: () => void,
  ) {
    this.segments = new Segments(segmentsFolderOf(path));
  }

  /** Answers from the ledger as it stands on disk, without taking its lock. */
  read<T>(query: (ledger: LedgerView) => T): T {
    for (;;) {
      const head = this.load();
      try {
        return query(head.state);
      } catch (error) {
        // A writer may have merged away a segment that this head named.
        if (this.load() === head) throw error;
      }
    }
  }

  /** Commits a change and its events together. Changes made at the same time share one write. */
  update<T>(change: (draft: LedgerDraft) => T): Promise<T> {
    return new Promise((resolve, reject) => {
      const run = (draft: LedgerDraft) => {
        const result = change(draft);
        return () => resolve(result);
      };
      this.pending.push({ run, reject });
      if (!this.committing) void this.commitPending();
    });
  }

  /** The events of the last commit, which the log may or may not hold yet. */
  outbox(): Outbox | undefined {
    return this.load().file.outbox as Outbox | undefined;
  }

  /** Logs the events of a commit whose writer died before it could. */
  async deliverOutbox(): Promise<void> {
    await this.deliver(this.load());
  }

  private async commitPending(): Promise<void> {
    this.committing = true;
    while (this.pending.length > 0) {
      await nextTurn();
      const batch = this.pending.splice(0);
      try {
        const answers = await persisting(cannotSave(this.path), () =>
          withLock(lockPathFor(this.path), () => this.commit(batch)),
        );
        for (const answer of answers) answer();
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.committing = false;
  }

  private async commit(batch: readonly Update[]): Promise<(() => void)[]> {
    const head = this.load();
    let state = head.state;
    const answers = batch.map(({ run, reject }) => {
      const draft = state.fork();
      try {
        const answer = run(draft);
        state = draft;
        return answer;
      } catch (error) {
        return () => reject(error);
      }
    });
    if (!state.changed) return answers;
    await this.deliver(head);
    const saved = this.save(head, state);
    // Still under the ledger's lock, so that the log has commits in their order.
    await this.deliver(saved);
    this.onCommit();
    return answers;
  }

  private save(previous: Head, state: LedgerState): Head {
    const before = state.layout;
    const { items, segments } = rebalance(before, this.segments);
    const outbox = this.log.outboxFor(state.events, previous.undelivered);
    const recentStarts = Object.entries(state.recentStarts).filter(([, times]) => times.length > 0);
    const file = {
      version: FORMAT_VERSION,
      ...previous.file,
      items,
      segments: segments.length > 0 ? segments : undefined,
      provider_holds: Object.keys(state.holds).length > 0 ? state.holds : undefined,
      recent_starts: recentStarts.length > 0 ? Object.fromEntries(recentStarts) : undefined,
      outbox: outbox.events.length > 0 ? outbox : undefined,
    };
    const text = formatStore(file);
    replaceFile(this.path, text);
    for (const ref of before.segments) if (!segments.includes(ref)) this.segments.remove(ref);
    return this.remember(Buffer.from(text), file);
  }

  /** The change is already safe, so a log that cannot be written only leaves its events for the next try. */
  private async deliver(head: Head): Promise<void> {
    if (!head.undelivered) return;
    try {
      await this.log.deliver(head.undelivered);
      head.undelivered = undefined;
    } catch (err) {
      this.logger.warn({ err }, 'events wait in the ledger until the log can be written');
    }
  }

  /** Compares bytes, not times and inodes, which two quick replacements can repeat. */
  private load(): Head {
    const bytes = readStoreBytes(this.path) ?? Buffer.alloc(0);
    if (this.cached?.bytes.equals(bytes)) return this.cached;
    return this.remember(bytes, parseStore(this.path, bytes, FORMAT_VERSION));
  }

  private remember(bytes: Buffer, file: JsonObject): Head {
    const items = recordsOf<WorkItem>(this.path, file, 'items', ITEM_FIELDS);
    const byId = new Map(items.map((item) => [item.id, item]));
    if (byId.size < items.length) throw malformed(this.path, 'two items have the same id');
    const refs = recordsOf<SegmentRef>(this.path, file, 'segments', ['file', 'kind']);
    const holds = (isObject(file.provider_holds) ? file.provider_holds : {}) as ProviderHolds;
    this.segments.retain(refs);
    const recentStarts: RecentStarts = isObject(file.recent_starts) ? file.recent_starts : {};
    const state = new LedgerState(byId, refs, holds, recentStarts, this.segments);
    this.cached = { bytes, file, state, undelivered: file.outbox as Outbox | undefined };
    return this.cached;
  }
}
