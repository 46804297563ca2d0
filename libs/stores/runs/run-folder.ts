import { join } from 'node:path';
import { slug } from '#domain/ids';
import { createFile, readIfPresent } from '../files/atomic';
import type { Home } from '../home';

/** The files of one item's run. */
export function runFolder(home: Home, itemId: string) {
  const root = join(home.runs, slug(itemId));
  return {
    root,
    journal: join(root, 'journal.jsonl'),
    lock: join(root, 'journal.lock'),
    sessions: join(root, 'sessions'),
    stop: join(root, 'stop'),
  };
}

export type RunFolder = ReturnType<typeof runFolder>;

/** Keepers watch this file themselves, so a stop works even when no worker is alive. */
export function requestStop(folder: RunFolder, reason: string): void {
  createFile(folder.stop, reason);
}

export const stopReason = (folder: RunFolder) => readIfPresent(folder.stop)?.toString();
