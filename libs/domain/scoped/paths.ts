import { posix } from 'node:path';
import { invalid } from '../errors';
import { leavesFolder } from '../gates/definitions';

export const WORKSPACE_DIR = '.foundry';
export const RUNTIME_FILE = '.foundry/runtime.json';
export const ROLES_FILE = '.foundry/roles.json';
export const INSTALL_JOURNAL = '.foundry/install-pending.json';
export const MIGRATION_JOURNAL = '.foundry/migration-pending.json';
export const RUNS_DIR = '.foundry/state/runs';

/** A file by its path from the project's root, and the hash of its bytes. */
export interface FileRef {
  path: string;
  sha256: string;
}

/** A private copy of `original`, which later edits do not reach. */
export interface FrozenFile extends FileRef {
  original: string;
}

/** A path inside the project, as git spells it. `what` names it in a refusal. */
export function projectPath(what: string, given: string): string {
  const path = posix.normalize(given);
  if (leavesFolder(path) || path.startsWith('~/'))
    throw invalid(`${what} "${given}" is outside the project; give a path from its root`);
  if (/\p{Cc}/u.test(path) || path === '.' || path.endsWith('/'))
    throw invalid(`${what} "${given}" names no file; give the path of one`);
  if (/(^|\/)\.git(\/|$)|^\.foundry\/state(\/|$)/i.test(path))
    throw invalid(`${what} "${given}" is private state; give one of the project's own files`);
  return path;
}
