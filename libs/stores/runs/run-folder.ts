import { join } from 'node:path';
import { slug } from '#domain/ids';
import { tryParseJson } from '#domain/json';
import { createFile, readIfPresent } from '../files/atomic';
import type { Home } from '../home';

export const runFolder = (home: Home, itemId: string) => runFolderAt(join(home.runs, slug(itemId)));

/** The files of one run. */
export function runFolderAt(root: string) {
  return {
    root,
    journal: join(root, 'journal.jsonl'),
    lock: join(root, 'journal.lock'),
    fence: join(root, 'fence.lock'),
    sessions: join(root, 'sessions'),
    stop: join(root, 'stop.json'),
  };
}

export type RunFolder = ReturnType<typeof runFolderAt>;

export interface StopRequest {
  reason: string;
  /** The item settles `cancelled`, even if it has work. */
  cancel?: boolean;
  /** Its owner has said to delete the work. */
  discard?: boolean;
}

/** Keepers watch this file themselves, so a stop works even when no worker is alive. */
export function requestStop(folder: RunFolder, request: StopRequest): void {
  createFile(folder.stop, JSON.stringify({ version: 1, ...request }));
}

export function stopRequestOf(folder: RunFolder): StopRequest | undefined {
  const bytes = readIfPresent(folder.stop);
  return bytes && ((tryParseJson(bytes.toString()) as StopRequest | undefined) ?? { reason: 'stopped' });
}
