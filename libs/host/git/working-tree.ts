import { lstatSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, realpath, rm, stat, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { hasCode } from '#domain/errors';
import { Git } from './git';

/** An owner's settings must neither write beside the real index nor keep an edit from being seen. */
const SETTINGS = [
  ['core.splitIndex', 'false'],
  ['core.sparseCheckout', 'false'],
  ['core.ignoreStat', 'false'],
  ['core.trustctime', 'true'],
  ['core.checkStat', 'default'],
] as const;

export interface Checkout {
  /** The top of the working tree, or the folder itself if it is in no repository. */
  root: string;
  /** The same for every worktree of one repository: its main checkout. */
  main: string;
  inGit: boolean;
}

export async function checkoutAt(folder: string): Promise<Checkout> {
  const places = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'];
  const [root, common] = (await new Git(folder).ask(places))?.split('\n') ?? [];
  if (root === undefined || common === undefined) {
    const real = await realpath(folder);
    return { root: real, main: real, inGit: false };
  }
  // A submodule's git folder, or a bare one, lies in no checkout.
  const main = basename(common).startsWith('.') ? dirname(common) : common.replace(/\.git$/, '');
  return { root: await realpath(root), main: await realpath(main).catch(() => main), inGit: true };
}

/**
 * Shows `use` the tree that `git add --all` would stage in somebody's checkout. Neither its index nor its objects
 * change, so the tree can be read only through the `git` that is passed, unless `keepObjects` is set.
 */
export async function withWorkingTree<T>(
  root: string,
  use: (tree: string, git: Git) => Promise<T>,
  { keepObjects = false } = {},
): Promise<T> {
  const places = ['rev-parse', '--path-format=absolute', '--git-path', 'index', '--git-path', 'objects'];
  const [index = '', objects = ''] = (await new Git(root).run(places)).split('\n');
  const scratch = await mkdtemp(join(tmpdir(), 'foundry-tree-'));
  try {
    const env = {
      GIT_INDEX_FILE: join(scratch, 'index'),
      GIT_OBJECT_DIRECTORY: join(scratch, 'objects'),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${objects.replace(/["\\]/g, '\\$&')}"`,
    };
    await mkdir(env.GIT_OBJECT_DIRECTORY);
    await copyIndex(index, env.GIT_INDEX_FILE);
    const git = new Git(
      root,
      keepObjects ? { GIT_INDEX_FILE: env.GIT_INDEX_FILE } : env,
      undefined,
      SETTINGS,
    );
    await revealEdits(git);
    await git.run(['add', '--all']);
    return await use(await git.run(['write-tree']), git);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

export const workingTree = (root: string) => withWorkingTree(root, async (tree) => tree);

/** Clears the flags that hide an edit. A file that a sparse checkout leaves out keeps its flag, as it is not deleted. */
async function revealEdits(git: Git): Promise<void> {
  const entries = (await git.list(['ls-files', '-z', '-v'])).map((entry) => ({
    tag: entry.charAt(0),
    path: entry.slice(2),
  }));
  const clear = async (option: string, flagged: typeof entries) => {
    const input = flagged.map(({ path }) => `${path}\0`).join('');
    if (input !== '') await git.run(['update-index', option, '-z', '--stdin'], { input });
  };
  await clear(
    '--no-assume-unchanged',
    entries.filter(({ tag }) => tag === 'h' || tag === 's'),
  );
  const skipped = entries.filter(({ tag }) => tag.toUpperCase() === 'S');
  if (skipped.length === 0) return;
  const sparse = (await new Git(git.folder).ask(['config', '--bool', 'core.sparseCheckout'])) === 'true';
  const onDisk = (path: string) => lstatSync(join(git.folder, path), { throwIfNoEntry: false }) !== undefined;
  await clear('--no-skip-worktree', sparse ? skipped.filter(({ path }) => onDisk(path)) : skipped);
}

/** git tells an edit in the same instant as the index's own by the index's time, so the copy keeps that. */
async function copyIndex(from: string, to: string): Promise<void> {
  try {
    const { atime, mtime } = await stat(from);
    await copyFile(from, to);
    await utimes(to, atime, mtime);
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
  }
}
