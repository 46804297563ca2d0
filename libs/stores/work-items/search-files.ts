import { existsSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { listAt, numberAt, tryParseJson } from '#domain/json';
import { isRoutine, searchTextOf } from '#domain/work-items/rows';
import type { WorkItem } from '#domain/work-items/work-item';
import { namesIn, replaceFile, sizeOf } from '../files/atomic';
import { readLines } from '../files/lines';
import type { Logger } from '../logger';

const VERSION = 1;

/** What a list must know of a segment's items, by their positions, before it reads any. */
export interface Findings {
  routine: number[];
  resumed: [position: number, parent: string][];
  /** Those that have all of the words, if any were given. */
  mentioning: Uint32Array;
}

/** A file's first line. `ends` has the offset at which each item's text ends, counted from the first. */
type Header = Omit<Findings, 'mentioning'> & { version: number; ends: number[] };

/** One search, on its way through the files. */
export class Search {
  private buffer = Buffer.alloc(0);

  constructor(readonly words: readonly string[]) {}

  /** Each file is read over the one before, so that a search takes no more memory than its largest. */
  async read(path: string): Promise<Buffer> {
    const size = sizeOf(path);
    if (this.buffer.length < size) this.buffer = Buffer.allocUnsafe(Math.ceil(size * 1.25));
    const file = await open(path);
    const { bytesRead } = await file.read(this.buffer, 0, size, 0).finally(() => file.close());
    return this.buffer.subarray(0, bytesRead);
  }
}

function contentOf(items: readonly WorkItem[]): Buffer {
  const texts = items.map((item) => Buffer.from(`${searchTextOf(item)}\n`));
  let end = 0;
  const header: Header = {
    version: VERSION,
    ends: texts.map(({ length }) => {
      end += length;
      return end;
    }),
    routine: items.flatMap((item, position) => (isRoutine(item) ? position : [])),
    resumed: items.flatMap(({ resumes }, position): Header['resumed'] =>
      resumes ? [[position, resumes]] : [],
    ),
  };
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), ...texts]);
}

/** Nothing, for a file that is cut short or of another version. */
function headerIn(firstLine: string, textBytes: number): Header | undefined {
  const header = tryParseJson(firstLine) as Header;
  return numberAt(header, 'version') === VERSION && listAt(header, 'ends').at(-1) === textBytes
    ? header
    : undefined;
}

/** The words take turns, and each skips ahead to the next text that has it. So none passes over a byte twice. */
function positionsWith(words: readonly string[], texts: Buffer, ends: readonly number[]): Uint32Array {
  const needles = words.map((word) => Buffer.from(word));
  const found: number[] = [];
  let [position, wordsFound] = [0, 0];
  for (let turn = 0; needles.length > 0 && position < ends.length; turn++) {
    const at = texts.indexOf(needles[turn % needles.length] as Buffer, ends[position - 1] ?? 0);
    if (at === -1) break;
    for (; at >= (ends[position] as number); position++) wordsFound = 0;
    if (++wordsFound < needles.length) continue;
    found.push(position++);
    wordsFound = 0;
  }
  return Uint32Array.from(found);
}

function findingsIn(content: Buffer, words: readonly string[]): Findings | undefined {
  const texts = content.subarray(content.indexOf('\n') + 1);
  const header = headerIn(content.toString('utf8', 0, content.length - texts.length), texts.length);
  return header && findingsOf(header, positionsWith(words, texts, header.ends));
}

const findingsOf = ({ routine, resumed }: Header, mentioning: Uint32Array) => ({
  routine,
  resumed,
  mentioning,
});

/**
 * A disposable file for each segment of history: a header, and then each item's search text on a line. A search scans
 * these bytes and parses no item. A file that is missing or damaged is made again from its segment.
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

  async search(segment: string, search: Search, load: () => WorkItem[]): Promise<Findings> {
    const [last, words] = [this.last.get(segment), search.words.join(' ')];
    if (last && (words === '' || last.words === words)) return last.findings;
    let findings = await this.read(segment, search);
    if (!findings) {
      await nextTurn();
      findings = findingsIn(this.write(segment, load()), search.words) as Findings;
    }
    this.last.set(segment, { words, findings });
    return findings;
  }

  remove(segment: string): void {
    if (existsSync(this.pathOf(segment))) rmSync(this.pathOf(segment), { force: true });
  }

  /** The segments that have a file. */
  segments(): string[] {
    return namesIn(this.folder).flatMap((name) => /^(.*)\.txt$/.exec(name)?.[1] ?? []);
  }

  retain(segments: ReadonlySet<string>): void {
    for (const segment of this.last.keys()) if (!segments.has(segment)) this.last.delete(segment);
  }

  private async read(segment: string, search: Search): Promise<Findings | undefined> {
    const path = this.pathOf(segment);
    if (!existsSync(path)) return undefined;
    if (search.words.length > 0) return findingsIn(await search.read(path), search.words);
    const [first] = readLines(path);
    const header = first && headerIn(first.text, sizeOf(path) - first.end);
    return header && findingsOf(header, new Uint32Array());
  }

  private pathOf(segment: string): string {
    return join(this.folder, `${basename(segment)}.txt`);
  }
}
