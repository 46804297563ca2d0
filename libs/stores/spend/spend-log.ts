import { join } from 'node:path';
import { checkFormatVersion } from '#domain/documents/format-version';
import { numberAt, textAt, tryParseJson } from '#domain/json';
import type { SpendRecord } from '#domain/spend/spend';
import { timestamp } from '#domain/time';
import { namesIn } from '../files/atomic';
import { appendLines, readLines } from '../files/lines';
import { withLock } from '../files/lock';

const fileOf = (epochMs: number) => `${timestamp(epochMs).slice(0, 10)}.jsonl`;

/** A line for every agent session, in a file per UTC day. */
export class SpendLog {
  constructor(private readonly folder: string) {}

  /** A session that is recorded twice, across a crash, is read once. */
  record(record: SpendRecord): Promise<void> {
    return withLock(join(this.folder, '.lock'), () =>
      appendLines(join(this.folder, `${record.at.slice(0, 10)}.jsonl`), [JSON.stringify(record)]),
    );
  }

  /** Lines that lack `mentioning` are not parsed. */
  since(epochMs: number, mentioning = ''): SpendRecord[] {
    const names = namesIn(this.folder).filter((name) => name.endsWith('.jsonl') && name >= fileOf(epochMs));
    return this.recordsIn(names, mentioning).filter(({ at }) => Date.parse(at) >= epochMs);
  }

  /** The UTC day that `epochMs` is in. It does not list the folder, which grows with the years. */
  ofDay(epochMs: number): SpendRecord[] {
    return this.recordsIn([fileOf(epochMs)]);
  }

  private recordsIn(names: readonly string[], mentioning = ''): SpendRecord[] {
    const records = new Map<string, SpendRecord>();
    for (const name of names) {
      for (const { text } of readLines(join(this.folder, name))) {
        if (!text.includes(mentioning)) continue;
        const record = tryParseJson(text);
        checkFormatVersion(join(this.folder, name), numberAt(record, 'version'), 1);
        const session = textAt(record, 'session');
        if (session !== undefined && !records.has(session)) records.set(session, record as SpendRecord);
      }
    }
    return [...records.values()];
  }
}
