import { join } from 'node:path';
import { checkFormatVersion } from '#domain/documents/format-version';
import { numberAt, textAt, tryParseJson } from '#domain/json';
import type { SpendRecord } from '#domain/spend/spend';
import { timestamp } from '#domain/time';
import { namesIn } from '../files/atomic';
import { appendLines, readLines } from '../files/lines';
import { withLock } from '../files/lock';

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
    const records = new Map<string, SpendRecord>();
    for (const name of namesIn(this.folder).filter(
      (each) => each.endsWith('.jsonl') && each >= timestamp(epochMs).slice(0, 10),
    )) {
      for (const { text } of readLines(join(this.folder, name))) {
        if (!text.includes(mentioning)) continue;
        const record = tryParseJson(text);
        checkFormatVersion(join(this.folder, name), numberAt(record, 'version'), 1);
        const session = textAt(record, 'session');
        if (session !== undefined && !records.has(session)) records.set(session, record as SpendRecord);
      }
    }
    return [...records.values()].filter(({ at }) => Date.parse(at) >= epochMs);
  }
}
