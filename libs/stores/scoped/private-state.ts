import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createFile } from '../files/atomic';

export const PRIVATE_STATE = '.foundry/state';
export const IGNORE_EVERYTHING = '*\n';

/** Gives a project's `.foundry/state/`, which has git ignore it from within, so that no file of the owner's changes. */
export function ensurePrivateState(root: string): string {
  const folder = join(root, PRIVATE_STATE);
  const ignore = join(folder, '.gitignore');
  if (!existsSync(ignore)) createFile(ignore, IGNORE_EVERYTHING);
  return folder;
}
