import { sha256 } from '#domain/ids';
import { commitTree } from '../git/commits';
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
