import { type BigIntStats, chmodSync, constants, lstatSync, rmSync } from 'node:fs';
import { cp, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isObject } from '#domain/json';
import { isWithin } from '#domain/workspaces/changes';
import type { GitSetting } from '#domain/workspaces/git-config';
import { replaceFile, tryReadJson } from '#stores/files/atomic';
import { existsWithoutLinks } from '#stores/scoped/plain-files';
import { deleteTree } from '../deletion';

const EXACT_COPY = {
  recursive: true,
  verbatimSymlinks: true,
  preserveTimestamps: true,
  // Where the file system can share the blocks, the copy takes no room.
  mode: constants.COPYFILE_FICLONE,
};

interface Summary {
  key: string;
  /** The topmost files and folders that setup made. */
  outputs: string[];
  /** What setup added to the repository's git config. */
  settings: GitSetting[];
}

const statsOf = (path: string) => lstatSync(path, { bigint: true, throwIfNoEntry: false });

/** No program can write a file, or put another in its place, and leave both of these as they were. */
const stampOf = (stats: BigIntStats) =>
  stats.isDirectory() ? `folder ${stats.mode}` : `${stats.ino} ${stats.ctimeNs}`;

function readJson(path: string): Record<string, unknown> | undefined {
  const value = tryReadJson(path);
  return isObject(value) && value.version === 1 ? value : undefined;
}

/**
 * A copy of what setup last made in a slot. The originals stay in use, each with a stamp of its state, so that only
 * what a process has touched since must be copied back.
 */
export class SavedSetup {
  private stamps = new Map<string, string>();

  constructor(
    private readonly folder: string,
    /** The checkout that holds the originals. */
    private readonly files: string,
  ) {}

  /** Nothing, unless a whole copy is there. */
  get summary(): Summary | undefined {
    return readJson(join(this.folder, 'summary.json')) as Summary | undefined;
  }

  /** For the git hooks that setup installed. */
  get hooks(): string {
    return join(this.folder, 'hooks');
  }

  async forget(): Promise<void> {
    rmSync(join(this.folder, 'summary.json'), { force: true });
    await deleteTree(this.folder);
  }

  async save(summary: Summary): Promise<void> {
    this.stamps = new Map();
    for (const path of summary.outputs) {
      await cp(join(this.files, path), join(this.folder, 'files', path), EXACT_COPY);
      await this.stamp(path);
    }
    this.saveStamps();
    replaceFile(join(this.folder, 'summary.json'), JSON.stringify({ version: 1, ...summary }));
  }

  /** Makes the originals what setup left. Those of `caches` that exist stay as they are. */
  async restore(outputs: readonly string[], caches: readonly string[]): Promise<void> {
    const saved = readJson(join(this.folder, 'stamps.json'))?.stamps as [string, string][] | undefined;
    if (!saved) throw new Error(`${this.folder} is incomplete`);
    this.stamps = new Map(saved);
    for (const path of outputs) {
      // It throws if the work has put a link where a folder above was.
      existsWithoutLinks(this.files, dirname(path));
      await this.restoreEntry(path, caches);
    }
    if (saved.some(([path, stamp]) => this.stamps.get(path) !== stamp)) this.saveStamps();
  }

  private async restoreEntry(path: string, caches: readonly string[]): Promise<void> {
    const [original, copy] = [join(this.files, path), join(this.folder, 'files', path)];
    const [stats, stamp] = [statsOf(original), this.stamps.get(path)];
    const wasFolder = stamp?.startsWith('folder ') === true;
    if (stats?.isDirectory() && caches.includes(path)) return;
    if (stats?.isDirectory() && (wasFolder || caches.some((cache) => isWithin(cache, [path])))) {
      if (wasFolder && stamp !== stampOf(stats)) chmodSync(original, Number(stamp?.slice('folder '.length)));
      const names = new Set([...(await namesOf(original)), ...(wasFolder ? await namesOf(copy) : [])]);
      for (const name of names) await this.restoreEntry(`${path}/${name}`, caches);
    } else if (!stats || stamp !== stampOf(stats)) {
      await deleteTree(original);
      if (stamp === undefined) return;
      await cp(copy, original, EXACT_COPY);
      await this.stamp(path);
    }
  }

  private async stamp(path: string): Promise<void> {
    const stats = lstatSync(join(this.files, path), { bigint: true });
    this.stamps.set(path, stampOf(stats));
    if (stats.isDirectory())
      for (const name of await namesOf(join(this.files, path))) await this.stamp(`${path}/${name}`);
  }

  private saveStamps(): void {
    replaceFile(join(this.folder, 'stamps.json'), JSON.stringify({ version: 1, stamps: [...this.stamps] }));
  }
}

async function namesOf(folder: string): Promise<string[]> {
  const names = await readdir(folder);
  // Such a file could not be reached by the name that is read here, and would stay.
  if (names.some((name) => name.includes('\uFFFD')))
    throw new Error(`${folder} holds a name that is not UTF-8`);
  return names;
}
