import { createHash } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import { type RawPath, stateText } from './file-state';

// Version 2 of git's index (gitformat-index). Given one, git compares the stats of many files far faster than
// Node can. Writing it here keeps the owner's filters, flags and objects out of it.

const HEADER_BYTES = 12;
const STAT_BYTES = 40;
const MODE_AT = 24;
const SECOND = 1_000_000_000n;

const idBytes = (algorithm: string) => (algorithm === 'sha1' ? 20 : 32);
const padded = (length: number) => (length + 8) & ~7;

export interface IndexEntry {
  state: string;
  bytes: Buffer;
}

export function indexEntry(path: RawPath, stats: BigIntStats, blob: string): IndexEntry {
  const { ctimeNs, mtimeNs, dev, ino, mode, uid, gid, size } = stats;
  const flagsAt = STAT_BYTES + blob.length / 2;
  const bytes = Buffer.allocUnsafe(padded(flagsAt + 2 + path.length)).fill(0);
  const times = [ctimeNs / SECOND, ctimeNs % SECOND, mtimeNs / SECOND, mtimeNs % SECOND];
  for (const [index, field] of [...times, dev, ino, mode, uid, gid, size].entries())
    bytes.writeUInt32BE(Number(BigInt.asUintN(32, field)), index * 4);
  bytes.write(blob, STAT_BYTES, 'hex');
  bytes.writeUInt16BE(Math.min(path.length, 0xfff), flagsAt);
  bytes.write(path, flagsAt + 2, 'latin1');
  return { state: stateText(Number(mode), blob), bytes };
}

/** The entries must be in the order of their paths. */
export function encodeIndex(entries: readonly Buffer[], algorithm: string): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.write('DIRC');
  header.writeUInt32BE(2, 4);
  header.writeUInt32BE(entries.length, 8);
  const body = Buffer.concat([header, ...entries]);
  return Buffer.concat([body, createHash(algorithm).update(body).digest()]);
}

export function isIntact(index: Buffer, algorithm: string): boolean {
  const end = -idBytes(algorithm);
  return createHash(algorithm).update(index.subarray(0, end)).digest().equals(index.subarray(end));
}

export function decodeIndex(index: Buffer, algorithm: string): Map<RawPath, IndexEntry> {
  const entries = new Map<RawPath, IndexEntry>();
  const flagsAt = STAT_BYTES + idBytes(algorithm);
  for (let at = HEADER_BYTES, left = index.readUInt32BE(8); left > 0; left--) {
    const pathEnd = index.indexOf(0, at + flagsAt + 2);
    const end = at + padded(pathEnd - at);
    entries.set(index.toString('latin1', at + flagsAt + 2, pathEnd), {
      state: stateText(
        index.readUInt32BE(at + MODE_AT),
        index.toString('hex', at + STAT_BYTES, at + flagsAt),
      ),
      bytes: index.subarray(at, end),
    });
    at = end;
  }
  return entries;
}
