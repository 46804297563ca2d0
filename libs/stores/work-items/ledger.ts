import type { Outbox } from '#domain/events/event';
import { isObject, type JsonObject } from '#domain/json';
import type { RecentStarts } from '#domain/pacing/pace';
import type { ProviderHolds } from '#domain/pacing/provider-holds';
import type { HealthByProject } from '#domain/registry/health';
import type { WorkItem } from '#domain/work-items/work-item';
import type { EventLog } from '../events/event-log';
import { replaceFile } from '../files/atomic';
import { GroupCommit } from '../files/group-commit';
import {
  formatStore,
  malformed,
  parseStore,
  readStoreBytes,
  recordsOf,
  withStoreLock,
} from '../files/json-store';
import type { Logger } from '../logger';
import { rebalance } from './layout';
import { type LedgerDraft, LedgerState, type LedgerView, type Survey } from './ledger-state';
import { type Findings, SearchFiles } from './search-files';
import { type SegmentRef, Segments, searchFolderOf, segmentsFolderOf } from './segments';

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
  /** Runs the caller's change. What it throws refuses that change alone. */
  run(draft: LedgerDraft): void;
  refusal?: { error: unknown };
}

/** The durable record of every work item. */
export class Ledger {
  private readonly segments: Segments;
  private cached: Head | undefined;
  private readonly commits = new GroupCommit((updates: Update[]) =>
    withStoreLock(this.path, () => this.commit(updates)),
  );

  constructor(
    private readonly path: string,
    private readonly log: EventLog,
    private readonly logger: Logger,
    private readonly onCommit: () => void,
  ) {
    this.segments = new Segments(segmentsFolderOf(path), new SearchFiles(searchFolderOf(path), logger));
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

  /** As `read`, once all items have been searched for the words. Other work goes on between one segment and the next. */
  async search<T>(words: readonly string[], query: (ledger: LedgerView, survey: Survey) => T): Promise<T> {
    const searched = new Map<string, Findings>();
    for (;;) {
      const head = this.load();
      const unsearched = head.state.history.filter(({ file }) => !searched.has(file));
      try {
        if (unsearched.length === 0) return query(head.state, head.state.survey(words, searched));
        for (const ref of unsearched) searched.set(ref.file, await this.segments.search(ref, words));
      } catch (error) {
        if (this.load() === head) throw error;
      }
    }
  }

  /** Spares the first search its wait, where history was written by an earlier release or restored from a backup. */
  prepareSearch(): Promise<void> {
    return this.segments.tendSearchFiles(this.load().state.history);
  }

  /** Commits a change and its events together. Changes made at the same time share one write. */
  async update<T>(change: (draft: LedgerDraft) => T): Promise<T> {
    const results: T[] = [];
    const update: Update = { run: (draft) => void results.push(change(draft)) };
    await this.commits.join(update);
    if (update.refusal) throw update.refusal.error;
    return results[0] as T;
  }

  /** The events of the last commit, which the log may or may not hold yet. */
  outbox(): Outbox | undefined {
    return this.load().file.outbox as Outbox | undefined;
  }

  /** Logs the events of a commit whose writer died before it could. */
  async deliverOutbox(): Promise<void> {
    await this.deliver(this.load());
  }

  private async commit(updates: readonly Update[]): Promise<void> {
    const head = this.load();
    let state = head.state;
    for (const update of updates) {
      const draft = state.fork();
      try {
        update.run(draft);
        state = draft;
      } catch (error) {
        update.refusal = { error };
      }
    }
    if (!state.changed) return;
    await this.deliver(head);
    const saved = this.save(head, state);
    // Still under the ledger's lock, so that the log has commits in their order.
    await this.deliver(saved);
    this.onCommit();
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
      project_health: Object.keys(state.health).length > 0 ? state.health : undefined,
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
    const health = (isObject(file.project_health) ? file.project_health : {}) as HealthByProject;
    this.segments.retain(refs);
    const recentStarts: RecentStarts = isObject(file.recent_starts) ? file.recent_starts : {};
    const state = new LedgerState(byId, refs, holds, health, recentStarts, this.segments);
    this.cached = { bytes, file, state, undelivered: file.outbox as Outbox | undefined };
    return this.cached;
  }
}
