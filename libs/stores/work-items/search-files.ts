import { existsSync, rmSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { numberAt, tryParseJson } from '#domain/json';
import { isRoutine, searchTextOf } from '#domain/work-items/rows';
import type { WorkItem } from '#domain/work-items/work-item';
import { namesIn, replaceFile, sizeOf } from '../files/atomic';
import { readLines } from '../files/lines';
import type { Logger } from '../logger';

const VERSION = 1;
const NEWLINE = 0x0a;

/** What a list must know of a segment's items, by their positions, before it reads any. */
interface Outline {
  routine: number[];
  resumed: [position: number, parent: string][];
}

export interface Findings extends Outline {
  /** Those that have all of the words, if any were given. */
  mentioning: Uint32Array;
}

const outlineOf = (items: readonly WorkItem[]): Outline => ({
  routine: items.flatMap((item, position) => (isRoutine(item) ? position : [])),
  resumed: items.flatMap(({ resumes }, position): Outline['resumed'] =>
    resumes ? [[position, resumes]] : [],
  ),
});

function contentOf(items: readonly WorkItem[]): Buffer {
  const texts = Buffer.from(items.map((item) => `${searchTextOf(item)}\n`).join(''));
  const header = { version: VERSION, bytes: texts.length, ...outlineOf(items) };
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), texts]);
}

/** Nothing, for a file that is cut short or of another version. */
function outlineIn(firstLine: string, fileBytes: number): Outline | undefined {
  const header = tryParseJson(firstLine);
  const isWhole = numberAt(header, 'bytes') === fileBytes - Buffer.byteLength(firstLine) - 1;
  return isWhole && numberAt(header, 'version') === VERSION ? (header as Outline) : undefined;
}

function findingsIn(content: Buffer, words: readonly string[]): Findings | undefined {
  const headerEnd = content.indexOf(NEWLINE);
  const outline = outlineIn(content.toString('utf8', 0, headerEnd), content.length);
  if (!outline) return undefined;
  const needles = words.map((word) => Buffer.from(word));
  const found: number[] = [];
  for (let position = 0, start = headerEnd + 1; needles.length > 0; position++) {
    const end = content.indexOf(NEWLINE, start);
    if (end === -1) break;
    const text = content.subarray(start, end);
    if (needles.every((needle) => text.includes(needle))) found.push(position);
    start = end + 1;
  }
  return { ...outline, mentioning: Uint32Array.from(found) };
}

/**
 * A disposable file for each segment of history: a line with its outline, and then each item's search text on a line.
 * A search scans these bytes and parses no item. One that is missing or damaged is made again from its segment.
 */
export class SearchFiles {
  /** A list is asked for again at each page and each change, so the last search is remembered. It holds no text. */
  private readonly last = new Map<string, { words: string; findings: Findings }>();

  constructor(
    private readonly folder: string,
    private readonly logger: Logger,
  ) {}

  /** A full disk only makes searches slower, so it refuses nothing. */
  write(segment: string, items: readonly WorkItem[]): Buffer {
    const content = contentOf(items);
    try {
      replaceFile(this.pathOf(segment), content);
    } catch (err) {
      this.logger.warn({ err }, 'searches are slow until their files can be written');
    }
    return content;
  }

  async search(segment: string, words: readonly string[], load: () => WorkItem[]): Promise<Findings> {
    const last = this.last.get(segment);
    if (last && (words.length === 0 || last.words === words.join(' '))) return last.findings;
    let findings = await this.read(segment, words);
    if (!findings) {
      await nextTurn();
      findings = findingsIn(this.write(segment, load()), words) as Findings;
    }
    this.last.set(segment, { words: words.join(' '), findings });
    return findings;
  }

  remove(segment: string): void {
    rmSync(this.pathOf(segment), { force: true });
  }

  /** The segments that have a file. */
  segments(): string[] {
    return namesIn(this.folder).flatMap((name) => /^(.*)\.txt$/.exec(name)?.[1] ?? []);
  }

  retain(segments: ReadonlySet<string>): void {
    for (const segment of this.last.keys()) if (!segments.has(segment)) this.last.delete(segment);
  }

  private async read(segment: string, words: readonly string[]): Promise<Findings | undefined> {
    const path = this.pathOf(segment);
    if (words.length > 0) return findingsIn(await readFile(path).catch(() => Buffer.alloc(0)), words);
    const [first] = existsSync(path) ? readLines(path) : [];
    const outline = first && outlineIn(first.text, sizeOf(path));
    return outline && { ...outline, mentioning: new Uint32Array() };
  }

  private pathOf(segment: string): string {
    return join(this.folder, `${basename(segment)}.txt`);
  }
}
