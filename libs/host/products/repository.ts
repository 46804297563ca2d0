import { existsSync } from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { commitTree } from '../git/commits';
import { Git } from '../git/git';
import { withWorkingTree } from '../git/working-tree';
import { landInPlace } from '../landing/land';
import type { Attendant } from '../processes/attended';

/** A hash of the files that git would commit, but for `except`. */
export const hashOfFiles = (root: string, except: readonly string[]) =>
  withWorkingTree(root, async (tree, git) => {
    const entries = await git.list(['ls-tree', '-r', '-z', tree]);
    return sha256(
      entries.filter((entry) => !except.includes(entry.slice(entry.indexOf('\t') + 1))).join('\0'),
    );
  });

/** The checkout as a tree that can be committed later. */
export const keptTree = (root: string) => withWorkingTree(root, async (tree) => tree, { keepObjects: true });

/** Gives a new repository its first commit, with all its files. */
export async function commitFirst(root: string, message: string): Promise<void> {
  const git = new Git(root);
  await git.run(['reset', '--quiet', await commitTree(git, await keptTree(root), [], message)]);
}

/** Commits exactly `tree` on the checkout's branch, unless it is there already. No file changes. */
export async function commitOnBranch(
  attendant: Attendant,
  root: string,
  tree: string,
  message: (parent: string) => string | Promise<string>,
  paths: readonly string[] = ['.'],
): Promise<string> {
  const git = new Git(root);
  const [expected = '', headTree] = await git.objectsOf(['HEAD', 'HEAD^{tree}']);
  if (headTree === tree) return expected;
  const commit = await commitTree(git, tree, [expected], await message(expected));
  // An agent may have staged an earlier state of a file.
  await git.run(['reset', '--quiet', commit, '--', ...paths]);
  const refusal = await landInPlace(attendant, root, { commit, expected });
  if (refusal)
    throw precondition(`the work could not be committed (${refusal}); see \`git status\`, and run it again`);
  return commit;
}

/** Commits these files as they stand, and no other, if they differ from the branch's. */
export async function commitFiles(
  attendant: Attendant,
  root: string,
  paths: readonly string[],
  message: string,
) {
  const present = paths.filter((path) => existsSync(join(root, path)));
  const withFiles = async (_tree: string, scratch: Git) => {
    await scratch.run(['read-tree', 'HEAD']);
    await scratch.run(['add', '--force', '--', ...present]);
    return scratch.run(['write-tree']);
  };
  const tree = await withWorkingTree(root, withFiles, { keepObjects: true });
  await commitOnBranch(attendant, root, tree, () => `${message}\n`, present);
}

/** Lends `use` a fresh clone that has `tree`, and none of the files that git ignores. */
export async function inFreshClone<T>(
  root: string,
  tree: string,
  use: (clone: string) => Promise<T>,
): Promise<T> {
  const clone = await realpath(await mkdtemp(join(tmpdir(), 'foundry-product-')));
  try {
    const git = new Git(clone);
    await git.run(['clone', '--quiet', '--shared', '--no-checkout', '--', root, '.']);
    await git.run([
      'checkout',
      '--quiet',
      '--force',
      await commitTree(git, tree, [], 'The files under test\n'),
    ]);
    return await use(clone);
  } finally {
    await rm(clone, { recursive: true, force: true });
  }
}
