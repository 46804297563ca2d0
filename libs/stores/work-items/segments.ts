import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { checkFormatVersion } from '#domain/documents/format-version';
import { randomHex } from '#domain/ids';
import { listAt, numberAt, textAt, tryParseJson } from '#domain/json';
import type { WorkItem } from '#domain/work-items/work-item';
import { replaceFile } from '../files/atomic';
import { malformed } from '../files/json-store';
import { readLines, readRange } from '../files/lines';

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

type Index = Map<string, [start: number, end: number]>;

/**
 * Immutable files of work items. The first line lists each item's id and length, so one item can be
 * read without the rest; the items follow, one to a line.
 */
export class Segments {
  private readonly indexes = new Map<string, Index>();
  private readonly backlogs = new Map<string, WorkItem[]>();

  constructor(private readonly folder: string) {}

  write(kind: SegmentRef['kind'], items: readonly WorkItem[]): SegmentRef {
    const lines = items.map((item) => `${JSON.stringify(item)}\n`);
    const header = {
      version: 1,
      ids: items.map(({ id }) => id),
      lengths: lines.map((line) => Buffer.byteLength(line)),
    };
    const ref = { file: `${kind}-${randomHex(16)}.jsonl`, kind, count: items.length };
    replaceFile(this.pathOf(ref), `${JSON.stringify(header)}\n${lines.join('')}`);
    return ref;
  }

  ids(ref: SegmentRef): string[] {
    return [...this.indexOf(ref).keys()];
  }

  holds(ref: SegmentRef, id: string): boolean {
    return this.indexOf(ref).has(id) && !ref.superseded?.includes(id);
  }

  get(ref: SegmentRef, id: string): WorkItem | undefined {
    const range = this.indexOf(ref).get(id);
    return range && this.parseItem(ref, readRange(this.pathOf(ref), ...range).toString());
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

  private indexOf(ref: SegmentRef): Index {
    const known = this.indexes.get(ref.file);
    if (known) return known;
    const [first] = readLines(this.pathOf(ref));
    const header = tryParseJson(first?.text ?? '');
    checkFormatVersion(this.pathOf(ref), numberAt(header, 'version'), 1);
    const ids = listAt(header, 'ids');
    if (!first || ids.length !== ref.count)
      throw malformed(this.pathOf(ref), 'it is missing or has no index');
    const lengths = listAt(header, 'lengths');
    const index: Index = new Map();
    let offset = first.end;
    for (const [position, id] of ids.entries()) {
      const end = offset + Number(lengths[position]);
      index.set(String(id), [offset, end]);
      offset = end;
    }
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
