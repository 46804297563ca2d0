import { constants, lstatSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { isObject, textAt, tryParseJson } from '#domain/json';
import { compareText } from '#domain/text';
import { readIfPresent, replaceFile } from '#stores/files/atomic';
import { hashFile } from '#stores/files/hash';
import { ensurePrivateState, PRIVATE_STATE } from '#stores/scoped/private-state';

const SUMMARY = 'cache/files-1.summary.json';
const ENTRIES = 'cache/files-1.entries.json';
const FIELDS = 5;
const STREAM_FROM_BYTES = 1024 * 1024;
const QUIETLY = { throwIfNoEntry: false } as const;

/** Paths are bytes, held one to a character, since a name need not be UTF-8. */
export const asBytePath = (path: string) => Buffer.from(path).toString('latin1');
const onDisk = (bytePath: string) =>
  /[\x80-\xff]/.test(bytePath) ? Buffer.from(bytePath, 'latin1') : bytePath;

function statusOf(bytePath: string): Stats | undefined {
  try {
    return lstatSync(onDisk(bytePath), QUIETLY);
  } catch (error) {
    if (hasCode(error, 'ENOTDIR')) return undefined;
    throw error;
  }
}

/** A second edit within one tick of the file system's clock would leave the times as they are. */
const hasSettled = (ctimeMs: number, lookedAt: number) =>
  lookedAt - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : 50);

/**
 * One hash of these files' contents and modes. A file is read again unless its inode, size, mode and both times are as
 * they were. Nobody can set the change time, so this sees an edit that kept the other four.
 */
export async function hashOfFiles(
  root: string,
  paths: readonly string[],
  hashOfFolder: (path: string) => Promise<string>,
): Promise<string> {
  const lookedAt = Date.now();
  const prefix = `${asBytePath(root)}/`;
  const identities = new Float64Array(paths.length * FIELDS);
  const folders: string[] = [];
  let newest = 0;
  paths.forEach((path, index) => {
    const stats = statusOf(prefix + path);
    if (stats?.isDirectory()) folders.push(path);
    else if (stats) {
      identities.set([stats.mode, stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs], index * FIELDS);
      newest = Math.max(newest, stats.ctimeMs);
    }
  });
  const signature = sha256(paths.join('\0')) + sha256(new Uint8Array(identities.buffer));
  const summary = readCache(root, SUMMARY);
  let files = textAt(summary, 'signature') === signature ? textAt(summary, 'files') : undefined;
  if (files === undefined) {
    files = await hashEach(root, paths, identities, lookedAt);
    if (hasSettled(newest, lookedAt)) writeCache(root, SUMMARY, { signature, files });
  }
  const inner = [];
  for (const folder of [...new Set(folders)].sort())
    inner.push(folder, await hashOfFolder(Buffer.from(folder, 'latin1').toString()));
  return sha256([files, ...inner].join('\0'));
}

async function hashEach(
  root: string,
  paths: readonly string[],
  identities: Float64Array,
  lookedAt: number,
): Promise<string> {
  const cached = readCache(root, ENTRIES);
  const known = new Map(Object.entries(isObject(cached) ? cached : {}));
  const prefix = `${asBytePath(root)}/`;
  const kept = new Map<string, string>();
  const lines = new Set<string>();
  for (const [index, path] of paths.entries()) {
    const identity = identities.subarray(index * FIELDS, (index + 1) * FIELDS);
    const [mode = 0, , size = 0, , ctimeMs = 0] = identity;
    if (mode === 0) continue;
    const label = `${identity.join()} `;
    const entry = known.get(path);
    const hash =
      typeof entry === 'string' && entry.startsWith(label)
        ? entry.slice(label.length)
        : await contentHash(onDisk(prefix + path), mode, size);
    if (hasSettled(ctimeMs, lookedAt)) kept.set(path, label + hash);
    lines.add(`${path}\0${mode}\0${hash}`);
  }
  writeCache(root, ENTRIES, Object.fromEntries(kept));
  return sha256([...lines].sort(compareText).join('\0'));
}

async function contentHash(path: string | Buffer, mode: number, size: number): Promise<string> {
  const type = mode & constants.S_IFMT;
  try {
    if (type === constants.S_IFLNK) return sha256(readlinkSync(path, 'buffer'));
    if (type !== constants.S_IFREG) return 'special';
    return size < STREAM_FROM_BYTES ? sha256(readFileSync(path)) : await hashFile(path);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return 'gone';
    throw error;
  }
}

const readCache = (root: string, name: string) =>
  tryParseJson(readIfPresent(join(root, PRIVATE_STATE, name))?.toString() ?? '');

function writeCache(root: string, name: string, value: object): void {
  try {
    replaceFile(join(ensurePrivateState(root), name), JSON.stringify(value));
  } catch {
    // Without it the next look is only slower.
  }
}
