import { closeSync, constants, ftruncateSync, mkdirSync, openSync, readFileSync, writeSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FoundryError } from '#domain/errors';
import { awakeLimit } from '../awake-clock';
import { ifPresent } from './atomic';
import { tryLock } from './kernel-lock';

const LOCK_WAIT_MS = 5000;

/** A kernel lock. It ends with its process, however that ends, and is never taken from a live holder. */
export interface FileLock {
  /** A child process that inherits this holds the lock too, until it ends. */
  readonly fd: number;
  release(): void;
}

interface LockOptions {
  holder?: string;
  /** Excludes only those who want it for themselves. */
  shared?: boolean;
}

export function tryLockFile(path: string, options: LockOptions = {}): FileLock | undefined {
  const { holder = `pid ${process.pid} on ${hostname()}`, shared = false } = options;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const fd = openSync(path, constants.O_RDWR | constants.O_CREAT, 0o600);
  if (!tryLock(fd, { shared })) {
    closeSync(fd);
    return undefined;
  }
  try {
    if (!shared) ftruncateSync(fd, writeSync(fd, `${holder}\n`, 0));
  } catch {
    // The name only serves error messages, so a full disk must not make the lock unusable.
  }
  return { fd, release: () => closeSync(fd) };
}

export async function lockFile(
  path: string,
  options: LockOptions & { waitMs?: number } = {},
): Promise<FileLock> {
  const waitedEnough = awakeLimit(options.waitMs ?? LOCK_WAIT_MS);
  for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs + 1, 10)) {
    const lock = tryLockFile(path, options);
    if (lock) return lock;
    if (waitedEnough()) {
      throw new FoundryError(
        'UNAVAILABLE',
        `${path} is locked by ${lockHolder(path) || 'another process'}; try again`,
      );
    }
    await sleep(pauseMs);
  }
}

export async function withLock<T>(path: string, action: (lock: FileLock) => T | Promise<T>): Promise<T> {
  const lock = await lockFile(path);
  try {
    return await action(lock);
  } finally {
    lock.release();
  }
}

/** Who holds the lock, or nothing if it is free. Creates no file. */
export function lockHolder(path: string): string | undefined {
  const fd = ifPresent(() => openSync(path, 'r'));
  if (fd === undefined) return undefined;
  try {
    return tryLock(fd, { shared: true }) ? undefined : readFileSync(fd, 'utf8').trim();
  } finally {
    closeSync(fd);
  }
}

/** A store is replaced by renaming, so its lock has to be a file of its own. */
export const lockPathFor = (storePath: string) => `${storePath.replace(/\.json$/, '')}.lock`;
