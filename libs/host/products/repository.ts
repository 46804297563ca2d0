import { existsSync } from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sha256 } from '#domain/ids';
import { commitTree, identityEnvironment } from '../git/commits';
import { Git } from '../git/git';
import { withWorkingTree } from '../git/working-tree';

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

/** Commits exactly `tree` on the checkout's branch, unless it is there already. No file changes. */
export async function commitOnBranch(root: string, tree: string, message: string): Promise<string> {
  const git = new Git(root);
  const head = await git.commitOf('HEAD');
  if (head && (await git.run(['rev-parse', `${head}^{tree}`])) === tree) return head;
  const commit = await commitTree(git, tree, head ? [head] : [], message);
  await git.run(['update-ref', '-m', 'foundry', 'HEAD', commit, head ?? '']);
  await git.run(['reset', '--quiet']);
  return commit;
}

/** Commits these files as they stand, and no other, if they differ from the branch's. */
export async function commitFiles(root: string, paths: readonly string[], message: string): Promise<void> {
  const git = new Git(root);
  const present = paths.filter((path) => existsSync(join(root, path)));
  await git.run(['add', '--force', '--', ...present]);
  if ((await git.ask(['diff', '--cached', '--quiet', '--', ...present])) !== undefined) return;
  const env = await identityEnvironment(git);
  await git.run(['commit', '--quiet', '--no-gpg-sign', '--message', message, '--', ...present], { env });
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
