import { truncateSync } from 'node:fs';
import { checkFormatVersion } from '#domain/documents/format-version';
import { sha256 } from '#domain/ids';
import { isObject, listAt, numberAt, textAt, tryParseJson } from '#domain/json';
import type { JournalEntry } from '#domain/memory/records';
import { sizeOf } from '../files/atomic';
import { malformed } from '../files/json-store';
import { appendLines, readLines, readRange } from '../files/lines';

const SEAL_BYTES = 512;

/** A project's memory of record. Writers hold its lock. */
export class MemoryJournal {
  constructor(readonly path: string) {}

  get size(): number {
    return sizeOf(this.path);
  }

  /** A blank line, as an editor may leave, has no entry. */
  *entries(from = 0): Generator<{ entry?: JournalEntry; end: number }> {
    for (const { text, end } of readLines(this.path, from)) {
      const entry = tryParseJson(text.trim());
      checkFormatVersion(this.path, numberAt(entry, 'version'), 1);
      if (isEntry(entry)) yield { entry, end };
      else if (text.trim() === '') yield { end };
      else throw malformed(this.path, `line ${this.lineEndingAt(end)} is no entry`);
    }
  }

  /** Tells whether the bytes before an offset are still those that were read. */
  sealAt(offset: number): string {
    return offset === 0 ? '' : sha256(readRange(this.path, Math.max(0, offset - SEAL_BYTES), offset));
  }

  /**
   * Deals with a last line that has no end, which begins at `from`. Its writer died before it told anyone of
   * success. It must not be completed later by another's append, behind the back of the one who decided on that.
   */
  mendTail(from: number): void {
    const tail = readRange(this.path, from, this.size).toString();
    if (tryParseJson(tail) === undefined) truncateSync(this.path, from);
    else appendLines(this.path, []);
  }

  /** A failure leaves the old bytes. */
  append(entry: JournalEntry): void {
    const { size } = this;
    try {
      appendLines(this.path, [JSON.stringify(entry)]);
    } catch (error) {
      if (this.size > size) truncateSync(this.path, size);
      throw error;
    }
  }

  private lineEndingAt(offset: number): number {
    let number = 0;
    for (const { end } of readLines(this.path)) if (end <= offset) number++;
    return number;
  }
}

function isEntry(value: unknown): value is JournalEntry {
  const isRecord = (record: unknown) =>
    textAt(record, 'kind') !== undefined && textAt(record, 'id') !== undefined;
  return (
    isObject(value) &&
    numberAt(value, 'seq') !== undefined &&
    Array.isArray(value.records) &&
    listAt(value, 'records').every(isRecord)
  );
}
