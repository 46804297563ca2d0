import {
  closeSync,
  fchmodSync,
  fsync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { hasCode } from '#domain/errors';
import { randomHex } from '#domain/ids';
import { tryParseJson } from '#domain/json';

const fsyncAside = promisify(fsync);

export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

export const readIfPresent = (path: string) => ifPresent(() => readFileSync(path));
export const namesIn = (folder: string) => (ifPresent(() => readdirSync(folder)) ?? []).sort();
export const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** Nothing, if the file is missing or is not JSON. */
export const tryReadJson = (path: string) => tryParseJson(readIfPresent(path)?.toString() ?? '');

/** Readers see the old bytes or the new, through any crash. A failure leaves the old ones. */
export function replaceFile(path: string, content: string | Uint8Array): void {
  // People keep settings behind symlinks, and a rename would cut the link.
  const target = ifPresent(() => realpathSync(path)) ?? path;
  publish(target, content, renameSync);
}

/** Creates the file whole, unless it exists. Of any number of racing callers, one gets true. */
export function createFile(path: string, content: string | Uint8Array): boolean {
  try {
    publish(path, content, linkSync);
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
}

/** As `replaceFile`, but the process goes on with other work while the disk catches up. */
export async function replaceFileAside(path: string, content: string): Promise<void> {
  const { temporary, fd } = writeBeside(path, content);
  try {
    await fsyncAside(fd).finally(() => closeSync(fd));
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
  await syncFolderAside(dirname(path));
}

function publish(path: string, content: string | Uint8Array, move: (from: string, to: string) => void): void {
  const { temporary, fd } = writeBeside(path, content);
  try {
    try {
      fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
    move(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
  syncFolder(dirname(path));
}

/** Leaves the temporary file open, for the caller to sync. */
function writeBeside(path: string, content: string | Uint8Array) {
  makeFolder(dirname(path));
  const temporary = `${path}.${randomHex(8)}.tmp`;
  const fd = openSync(temporary, 'wx', 0o600);
  try {
    const mode = statSync(path, { throwIfNoEntry: false })?.mode;
    if (mode !== undefined) fchmodSync(fd, mode);
    writeFileSync(fd, content);
    return { temporary, fd };
  } catch (error) {
    closeSync(fd);
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** A new folder is durable only once its parent has been synced. */
export function makeFolder(path: string): void {
  const firstCreated = mkdirSync(path, { recursive: true, mode: 0o700 });
  if (firstCreated === undefined) return;
  for (let folder = path; folder.length >= firstCreated.length; folder = dirname(folder))
    syncFolder(dirname(folder));
}

export function removeIfEmpty(folder: string | Buffer): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTEMPTY', 'EEXIST', 'ENOTDIR')) throw error;
  }
}

export function syncFolder(path: string): void {
  const fd = openSync(path, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

export async function syncFolderAside(path: string): Promise<void> {
  const fd = openSync(path, 'r');
  return fsyncAside(fd).finally(() => closeSync(fd));
}
