import { closeSync, copyFileSync, fsyncSync, lstatSync, openSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { precondition } from '#domain/errors';
import { randomHex } from '#domain/ids';
import type { FileRef } from '#domain/scoped/paths';
import { makeFolder, syncFolder } from '../../files/atomic';
import { hashFile } from '../../files/hash';
import { existsWithoutLinks } from '../plain-files';

const prefixOf = (root: string) => `${basename(root)}.foundry-migration-backup-`;

export const newBackupPath = (root: string) => join(dirname(root), prefixOf(root) + randomHex(12));

/** A journal can be edited, so the folder that it names is believed only if it is private, ours, and beside the project. */
export function checkBackupPlace(root: string, backup: string): void {
  const stats = lstatSync(backup, { throwIfNoEntry: false });
  const beside = dirname(backup) === dirname(root) && basename(backup).startsWith(prefixOf(root));
  if (
    beside &&
    (!stats || (stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0))
  )
    return;
  throw precondition(
    `the backup ${backup} is not a private folder of yours beside the project, so it is not trusted; put it back as it was made`,
  );
}

export function copyToBackup(root: string, backup: string, files: readonly FileRef[]): void {
  makeFolder(backup);
  for (const { path } of files) {
    existsWithoutLinks(backup, path);
    const copy = join(backup, path);
    makeFolder(dirname(copy));
    copyFileSync(join(root, path), copy);
    const fd = openSync(copy, 'r');
    fsyncSync(fd);
    closeSync(fd);
  }
  for (const folder of new Set(files.map(({ path }) => dirname(join(backup, path))))) syncFolder(folder);
}

export const hasHash = async (folder: string, { path, sha256 }: FileRef) =>
  existsWithoutLinks(folder, path) && (await hashFile(join(folder, path))) === sha256;
