import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { checkFormatVersion } from '#domain/documents/format-version';
import { randomHex } from '#domain/ids';
import { listAt, numberAt, textAt, tryParseJson } from '#domain/json';
import type { Traits } from '#domain/work-items/traits';
import type { WorkItem } from '#domain/work-items/work-item';
import { replaceFile } from '../files/atomic';
import { malformed } from '../files/json-store';
import { readLines, readRange } from '../files/lines';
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
  /** Only those that settled at this time or later. */
  notBeforeMs?: number;
  /** Only the newest of those that settled no later than `untilMs`: at least `count`, if there are as many. */
  newest?: { count: number; untilMs: number };
}

/**
 * Immutable files of work items. The first line lists each item's id, length and traits, so one item can be
 * found and read without the rest; the items follow, one to a line.
 */
export class Segments {
  private readonly indexes = new Map<string, SegmentIndex>();
  private readonly backlogs = new Map<string, WorkItem[]>();

  constructor(private readonly folder: string) {}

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
  sift(refs: readonly SegmentRef[], { matches, notBeforeMs, newest }: Sieve): WorkItem[] {
    const { count = Number.POSITIVE_INFINITY, untilMs = Number.POSITIVE_INFINITY } = newest ?? {};
    const segments = refs
      .map((ref) => ({ ref, columns: this.indexOf(ref).columns(() => this.load(ref)) }))
      .filter(({ columns }) => columns.oldest <= untilMs)
      .sort((a, b) => b.columns.newest - a.columns.newest);
    let found: { ref: SegmentRef; position: number; at: number }[] = [];
    let sinceMs = notBeforeMs ?? Number.NEGATIVE_INFINITY;
    for (const { ref, columns } of segments) {
      if (columns.newest < sinceMs) break;
      const wanted = columns.traits.map(matches);
      if (!wanted.includes(true)) continue;
      const superseded = new Set(ref.superseded?.map((id) => this.indexOf(ref).positionOf(id)));
      for (const [position, at] of columns.settled.entries())
        if (
          at <= untilMs &&
          at >= sinceMs &&
          wanted[columns.trait_of[position] ?? -1] &&
          !superseded.has(position)
        )
          found.push({ ref, position, at });
      if (!newest) continue;
      // Those of the very millisecond may belong before the page, so they do not count toward it.
      const earlier = Float64Array.from(
        found.filter(({ at }) => at < untilMs),
        ({ at }) => at,
      ).sort();
      sinceMs = earlier[earlier.length - count] ?? sinceMs;
      found = found.filter(({ at }) => at >= sinceMs);
    }
    return found.map(({ ref, position }) => this.itemAt(ref, position));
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
  }

  /** Forgets segments that the ledger no longer names. */
  retain(refs: readonly SegmentRef[]): void {
    const named = new Set(refs.map(({ file }) => file));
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

  private pathOf({ file }: SegmentRef): string {
    return join(this.folder, basename(file));
  }
}
