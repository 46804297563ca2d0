import { closeSync, fdatasync, fdatasyncSync, fstatSync, openSync, readSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { ifPresent, makeFolder, sizeOf, syncFolder, syncFolderAside } from './atomic';

const fdatasyncAside = promisify(fdatasync);

const CHUNK_BYTES = 64 * 1024;
const NEWLINE = 0x0a;

export interface Line {
  text: string;
  /** The offset at which the next line starts. */
  end: number;
}

interface LineOptions {
  /** A longer line is cut to this length, so that memory stays bounded. */
  maxLineBytes?: number;
  /** Also yield a last line that has no newline. Only right when nobody writes any more. */
  unterminated?: boolean;
}

/** Streams a file's lines from an offset. A missing file has none. */
export function* readLines(path: string, from = 0, options: LineOptions = {}): Generator<Line> {
  const { maxLineBytes = 64 * 1024 * 1024, unterminated = false } = options;
  const fd = ifPresent(() => openSync(path, 'r'));
  if (fd === undefined) return;
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    let parts: Buffer[] = [];
    let held = 0;
    let position = from;
    for (;;) {
      const chunk = buffer.subarray(0, readSync(fd, buffer, 0, CHUNK_BYTES, position));
      if (chunk.length === 0) break;
      for (let start = 0; start < chunk.length; ) {
        const newline = chunk.indexOf(NEWLINE, start);
        const piece = chunk.subarray(
          start,
          Math.min(newline === -1 ? chunk.length : newline, start + maxLineBytes - held),
        );
        if (newline === -1) {
          if (piece.length > 0) parts.push(Buffer.from(piece));
          held += piece.length;
          break;
        }
        yield {
          text: (held === 0 ? piece : Buffer.concat([...parts, piece])).toString(),
          end: position + newline + 1,
        };
        [parts, held, start] = [[], 0, newline + 1];
      }
      position += chunk.length;
    }
    if (unterminated && held > 0) yield { text: Buffer.concat(parts).toString(), end: position };
  } finally {
    closeSync(fd);
  }
}

export function readRange(path: string, start: number, end: number): Buffer {
  const fd = openSync(path, 'r');
  try {
    const buffer = Buffer.alloc(end - start);
    return buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, start));
  } finally {
    closeSync(fd);
  }
}

export function readTail(path: string, maxBytes: number): string {
  const size = sizeOf(path);
  return size === 0 ? '' : readRange(path, Math.max(0, size - maxBytes), size).toString();
}

/** Appends durably, under the caller's lock. A torn last line is ended first, so it spoils no other. */
export function appendLines(path: string, lines: readonly string[]): void {
  const { fd, isNew } = writeAtEnd(path, lines);
  try {
    fdatasyncSync(fd);
    if (isNew) syncFolder(dirname(path));
  } finally {
    closeSync(fd);
  }
}

/** The lines are written at once, and the process goes on with other work until they are durable. */
export function appendLinesAside(path: string, lines: readonly string[]): Promise<unknown> {
  const { fd, isNew } = writeAtEnd(path, lines);
  return Promise.all([
    fdatasyncAside(fd).finally(() => closeSync(fd)),
    isNew && syncFolderAside(dirname(path)),
  ]);
}

/** Leaves the file open, for the caller to sync. */
function writeAtEnd(path: string, lines: readonly string[]) {
  makeFolder(dirname(path));
  const fd = openSync(path, 'a+', 0o600);
  try {
    const { size } = fstatSync(fd);
    const last = Buffer.of(NEWLINE);
    if (size > 0) readSync(fd, last, 0, 1, size - 1);
    writeFileSync(fd, (last[0] === NEWLINE ? '' : '\n') + lines.map((line) => `${line}\n`).join(''));
    return { fd, isNew: size === 0 };
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}
