import { readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { precondition } from '#domain/errors';
import { PROJECT_FILE } from '#domain/gates/definitions';
import { tryParseJson } from '#domain/json';
import { installationWrites, type Write } from '#domain/scoped/install/installation';
import { isTemporary, legacyEntries } from '#domain/scoped/install/layout';
import { checkLegacyRecord, isLock } from '#domain/scoped/install/legacy';
import {
  type FileRef,
  INSTALL_JOURNAL,
  MIGRATION_JOURNAL,
  RUNTIME_FILE,
  WORKSPACE_DIR,
} from '#domain/scoped/paths';
import { isWithin } from '#domain/workspaces/changes';
import { makeFolder, replaceFile, syncFolder } from '#stores/files/atomic';
import { hashFile } from '#stores/files/hash';
import { cannotSave, persisting } from '#stores/files/json-store';
import { checkBackupPlace, copyToBackup, hasHash, newBackupPath } from '#stores/scoped/install/backup';
import {
  applyWrites,
  filesUnder,
  listWorkspace,
  outstanding,
  readPresent,
} from '#stores/scoped/install/workspace-files';
import { existsWithoutLinks } from '#stores/scoped/plain-files';
import { PRIVATE_STATE } from '#stores/scoped/private-state';
import { loadSealed, sealed } from '#stores/scoped/sealed';
import { requireWorkspace, withGuard } from '#stores/scoped/workspace';
import type { Workspace } from '../observe';
import { assertMayHoldWorkspace } from './init';

const ARCHIVE = `${PRIVATE_STATE}/legacy`;

interface Migration {
  version: 1;
  project: string;
  backup: string;
  backed_up: boolean;
  /** All of `.foundry` and `docs`, as it was. */
  files: FileRef[];
  moves: { from: string; to: string }[];
  writes: Write[];
}

export type MigrationMode = 'dry_run' | 'apply' | 'recover';

export async function migrateWorkspace({ root, env }: Workspace, mode: MigrationMode) {
  await assertMayHoldWorkspace(root, env);
  const find = async () =>
    mode === 'recover' && existsWithoutLinks(root, MIGRATION_JOURNAL)
      ? readJournal(root)
      : planMigration(root);
  const planned = await find();
  if (!planned || mode === 'dry_run') return reportOf(root, mode, planned);
  return persisting(cannotSave(join(root, WORKSPACE_DIR)), () =>
    withGuard(root, async () => {
      const migration = await find();
      if (migration) await carryOut(root, migration);
      return reportOf(root, mode, migration);
    }),
  );
}

const reportOf = (project: string, mode: MigrationMode, migration: Migration | undefined) => ({
  project,
  status: migration === undefined ? 'already_current' : mode === 'dry_run' ? 'planned' : 'migrated',
  backup: mode === 'dry_run' ? null : (migration?.backup ?? null),
  backed_up_files: migration?.files.length ?? 0,
  archived: migration?.moves ?? [],
  written: migration?.writes.map(({ path }) => path) ?? [],
});

/** It only reads. Nothing, for a workspace that needs no migration. */
async function planMigration(root: string): Promise<Migration | undefined> {
  const has = (path: string) => existsWithoutLinks(root, path);
  if ([MIGRATION_JOURNAL, INSTALL_JOURNAL, RUNTIME_FILE].some(has)) return void requireWorkspace(root);
  const legacy = legacyEntries(listWorkspace(root)).map((name) => `${WORKSPACE_DIR}/${name}`);
  if (legacy.length === 0)
    throw precondition(`${root} has no workspace of an earlier runtime; run \`foundry init\``);
  if (!has(PROJECT_FILE))
    throw precondition(
      `${PROJECT_FILE} is missing, so this is no workspace that can be migrated; restore it, or move ${WORKSPACE_DIR} away`,
    );
  if (has(ARCHIVE)) throw precondition(`${ARCHIVE} is in the way of the archive; move it away`);
  const paths = filesUnder(root, [WORKSPACE_DIR, 'docs']).filter(
    (path) => !path.startsWith(`${WORKSPACE_DIR}/`) || !(isTemporary(path) || path.endsWith('/guard.lock')),
  );
  const lock = [...legacy, ...paths].find((path) => path.startsWith(`${WORKSPACE_DIR}/`) && isLock(path));
  if (lock)
    throw precondition(
      `${lock} is a lock, so the earlier runtime may be at work; stop it, and delete the lock if it stays`,
    );
  for (const path of paths.filter((each) => isWithin(each, legacy) && each.endsWith('.json')))
    checkLegacyRecord(path, tryParseJson(readFileSync(join(root, path), 'utf8').trim()));
  const stateless = legacy.find(
    (entry) => entry.includes('/state/runs/') && !paths.includes(`${entry}/state.json`),
  );
  if (stateless)
    throw precondition(`${stateless} is malformed, as it has no state.json; move it away, and migrate again`);
  const writes = installationWrites(readPresent(root));
  const files = [];
  for (const path of paths) files.push({ path, sha256: await hashFile(join(root, path)) });
  const moves = legacy.map((from) => ({ from, to: ARCHIVE + from.slice(WORKSPACE_DIR.length) }));
  return { version: 1, project: root, backup: newBackupPath(root), backed_up: false, files, moves, writes };
}

function readJournal(root: string): Migration {
  const journal = loadSealed<Migration>(root, MIGRATION_JOURNAL);
  if (journal.status !== 'ok')
    throw precondition(
      `${journal.problem}; restore ${WORKSPACE_DIR} from the backup beside the project, and migrate again`,
    );
  if (journal.value.project !== root)
    throw precondition(
      `the migration was begun in ${journal.value.project}; move the project back there, and recover`,
    );
  return journal.value;
}

/** Every step can be repeated, so recovery is this same function. */
async function carryOut(root: string, migration: Migration): Promise<void> {
  const { backup, files, moves } = migration;
  const journal = join(root, MIGRATION_JOURNAL);
  checkBackupPlace(root, backup);
  const writes = outstanding(root, migration.writes, MIGRATION_JOURNAL);
  await assertUnchanged(root, migration);
  if (!migration.backed_up) {
    replaceFile(journal, sealed(migration));
    copyToBackup(root, backup, files);
  }
  for (const file of files)
    if (!(await hasHash(backup, file)))
      throw precondition(
        `the backup's copy of ${file.path} is missing or altered; copy the original to ${backup}, and recover`,
      );
  replaceFile(journal, sealed({ ...migration, backed_up: true }));
  for (const { from, to } of moves.filter((move) => existsWithoutLinks(root, move.from))) {
    makeFolder(dirname(join(root, to)));
    renameSync(join(root, from), join(root, to));
    for (const path of [from, to]) syncFolder(dirname(join(root, path)));
  }
  applyWrites(root, writes);
  rmSync(journal);
}

async function assertUnchanged(root: string, { files, moves, writes, backup }: Migration): Promise<void> {
  for (const file of files.filter(({ path }) => !writes.some((write) => write.path === path))) {
    const move = moves.find(({ from }) => isWithin(file.path, [from]));
    const moved = move && !existsWithoutLinks(root, move.from);
    const path = moved ? move.to + file.path.slice(move.from.length) : file.path;
    if (!(await hasHash(root, { ...file, path })))
      throw precondition(
        `${path} has changed since the migration began; set your version aside, put back the one from then (see ${backup}), and recover`,
      );
  }
}
