import { realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import type { Environment } from '#domain/processes/environment';
import { installationWrites, type Write } from '#domain/scoped/install/installation';
import { legacyEntries, unknownEntries } from '#domain/scoped/install/layout';
import { INSTALL_JOURNAL, MIGRATION_JOURNAL, RUNTIME_FILE, WORKSPACE_DIR } from '#domain/scoped/paths';
import { listSome } from '#domain/text';
import { Git } from '#host/git/git';
import { assertRepository } from '#host/git/trunk';
import { ifPresent } from '#stores/files/atomic';
import { cannotSave, persisting, readStore, recordsOf, writeStore } from '#stores/files/json-store';
import { resolveHome } from '#stores/home';
import { applyWrites, listWorkspace, outstanding, readPresent } from '#stores/scoped/install/workspace-files';
import { existsWithoutLinks } from '#stores/scoped/plain-files';
import { requireWorkspace, withGuard } from '#stores/scoped/workspace';
import type { Workspace } from '../observe';

export async function assertMayHoldWorkspace(root: string, env: Environment): Promise<void> {
  const { root: given } = resolveHome(env);
  const home = ifPresent(() => realpathSync(given)) ?? given;
  if (home === root || home === join(root, WORKSPACE_DIR))
    throw precondition(
      `${home} is FOUNDRY_HOME, which is never a workspace; give --project the path of a repository`,
    );
  await assertRepository(new Git(root));
}

interface InitOptions {
  update?: boolean;
  recover?: boolean;
}

/** Makes a repository a workspace. Until the marker is written and the journal is gone, no command takes it for one. */
export async function initWorkspace({ root, env }: Workspace, options: InitOptions) {
  await assertMayHoldWorkspace(root, env);
  // Once before the guard, which creates a folder, so that a refusal changes nothing.
  pendingWrites(root, options);
  const journal = join(root, INSTALL_JOURNAL);
  return persisting(cannotSave(join(root, WORKSPACE_DIR)), () =>
    withGuard(root, () => {
      const writes = pendingWrites(root, options);
      if (writes.length > 0 && !existsWithoutLinks(root, INSTALL_JOURNAL))
        writeStore(journal, { version: 1, writes });
      applyWrites(root, writes);
      rmSync(journal, { force: true });
      requireWorkspace(root);
      return { project: root, written: writes.map(({ path }) => path) };
    }),
  );
}

function pendingWrites(root: string, { update, recover }: InitOptions): Write[] {
  const has = (path: string) => existsWithoutLinks(root, path);
  if (has(MIGRATION_JOURNAL) || (has(INSTALL_JOURNAL) && !recover)) requireWorkspace(root);
  const listing = listWorkspace(root);
  const legacy = has(RUNTIME_FILE) ? [] : legacyEntries(listing);
  if (legacy.length > 0)
    throw precondition(
      `${WORKSPACE_DIR} is an earlier runtime's (it has ${listSome(legacy)}); run \`foundry migrate --dry-run\``,
    );
  if (has(INSTALL_JOURNAL)) {
    const writes = recordsOf<Write>(INSTALL_JOURNAL, readStore(join(root, INSTALL_JOURNAL), 1), 'writes', [
      'path',
      'text',
    ]);
    return outstanding(root, writes, INSTALL_JOURNAL);
  }
  if (has(RUNTIME_FILE)) return update ? installationWrites(readPresent(root)) : [];
  const unknown = unknownEntries(listing);
  if (unknown.length > 0)
    throw precondition(
      `${WORKSPACE_DIR} has ${listSome(unknown)}, which Foundry does not know; move that away, and run init again`,
    );
  return installationWrites(readPresent(root));
}
