import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { type Change, foldersAbove } from '#domain/connect/plan';
import { exactText } from '#domain/connect/settings-format';
import { FoundryError, precondition } from '#domain/errors';
import { randomHex } from '#domain/ids';
import { checkSize } from '#domain/limits';
import { ifPresent, namesIn, removeIfEmpty, replaceFile, sizeOf, syncFolder } from '../files/atomic';
import { readStoreBytes } from '../files/json-store';

/** A store is private to its user, but this file is as readable as the folder around it from the moment it appears. */
export function createReadable(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  const staged = `${path}.${randomHex(8)}.tmp`;
  replaceFile(staged, text);
  chmodSync(staged, statSync(dirname(path)).mode & 0o644);
  renameSync(staged, path);
  syncFolder(dirname(path));
}

/** Files in somebody's project, by their paths from its real root. No link is followed out of it. */
export class ProjectFiles {
  constructor(readonly root: string) {}

  /** The absolute path, once every step of the way is known to stay inside. */
  locate(path: string, kind: 'file' | 'folder' = 'file'): string {
    for (const step of [...foldersAbove(path), path]) {
      const place = join(this.root, step);
      if (!lstatSync(place, { throwIfNoEntry: false })) break;
      if (!existsSync(place)) throw precondition(`${step} is a link that leads nowhere; mend or delete it`);
      const real = realpathSync(place);
      if (relative(this.root, real).split('/')[0] === '..')
        throw precondition(`${step} is a link to ${real}, outside the project; put a copy in its place`);
      const wanted = step === path ? kind : 'folder';
      if (!(wanted === 'file' ? statSync(real).isFile() : statSync(real).isDirectory()))
        throw precondition(`${step} is not a ${wanted}; move it away`);
    }
    return join(this.root, path);
  }

  read(path: string): string | undefined {
    const place = this.locate(path);
    checkSize(path, sizeOf(place));
    const bytes = readStoreBytes(place);
    return bytes && exactText(path, bytes);
  }

  missingFolders(paths: readonly string[]): string[] {
    return paths.flatMap(foldersAbove).filter((folder) => !existsSync(join(this.root, folder)));
  }

  change({ path, before, after }: Change): void {
    if (before === after) return;
    // An editor or the client takes no lock of ours.
    if (this.read(path) !== before)
      throw new FoundryError('UNAVAILABLE', `${path} changed while Foundry was at work; run this again`);
    const place = this.locate(path);
    if (after === undefined) {
      rmSync(place);
      syncFolder(dirname(place));
      return;
    }
    if (before === undefined) createReadable(place, after);
    else replaceFile(place, after);
  }

  /** Deletes the temporary files that a killed write of `path` left. Only safe under the project's lock. */
  sweep(path: string): void {
    const place = this.locate(path);
    const target = ifPresent(() => realpathSync(place)) ?? place;
    for (const name of namesIn(dirname(target))) {
      if (/^(.*?)(\.[\da-f]{8}\.tmp)+$/.exec(name)?.[1] === basename(target))
        rmSync(join(dirname(target), name), { force: true });
    }
  }

  removeIfEmpty(folder: string): void {
    removeIfEmpty(this.locate(folder, 'folder'));
  }
}
