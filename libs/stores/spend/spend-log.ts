import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { checkFormatVersion } from '#domain/documents/format-version';
import { slug } from '#domain/ids';
import { numberAt, textAt, tryParseJson } from '#domain/json';
import type { SpendRecord } from '#domain/spend/spend';
import { timestamp } from '#domain/time';
import { namesIn, replaceFile } from '../files/atomic';
import { appendLines, readLines } from '../files/lines';
import { withLock } from '../files/lock';

const RUNNING = 'running';
const runningFileOf = (session: string) => join(RUNNING, `${slug(session)}.jsonl`);
const fileOf = (epochMs: number) => `${timestamp(epochMs).slice(0, 10)}.jsonl`;

/** A line for every agent session, in a file per UTC day. A session that still runs has a file of its own. */
export class SpendLog {
  constructor(private readonly folder: string) {}

  /** A session that is recorded twice, across a crash, is read once. */
  async record(record: SpendRecord): Promise<void> {
    await withLock(join(this.folder, '.lock'), () =>
      appendLines(join(this.folder, `${record.at.slice(0, 10)}.jsonl`), [JSON.stringify(record)]),
    );
    rmSync(join(this.folder, runningFileOf(record.session)), { force: true });
  }

  /** What a session has used so far. It counts until the session is recorded, even if that never happens. */
  noteRunning(record: SpendRecord): void {
    replaceFile(join(this.folder, runningFileOf(record.session)), `${JSON.stringify(record)}\n`);
  }

  running(session: string): SpendRecord | undefined {
    return this.read(runningFileOf(session), '')[0];
  }

  /** Lines that lack `mentioning` are not parsed. */
  since(epochMs: number, mentioning = ''): SpendRecord[] {
    const names = namesIn(this.folder).filter((name) => name.endsWith('.jsonl') && name >= fileOf(epochMs));
    return this.recordsIn(names, mentioning).filter(({ at }) => Date.parse(at) >= epochMs);
  }

  /** The UTC day that `epochMs` is in. It does not list the folder, which grows with the years. */
  ofDay(epochMs: number): SpendRecord[] {
    return this.recordsIn([fileOf(epochMs)]).filter(({ at }) =>
      at.startsWith(timestamp(epochMs).slice(0, 10)),
    );
  }

  private recordsIn(names: readonly string[], mentioning = ''): SpendRecord[] {
    // These are read first, so that a session which ends meanwhile is found in one place or the other.
    const running = namesIn(join(this.folder, RUNNING))
      .filter((name) => name.endsWith('.jsonl'))
      .flatMap((name) => this.read(join(RUNNING, name), mentioning));
    const records = new Map<string, SpendRecord>();
    for (const record of [...names.flatMap((name) => this.read(name, mentioning)), ...running])
      if (!records.has(record.session)) records.set(record.session, record);
    return [...records.values()];
  }

  private read(name: string, mentioning: string): SpendRecord[] {
    const records: SpendRecord[] = [];
    for (const { text } of readLines(join(this.folder, name))) {
      const record = text.includes(mentioning) ? tryParseJson(text) : undefined;
      checkFormatVersion(join(this.folder, name), numberAt(record, 'version'), 1);
      if (textAt(record, 'session') !== undefined) records.push(record as SpendRecord);
    }
    return records;
  }
}
