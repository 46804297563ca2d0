import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { FoundryEvent } from '#domain/events/event';
import { randomHex, sha256 } from '#domain/ids';
import { numberAt, textAt, tryParseJson } from '#domain/json';
import { namesIn, readIfPresent, replaceFile, sizeOf, tryReadJson } from '../files/atomic';
import { appendLines, readLines, readRange } from '../files/lines';
import { tryLockFile } from '../files/lock';
import type { EventLog } from './event-log';

/** Less than this is quicker to scan than to index. */
const WORTH_INDEXING_BYTES = 64 * 1024;
const LINES_BETWEEN_PAUSES = 2000;
const WITNESS_BYTES = 48;

interface Coverage {
  version: 1;
  /** Tells this index from one that was built in its place. */
  generation: string;
  /** How far each month is indexed, and the bytes just before that point, by which a rewritten file is known. */
  months: Record<string, { end: number; witness: string }>;
}

const keyOf = (itemId: string) => sha256(itemId).slice(0, 16);
const isAbout = (event: unknown, itemId: string) => textAt(event, 'payload', 'item_id') === itemId;

/** Where in the log each item's events are. It is disposable: what it does not cover, or covers wrongly, is scanned. */
export class ItemIndex {
  constructor(
    private readonly folder: string,
    private readonly log: EventLog,
  ) {}

  eventsOf(itemId: string): FoundryEvent[] {
    const sizes = this.sizes();
    const coverage = this.coverage(sizes);
    const indexed = coverage && this.lookUp(itemId, coverage, sizes);
    const ends =
      indexed && Object.fromEntries(Object.entries(coverage.months).map(([month, { end }]) => [month, end]));
    const unread = [...sizes].filter(([month, size]) => size > (ends?.[month] ?? 0));
    const scanned = unread.flatMap(([month]) => [...this.log.mentioningIn(month, itemId, ends?.[month])]);
    return [...(indexed ?? []), ...scanned.filter((event) => isAbout(event, itemId))];
  }

  /** Indexes what the log has gained. It leaves that to another process that is at it. */
  async catchUp(): Promise<void> {
    const behind = (sizes: Map<string, number>, coverage?: Coverage) =>
      [...sizes].reduce((bytes, [month, size]) => bytes + size - (coverage?.months[month]?.end ?? 0), 0);
    const sizes = this.sizes();
    const lock =
      behind(sizes, this.coverage(sizes)) >= WORTH_INDEXING_BYTES && tryLockFile(`${this.folder}.lock`);
    if (!lock) return;
    try {
      const coverage = this.coverage(this.sizes()) ?? this.beginAfresh();
      for (const [month, size] of sizes)
        if (size > (coverage.months[month]?.end ?? 0)) await this.extend(coverage, month);
    } finally {
      lock.release();
    }
  }

  private lookUp(itemId: string, coverage: Coverage, sizes: Map<string, number>): FoundryEvent[] | undefined {
    const key = keyOf(itemId);
    const bucket = readIfPresent(this.bucketOf(key))?.toString('latin1') ?? '';
    const places = new Set(bucket.match(new RegExp(`${key} \\S+ \\d+ \\d+(?=\\n)`, 'g')));
    const events = [...places].flatMap((place) => {
      const [, month = '', start, end] = place.split(' ');
      if (!sizes.has(month) || Number(end) > (coverage.months[month]?.end ?? 0)) return [];
      return [tryParseJson(readRange(this.log.pathOf(month), Number(start), Number(end)).toString())];
    });
    const sound =
      events.every((event) => isAbout(event, itemId)) && this.saved()?.generation === coverage.generation;
    return sound ? (events as FoundryEvent[]) : undefined;
  }

  private async extend(coverage: Coverage, month: string): Promise<void> {
    const buckets = new Map<string, string[]>();
    let start = coverage.months[month]?.end ?? 0;
    let count = 0;
    for (const { text, end } of readLines(this.log.pathOf(month), start)) {
      const itemId = text.includes('"item_id"')
        ? textAt(tryParseJson(text), 'payload', 'item_id')
        : undefined;
      if (itemId !== undefined) {
        const key = keyOf(itemId);
        const lines = buckets.get(this.bucketOf(key)) ?? [];
        buckets.set(this.bucketOf(key), lines);
        lines.push(`${key} ${month} ${start} ${end}`);
      }
      start = end;
      if (++count % LINES_BETWEEN_PAUSES === 0) await nextTurn();
    }
    for (const [path, lines] of buckets) {
      appendLines(path, lines);
      await nextTurn();
    }
    coverage.months[month] = { end: start, witness: this.witnessAt(month, start) };
    replaceFile(join(this.folder, 'coverage.json'), JSON.stringify(coverage));
  }

  private beginAfresh(): Coverage {
    // The coverage goes first, so that a reader never trusts it without its buckets.
    for (const name of ['coverage.json', ...namesIn(this.folder)])
      rmSync(join(this.folder, name), { force: true });
    return { version: 1, generation: randomHex(8), months: {} };
  }

  private saved(): Coverage | undefined {
    const saved = tryReadJson(join(this.folder, 'coverage.json'));
    return numberAt(saved, 'version') === 1 ? (saved as Coverage) : undefined;
  }

  /** Nothing, unless every month still has what was indexed of it. */
  private coverage(sizes: Map<string, number>): Coverage | undefined {
    const saved = this.saved();
    const stands = ([month, size]: [string, number]) => {
      const { end = 0, witness = '' } = saved?.months[month] ?? {};
      return size === end || (size > end && this.witnessAt(month, end) === witness);
    };
    return saved && [...sizes].every(stands) ? saved : undefined;
  }

  private sizes = () => new Map(this.log.months().map((month) => [month, sizeOf(this.log.pathOf(month))]));
  private bucketOf = (key: string) => join(this.folder, key.slice(0, 2));
  private witnessAt = (month: string, end: number) =>
    readRange(this.log.pathOf(month), Math.max(0, end - WITNESS_BYTES), end).toString('base64');
}
