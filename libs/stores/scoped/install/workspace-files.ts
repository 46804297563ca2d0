import { lstatSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { decodeText } from '#domain/documents/decode';
import { precondition } from '#domain/errors';
import { PROJECT_FILE, resolveGateConfig } from '#domain/gates/definitions';
import { sha256 } from '#domain/ids';
import type { Present, Runtime, Write } from '#domain/scoped/install/installation';
import { isTemporary, type WorkspaceListing } from '#domain/scoped/install/layout';
import { ROLES_FILE, RUNS_DIR, RUNTIME_FILE, WORKSPACE_DIR } from '#domain/scoped/paths';
import { parseRoles } from '#domain/scoped/roles/role';
import { createReadable } from '../../connect/project-files';
import { namesIn, replaceFile } from '../../files/atomic';
import { parseStore } from '../../files/json-store';
import { existsWithoutLinks, readPlainFile } from '../plain-files';
import { PRIVATE_STATE } from '../private-state';

export const readIfThere = (root: string, path: string) =>
  existsWithoutLinks(root, path) ? readPlainFile(root, path) : undefined;

export function listWorkspace(root: string): WorkspaceListing {
  const namesOf = (folder: string) => {
    if (existsWithoutLinks(root, folder) && !lstatSync(join(root, folder)).isDirectory())
      throw precondition(`${folder} is not a folder; move it away`);
    return namesIn(join(root, folder));
  };
  return { top: namesOf(WORKSPACE_DIR), state: namesOf(PRIVATE_STATE), runs: namesOf(RUNS_DIR) };
}

/** Refuses a file that cannot be read, since an installation must not be built on it. */
export function readPresent(root: string): Present {
  const [project, roles, runtime] = [PROJECT_FILE, ROLES_FILE, RUNTIME_FILE].map((path) =>
    readIfThere(root, path),
  );
  resolveGateConfig({ [PROJECT_FILE]: project });
  return {
    name: basename(root),
    hasProject: project !== undefined,
    roles: roles && { text: decodeText(ROLES_FILE, roles), sha256: sha256(roles), parsed: parseRoles(roles) },
    runtime: runtime && {
      value: parseStore(RUNTIME_FILE, runtime, 1) as unknown as Runtime,
      sha256: sha256(runtime),
    },
  };
}

/** Those of a journal's writes that are still to be made. It refuses if a file is neither as it was nor as it is meant to be. */
export function outstanding(root: string, writes: readonly Write[], journal: string): Write[] {
  return writes.filter(({ path, replaces, text }) => {
    if (![PROJECT_FILE, ROLES_FILE, RUNTIME_FILE].includes(path))
      throw precondition(`${journal} names ${path}, which Foundry never writes; delete that journal`);
    const bytes = readIfThere(root, path);
    const hash = bytes ? sha256(bytes) : null;
    if (hash === replaces || hash === sha256(text)) return hash !== sha256(text);
    throw precondition(
      `${path} has changed since the interruption, and is not overwritten; move it away or undo the edit, and recover again`,
    );
  });
}

export function applyWrites(root: string, writes: readonly Write[]): void {
  const folder = join(root, WORKSPACE_DIR);
  for (const name of namesIn(folder).filter(isTemporary)) rmSync(join(folder, name), { force: true });
  for (const { path, replaces, text } of writes)
    (replaces === null ? createReadable : replaceFile)(join(root, path), text);
}

/** Every file below these folders, by its path from `root`. A link or a special file is refused. */
export function filesUnder(root: string, folders: readonly string[]): string[] {
  const walk = (folder: string): string[] =>
    readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory()) return walk(path);
      if (!entry.isFile())
        throw precondition(
          `${path} is ${entry.isSymbolicLink() ? 'a symlink' : 'not an ordinary file'}; put a real file there, or move it away`,
        );
      return path;
    });
  return folders
    .filter((folder) => existsWithoutLinks(root, folder))
    .flatMap(walk)
    .sort();
}
