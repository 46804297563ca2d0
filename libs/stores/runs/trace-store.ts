import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '#domain/errors';
import { slug } from '#domain/ids';
import { spanIdsOf } from '#domain/runs/history';
import type { Trace } from '#domain/runs/trace';
import { timestamp } from '#domain/time';
import { namesIn, replaceFile, replaceFileAside } from '../files/atomic';
import { cannotSave, persisting, readStore, recordsOf } from '../files/json-store';
import { appendLinesAside, readLines } from '../files/lines';
import type { Logger } from '../logger';

const FORMAT_VERSION = 1;

/** Ids are opaque and come from clients, so one that is no plain file name is made into one. */
const fileNameOf = (rootEventId: string) =>
  `${/^[\w.:-]{1,200}$/.test(rootEventId) ? rootEventId : slug(rootEventId)}.json`;

/** Finished traces, in a folder per UTC day, with an index from spans to their traces. */
export class TraceStore {
  constructor(
    private readonly folder: string,
    private readonly indexFolder: string,
    private readonly logger: Logger,
  ) {}

  save(rootEventId: string, trace: Trace, now: number): Promise<void> {
    const day = timestamp(now).slice(0, 10);
    const file = fileNameOf(rootEventId);
    const path = join(this.folder, day, file);
    return persisting(cannotSave(path), async () => {
      await Promise.all([
        appendLinesAside(join(this.indexFolder, day), [[file, ...spanIdsOf(trace)].join('\t')]),
        replaceFileAside(path, `${JSON.stringify({ version: FORMAT_VERSION, ...trace })}\n`),
      ]);
    });
  }

  find(rootEventId: string): Trace | undefined {
    const path = this.days()
      .map((day) => join(this.folder, day, fileNameOf(rootEventId)))
      .find((candidate) => existsSync(candidate));
    return path === undefined ? undefined : this.load(path);
  }

  withSpan(spanId: string): Trace[] {
    const paths = new Set<string>();
    for (const day of namesIn(this.indexFolder)) {
      for (const { text } of readLines(join(this.indexFolder, day))) {
        const [file = '', ...spans] = text.includes(spanId) ? text.split('\t') : [];
        if (spans.includes(spanId)) paths.add(join(this.folder, day, file));
      }
    }
    return [...paths].filter((path) => existsSync(path)).map((path) => this.load(path));
  }

  /** One damaged trace does not hide the rest of its day. */
  *ofDay(day: string): Generator<{ rootEventId: string; trace: Trace }> {
    for (const { rootEventId, path } of this.filesOf(day)) {
      try {
        yield { rootEventId, trace: this.load(path) };
      } catch (error) {
        this.logger.warn({ day }, messageOf(error));
      }
    }
  }

  filesOf(day: string): { rootEventId: string; path: string }[] {
    return namesIn(join(this.folder, day))
      .filter((name) => name.endsWith('.json'))
      .map((name) => ({ rootEventId: name.slice(0, -'.json'.length), path: join(this.folder, day, name) }));
  }

  /** Drops the index lines of traces that are gone. The index has no lock, so the day must be over. */
  compactIndex(day: string): void {
    const path = join(this.indexFolder, day);
    const present = new Set(namesIn(join(this.folder, day)));
    const lines = Array.from(readLines(path), ({ text }) => text);
    const kept = lines.filter((line) => present.has(line.split('\t')[0] ?? ''));
    if (kept.length === 0) rmSync(path, { force: true });
    else if (kept.length < lines.length) replaceFile(path, `${kept.join('\n')}\n`);
  }

  /** Newest first. */
  days(): string[] {
    return namesIn(this.folder)
      .filter((name) => /^\d{4}-\d\d-\d\d$/.test(name))
      .reverse();
  }

  load(path: string): Trace {
    const file = readStore(path, FORMAT_VERSION);
    return {
      events: recordsOf(path, file, 'events', ['id', 'event_type']),
      block_executions: recordsOf(path, file, 'block_executions', ['block_name']),
      total_duration_ms: Number(file.total_duration_ms ?? 0),
    };
  }
}
