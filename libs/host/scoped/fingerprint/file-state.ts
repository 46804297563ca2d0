import { createHash, type Hash } from 'node:crypto';
import {
  type BigIntStats,
  closeSync,
  constants,
  lstatSync,
  openSync,
  readlinkSync,
  readSync,
  realpathSync,
} from 'node:fs';
import { hasCode } from '#domain/errors';

/** A path with one character for each byte. Names that are not UTF-8 survive in it, and it sorts as git's do. */
export type RawPath = string;

export const rawPath = (path: string): RawPath => Buffer.from(path).toString('latin1');
export const textPath = (path: RawPath) => Buffer.from(path, 'latin1').toString();
export const onDisk = (root: string, path: RawPath) =>
  /[\x80-\xff]/.test(path) ? Buffer.from(`${rawPath(root)}/${path}`, 'latin1') : `${root}/${path}`;

export const MISSING = 'missing';
const GONE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG'];
const DENIED = ['EACCES', 'EPERM'];

/** Gives nothing where a path leads nowhere, or where this user may not look. */
export function ifReachable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, ...GONE, ...DENIED)) return undefined;
    throw error;
  }
}

export const statsOf = (path: string | Buffer) =>
  ifReachable(() => lstatSync(path, { bigint: true, throwIfNoEntry: false }));

export interface FileState {
  /** Its mode and content, in a form that only changes when they do. */
  state: string;
  /** What a cache needs, for a file or link that could be read. The stats are from before the reading. */
  read?: { stats: BigIntStats; blob: string };
}

export const stateText = (mode: number, blob: string) => `${mode.toString(8)} ${blob}`;

/** Hashes the bytes on disk as git hashes a blob, but through no filter. A link counts by its target. */
export function fileState(path: string | Buffer, algorithm = 'sha256'): FileState {
  const stats = statsOf(path);
  if (!stats || stats.isDirectory()) return { state: MISSING };
  if (!stats.isFile() && !stats.isSymbolicLink()) return { state: 'special' };
  const hash = createHash(algorithm).update(`blob ${stats.size}\0`);
  const blob = ifReachable(() =>
    (stats.isFile() ? withContent(hash, path) : hash.update(readlinkSync(path, 'buffer'))).digest('hex'),
  );
  if (blob === undefined) return { state: `unreadable ${stats.size} ${stats.ctimeNs}` };
  return { state: stateText(Number(stats.mode), blob), read: { stats, blob } };
}

/** For a file that is read through its link, so that what lies behind counts too. */
export function followedState(root: string, path: RawPath): string {
  const place = onDisk(root, path);
  const { state, read } = fileState(place);
  const target = read?.stats.isSymbolicLink() && ifReachable(() => realpathSync.native(place, 'buffer'));
  return target ? `${state} ${fileState(target).state}` : state;
}

const chunk = Buffer.allocUnsafe(256 * 1024);

function withContent(hash: Hash, path: string | Buffer): Hash {
  // It may have become a pipe since it was looked at.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    for (let size = readSync(fd, chunk); size > 0; size = readSync(fd, chunk))
      hash.update(chunk.subarray(0, size));
    return hash;
  } finally {
    closeSync(fd);
  }
}
