import { existsSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { checkFormatVersion } from '#domain/documents/format-version';
import { randomHex } from '#domain/ids';
import { listAt, numberAt, textAt, tryParseJson } from '#domain/json';
import type { Traits } from '#domain/work-items/traits';
import type { WorkItem } from '#domain/work-items/work-item';
import { replaceFile } from '../files/atomic';
import { malformed } from '../files/json-store';
import { readLines, readRange } from '../files/lines';
import type { Findings, SearchFiles } from './search-files';
import { columnsOf, SegmentIndex } from './segment-index';

/** How the ledger's head names a segment. */
export interface SegmentRef {
  file: string;
  /** `history` holds terminal items; `backlog` holds waiting and open ones. */
  kind: 'history' | 'backlog';
  count: number;
  /** Items that have changed since, and now live elsewhere. */
  superseded?: string[];
}

export const segmentsFolderOf = (ledgerPath: string) => `${ledgerPath.replace(/\.json$/, '')}.segments`;
export const searchFolderOf = (ledgerPath: string) => `${ledgerPath.replace(/\.json$/, '')}.search`;

export interface Sieve {
  matches(traits: Traits): boolean;
  /** It is asked last, and only about items that may be among the newest. */
  accepts?(id: string): boolean;
  /** Only those that settled at this time or later. */
  notBeforeMs?: number;
  /** Only those that settled at this time or earlier. */
  untilMs?: number;
  /** Only the newest: at least this many from before `untilMs`, if there are as many. */
  newest?: number;
}

/**
 * Immutable files of work items. The first line lists each item's id, length and traits, so one item can be
 * found and read without the rest; the items follow, one to a line.
 */
export class Segments {
  private readonly indexes = new Map<string, SegmentIndex>();
  private readonly backlogs = new Map<string, WorkItem[]>();

  constructor(
    private readonly folder: string,
    private readonly searchFiles: SearchFiles,
  ) {}

  write(kind: SegmentRef['kind'], items: readonly WorkItem[]): SegmentRef {
    const lines = items.map((item) => `${JSON.stringify(item)}\n`);
    const header = {
      version: 1,
      ids: items.map(({ id }) => id),
      lengths: lines.map((line) => Buffer.byteLength(line)),
      ...columnsOf(items),
    };
    const ref = { file: `${kind}-${randomHex(16)}.jsonl`, kind, count: items.length };
    replaceFile(this.pathOf(ref), `${JSON.stringify(header)}\n${lines.join('')}`);
    if (kind === 'history') this.searchFiles.write(ref.file, items);
    return ref;
  }

  ids(ref: SegmentRef): readonly string[] {
    return this.indexOf(ref).ids;
  }

  holds(ref: SegmentRef, id: string): boolean {
    return this.indexOf(ref).positionOf(id) !== undefined && !ref.superseded?.includes(id);
  }

  get(ref: SegmentRef, id: string): WorkItem | undefined {
    const position = this.indexOf(ref).positionOf(id);
    return position === undefined ? undefined : this.itemAt(ref, position);
  }

  /** The living items of these segments that pass the sieve, in no order. No other item is read. */
  sift(refs: readonly SegmentRef[], sieve: Sieve): WorkItem[] {
    const { matches, accepts, untilMs = Number.POSITIVE_INFINITY, newest = Number.POSITIVE_INFINITY } = sieve;
    const segments = refs
      .map((ref) => ({ ref, columns: this.columnsIn(ref) }))
      .filter(({ columns }) => columns.oldest <= untilMs)
      .sort((a, b) => b.columns.newest - a.columns.newest);
    let found: { ref: SegmentRef; position: number; at: number }[] = [];
    let sinceMs = sieve.notBeforeMs ?? Number.NEGATIVE_INFINITY;
    let trimAt = newest;
    const trim = () => {
      // Those of the very millisecond may belong before the page, so they do not count toward it.
      const earlier = Float64Array.from(
        found.filter(({ at }) => at < untilMs),
        ({ at }) => at,
      ).sort();
      sinceMs = earlier[earlier.length - newest] ?? sinceMs;
      found = found.filter(({ at }) => at >= sinceMs);
      trimAt = 2 * found.length;
    };
    for (const { ref, columns } of segments) {
      if (columns.newest < sinceMs) break;
      const wanted = columns.traits.map(matches);
      if (!wanted.includes(true)) continue;
      const [ids, superseded] = [this.ids(ref), new Set(ref.superseded)];
      // The newest are at a segment's end, and finding them first spares a look at the rest.
      for (let position = ids.length - 1; position >= 0; position--) {
        const [at, id] = [columns.settled[position] ?? 0, ids[position] ?? ''];
        if (at > untilMs || at < sinceMs || !wanted[columns.trait_of[position] ?? -1]) continue;
        if (superseded.has(id) || (accepts && !accepts(id))) continue;
        if (found.push({ ref, position, at }) >= trimAt) trim();
      }
    }
    if (found.length > newest) trim();
    return found.map(({ ref, position }) => this.itemAt(ref, position));
  }

  /** The ids of the living items that match. None of them is read. */
  idsWith(ref: SegmentRef, matches: Sieve['matches']): string[] {
    const { traits, trait_of } = this.columnsIn(ref);
    const [wanted, superseded] = [traits.map(matches), new Set(ref.superseded)];
    return this.ids(ref).filter((id, position) => wanted[trait_of[position] ?? -1] && !superseded.has(id));
  }

  /** For a segment of history. The findings name its superseded items too. */
  search(ref: SegmentRef, words: readonly string[]): Promise<Findings> {
    return this.searchFiles.search(ref.file, words, () => this.load(ref));
  }

  /** Writes the search files that these segments of history lack, and removes those whose segments are gone. */
  async tendSearchFiles(refs: readonly SegmentRef[]): Promise<void> {
    const served = this.searchFiles.segments();
    for (const file of served) if (!existsSync(this.pathOf({ file }))) this.searchFiles.remove(file);
    for (const ref of refs.filter(({ file }) => !served.includes(file))) {
      await nextTurn();
      // A writer may have merged it away meanwhile.
      if (existsSync(this.pathOf(ref))) this.searchFiles.write(ref.file, this.load(ref));
    }
  }

  private columnsIn(ref: SegmentRef) {
    return this.indexOf(ref).columns(() => this.load(ref));
  }

  private itemAt(ref: SegmentRef, position: number): WorkItem {
    return this.parseItem(
      ref,
      readRange(this.pathOf(ref), ...this.indexOf(ref).rangeAt(position)).toString(),
    );
  }

  /** The items that still live in the segment. */
  items(ref: SegmentRef): WorkItem[] {
    const items = this.backlogs.get(ref.file) ?? this.load(ref);
    // Pacing reads the whole backlog on every change; history is read too rarely to keep.
    if (ref.kind === 'backlog') this.backlogs.set(ref.file, items);
    const superseded = new Set(ref.superseded);
    return items.filter(({ id }) => !superseded.has(id));
  }

  remove(ref: SegmentRef): void {
    rmSync(this.pathOf(ref), { force: true });
    this.searchFiles.remove(ref.file);
  }

  /** Forgets segments that the ledger no longer names. */
  retain(refs: readonly SegmentRef[]): void {
    const named = new Set(refs.map(({ file }) => file));
    this.searchFiles.retain(named);
    for (const cache of [this.indexes, this.backlogs]) {
      for (const file of cache.keys()) if (!named.has(file)) cache.delete(file);
    }
  }

  private load(ref: SegmentRef): WorkItem[] {
    this.indexOf(ref);
    const [, ...lines] = readLines(this.pathOf(ref));
    if (lines.length !== ref.count) throw malformed(this.pathOf(ref), `it should hold ${ref.count} items`);
    return lines.map(({ text }) => this.parseItem(ref, text));
  }

  private indexOf(ref: SegmentRef): SegmentIndex {
    const known = this.indexes.get(ref.file);
    if (known) return known;
    const [first] = readLines(this.pathOf(ref));
    const header = tryParseJson(first?.text ?? '');
    checkFormatVersion(this.pathOf(ref), numberAt(header, 'version'), 1);
    const ids = listAt(header, 'ids');
    if (!first || ids.length !== ref.count)
      throw malformed(this.pathOf(ref), 'it is missing or has no index');
    const index = new SegmentIndex(header, first.end);
    this.indexes.set(ref.file, index);
    return index;
  }

  private parseItem(ref: SegmentRef, line: string): WorkItem {
    const item = tryParseJson(line);
    if (textAt(item, 'id') === undefined) throw malformed(this.pathOf(ref), 'a line is not a work item');
    return item as WorkItem;
  }

  private pathOf({ file }: Pick<SegmentRef, 'file'>): string {
    return join(this.folder, basename(file));
  }
}
