import {
  copyFileSync,
  existsSync,
  mkdirSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '#domain/errors';
import { randomHex, sha256 } from '#domain/ids';
import { tryParseJson } from '#domain/json';
import { namesIn, readIfPresent } from '#stores/files/atomic';
import { linkedGitFolder, sharedGitFolder } from '../git/git-folders';
import type { Worktree } from '../git/worktree';
import { within } from '../processes/fence';
import { removeTouched } from './touched';

const MOST_SPARES = 2;
const UNUSED_MS = 7 * 86_400_000;
/** A folder that was being cleaned or handed out this long ago was left by a crash. */
const DESERTED_MS = 3_600_000;
const [SPARE, BUSY] = ['spare-', 'busy-'];
/** In the worktree's git folder: its index and a note, both from just after its first checkout. */
const [FIRST_INDEX, FIRST_NOTE] = ['foundry-first-index', 'foundry-first.json'];

interface Note {
  version: 1;
  commit: string;
  /** A hash of the settings that decide how files are checked out. */
  settings: string;
}

/**
 * The files of a repository's finished worktrees, kept so that the next checkout writes only what differs. A spare is
 * a plain folder that git does not know, and holds only files that nothing has touched since git wrote them, and the
 * project's named caches. Each task gets a new git folder, so no reflog, config or index flag is passed on.
 */
export class WorktreePool {
  private readonly folder: string;
  private readonly gitFolder: string;

  constructor(
    pools: string,
    repository: string,
    private readonly caches: readonly string[],
  ) {
    this.gitFolder = sharedGitFolder(repository) ?? repository;
    this.folder = join(pools, sha256(this.gitFolder).slice(0, 24));
  }

  /** Checks `commit` out in a worktree that has just been added and is still empty. */
  async fill(worktree: Worktree, commit: string): Promise<void> {
    const reused = await this.moveSpareInto(worktree, commit);
    await worktree.checkOut(commit);
    if (reused) {
      const kept = this.caches.flatMap((path) => ['-e', `/${path.replace(/[\\*?[ ]/g, '\\$&')}`]);
      await worktree.git.run(['clean', '--quiet', '-ffdx', ...kept]);
      if (this.caches.length > 0) await worktree.noteLeftovers();
    }
    await within(worktree.fence, () => {
      const [index, copy] = [worktree.ownFile('index'), worktree.ownFile(FIRST_INDEX)];
      const { atime, mtimeMs } = statSync(index);
      copyFileSync(index, copy);
      // git doubts any file that is as new as its index, which a later time would hide.
      utimesSync(copy, atime, Math.floor(mtimeMs) / 1000);
      writeFileSync(
        worktree.ownFile(FIRST_NOTE),
        JSON.stringify({ version: 1, commit, settings: this.settings() } satisfies Note),
      );
    });
  }

  /** Takes the files of a worktree whose work is safe elsewhere, if it can use them. `removeRest` runs while it cleans them. */
  async keep(worktree: Worktree, removeRest: () => Promise<void>): Promise<void> {
    const busy = join(this.folder, BUSY + randomHex(16));
    try {
      const taken = await this.takeFiles(worktree, busy).catch(unlessDiskTrouble);
      const cleaning = taken ? this.makeSpare(busy).catch(unlessDiskTrouble) : undefined;
      await Promise.all([cleaning, removeRest().finally(() => cleaning)]);
    } finally {
      await discard(busy);
    }
  }

  private async takeFiles(worktree: Worktree, busy: string): Promise<boolean> {
    const own = linkedGitFolder(worktree.path);
    // A submodule is a repository of its own, and a split index has a part that goes with the git folder.
    const isPlain =
      own &&
      !existsSync(join(worktree.path, '.gitmodules')) &&
      !namesIn(own).some((name) => name.startsWith('sharedindex.'));
    if (!isPlain || !existsSync(join(own, FIRST_NOTE)) || this.spares().length >= MOST_SPARES) return false;
    await within(worktree.fence, () => {
      mkdirSync(busy, { recursive: true, mode: 0o700 });
      for (const name of [FIRST_INDEX, FIRST_NOTE]) renameSync(join(own, name), join(busy, name));
      renameSync(worktree.path, join(busy, 'files'));
    });
    return true;
  }

  private async makeSpare(busy: string): Promise<void> {
    if (await removeTouched(join(busy, 'files'), join(busy, FIRST_NOTE), this.caches))
      renameSync(busy, busy.replace(/busy-(?=\w+$)/, SPARE));
  }

  private async moveSpareInto(worktree: Worktree, commit: string): Promise<boolean> {
    const [spare] = this.spares();
    if (spare === undefined) return false;
    const busy = join(this.folder, BUSY + randomHex(16));
    try {
      // Of several workers, one gets it.
      renameSync(join(this.folder, spare), busy);
      utimesSync(busy, new Date(), new Date());
    } catch {
      return false;
    }
    try {
      const note = tryParseJson(readIfPresent(join(busy, FIRST_NOTE))?.toString() ?? '') as Note | undefined;
      if (note?.version !== 1 || note.settings !== this.settings()) return false;
      // git does not write a file again because its attributes have changed.
      const sameAttributes = [
        'diff-tree',
        '-r',
        '--quiet',
        note.commit,
        commit,
        '--',
        ':(glob)**/.gitattributes',
        '.gitmodules',
      ];
      if (note.commit !== commit && (await worktree.git.ask(sameAttributes)) === undefined) return false;
      await within(worktree.fence, () => {
        const index = worktree.ownFile('index');
        const { atime, mtimeMs } = statSync(join(busy, FIRST_INDEX));
        copyFileSync(join(busy, FIRST_INDEX), index);
        utimesSync(index, atime, Math.floor(mtimeMs) / 1000);
        renameSync(join(worktree.path, '.git'), join(busy, 'files/.git'));
        renameSync(join(busy, 'files'), worktree.path);
      });
      return true;
    } finally {
      await discard(busy);
    }
  }

  private spares = () => namesIn(this.folder).filter((name) => name.startsWith(SPARE));

  private settings(): string {
    const files = ['config', 'info/attributes', 'info/sparse-checkout'].map((name) =>
      join(this.gitFolder, name),
    );
    return sha256(JSON.stringify(files.map((path) => readIfPresent(path)?.toString('latin1'))));
  }
}

/** A spare is only a convenience, so the disk's refusal to make one is no fault of the task. */
function unlessDiskTrouble(error: unknown): void {
  if (!hasCode(error, 'EXDEV', 'EACCES', 'EPERM', 'EROFS', 'ENOENT', 'ENOSPC', 'EDQUOT')) throw error;
}

/** What cannot be deleted now is met again by `prunePools`. */
const discard = (folder: string) => rm(folder, { recursive: true, force: true }).catch(() => {});

/** Deletes the spares that have not been wanted for a week, or all of them, and what crashes have left. */
export async function prunePools(pools: string, { all = false } = {}): Promise<void> {
  for (const pool of namesIn(pools)) {
    for (const name of namesIn(join(pools, pool))) {
      const path = join(pools, pool, name);
      const ageMs = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
      if (!name.startsWith(SPARE)) {
        if (ageMs > DESERTED_MS) await discard(path);
      } else if (all || ageMs > UNUSED_MS) {
        // Moved first, so that no task takes it half deleted.
        const busy = join(pools, pool, BUSY + randomHex(16));
        await rename(path, busy).then(
          () => discard(busy),
          () => {},
        );
      }
    }
  }
}
