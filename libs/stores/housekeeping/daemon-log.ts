import { copyFile, rename, rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { sizeOf } from '../files/atomic';
import { tryLockFile } from '../files/lock';
import type { Home } from '../home';
import { temporaryPath } from './home-files';

const LARGEST_LOG_BYTES = 32 * 1024 * 1024;

/**
 * Keeps one older copy of a log that has grown too large, and says whether it did. The services hold the
 * file open, so it is copied and truncated; a line that is written between the two is lost.
 */
export async function rotateDaemonLog(home: Home, maxBytes = LARGEST_LOG_BYTES): Promise<boolean> {
  const isDue = () => sizeOf(home.daemonLog) > maxBytes;
  // Without the lock, a second rotation could copy the emptied log over the first one's copy.
  const lock = isDue() ? tryLockFile(join(home.locks, 'log-rotation.lock')) : undefined;
  if (!lock) return false;
  const copy = temporaryPath(home.olderDaemonLog);
  try {
    if (!isDue()) return false;
    await copyFile(home.daemonLog, copy);
    await rename(copy, home.olderDaemonLog);
    await truncate(home.daemonLog);
    return true;
  } finally {
    lock.release();
    await rm(copy, { force: true });
  }
}
