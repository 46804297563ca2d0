import { existsSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { numberAt, tryParseJson } from '#domain/json';
import { isRoutine, searchTextOf } from '#domain/work-items/rows';
import type { WorkItem } from '#domain/work-items/work-item';
import { namesIn, replaceFile, sizeOf } from '../files/atomic';
import { readLines, readRange } from '../files/lines';
import type { Logger } from '../logger';
import { bytesOf, type IndexSizes, indexOf, type ReadIndex, textsWith } from './word-index';

const VERSION = 1;

/** What a list must know of a segment's items, by their positions, before it reads any. */
export interface Findings {
  routine: number[];
  resumed: [position: number, parent: string][];
  /** Those that have all of the words, if any were given. */
  mentioning: Uint16Array;
}

/** A file's first line. */
type Header = Omit<Findings, 'mentioning'> & { version: number; sizes: IndexSizes };

function contentOf(items: readonly WorkItem[]): Buffer {
  const { sizes, content } = indexOf(items.map(searchTextOf));
  const header: Header = {
    version: VERSION,
    sizes,
    routine: items.flatMap((item, position) => (isRoutine(item) ? position : [])),
    resumed: items.flatMap(({ resumes }, position): Header['resumed'] =>
      resumes ? [[position, resumes]] : [],
    ),
  };
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), content]);
}

/** Nothing, for a file that is cut short or of another version. */
function findingsIn(
  firstLine: string,
  size: number,
  words: readonly string[],
  read: ReadIndex,
): Findings | undefined {
  const header = tryParseJson(firstLine) as Header;
  const start = Buffer.byteLength(firstLine) + 1;
  if (numberAt(header, 'version') !== VERSION || start + bytesOf({ ...header.sizes }) !== size)
    return undefined;
  const mentioning = textsWith(words, header.sizes, (from, to) => read(start + from, start + to));
  return { routine: header.routine, resumed: header.resumed, mentioning };
}

/**
 * A disposable file for each segment of history: a header, and then an index of its items' words. A search
 * parses no item. A file that is missing or damaged is made again from its segment.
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
    const [last, asked] = [this.last.get(segment), words.join(' ')];
    if (last && (asked === '' || last.words === asked)) return last.findings;
    await nextTurn();
    const findings = this.read(segment, words) ?? this.makeAndRead(segment, words, load());
    this.last.set(segment, { words: asked, findings });
    return findings;
  }

  remove(segment: string): void {
    if (existsSync(this.pathOf(segment))) rmSync(this.pathOf(segment), { force: true });
  }

  /** The segments that have a file. */
  segments(): string[] {
    return namesIn(this.folder).flatMap((name) => /^(.*)\.index$/.exec(name)?.[1] ?? []);
  }

  retain(segments: ReadonlySet<string>): void {
    for (const segment of this.last.keys()) if (!segments.has(segment)) this.last.delete(segment);
  }

  private read(segment: string, words: readonly string[]): Findings | undefined {
    const path = this.pathOf(segment);
    if (!existsSync(path)) return undefined;
    const [first] = readLines(path);
    return first && findingsIn(first.text, sizeOf(path), words, (from, to) => readRange(path, from, to));
  }

  private makeAndRead(segment: string, words: readonly string[], items: readonly WorkItem[]): Findings {
    const content = this.write(segment, items);
    const firstLine = content.toString('utf8', 0, content.indexOf('\n'));
    return findingsIn(
      firstLine,
      content.length,
      words,
      (from, to) => new Uint8Array(content.subarray(from, to)),
    ) as Findings;
  }

  private pathOf(segment: string): string {
    return join(this.folder, `${basename(segment)}.index`);
  }
}
