import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { INSTALL_JOURNAL, MIGRATION_JOURNAL, RUNTIME_FILE } from '#domain/scoped/paths';
import { shellWord } from '#domain/text';
import { malformed, readStore } from '../files/json-store';
import { withLock } from '../files/lock';
import { existsWithoutLinks } from './plain-files';
import { ensurePrivateState, PRIVATE_STATE } from './private-state';

/** Refuses a project that `init` or `migrate` has not finished with. */
export function requireWorkspace(root: string): void {
  const run = (command: string) => `run \`foundry ${command} --project ${shellWord(root)}\``;
  if (existsWithoutLinks(root, MIGRATION_JOURNAL))
    throw precondition(`a migration was interrupted; ${run('migrate --apply --recover')}`);
  if (existsWithoutLinks(root, INSTALL_JOURNAL))
    throw precondition(`an installation was interrupted; ${run('init --recover')}`);
  if (!existsWithoutLinks(root, RUNTIME_FILE))
    throw precondition(`${root} is not set up for scoped work; ${run('init')}`);
  if (readStore(join(root, RUNTIME_FILE), 1).version !== 1)
    throw malformed(join(root, RUNTIME_FILE), 'it has no version');
}

/** The one lock under which a workspace changes. It is never held across a check or a network call. */
export function withGuard<T>(root: string, action: () => T | Promise<T>): Promise<T> {
  existsWithoutLinks(root, `${PRIVATE_STATE}/guard.lock`);
  return withLock(join(ensurePrivateState(root), 'guard.lock'), action);
}
