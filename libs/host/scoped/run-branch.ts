import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { listSome } from '#domain/text';
import { commitTree } from '../git/commits';
import { Git, GitError, gitComplaint } from '../git/git';
import { withWorkingTree } from '../git/working-tree';

/** HEAD, or a commit on it that holds the checkout's uncommitted files too. The checkout does not change. */
export function commitOfCheckout(root: string, message: string): Promise<string> {
  return withWorkingTree(
    root,
    async (tree, git) => {
      const head = await git.commitOf('HEAD');
      if (head !== undefined && tree === (await git.run(['rev-parse', `${head}^{tree}`]))) return head;
      return commitTree(git, tree, head === undefined ? [] : [head], message);
    },
    { keepObjects: true },
  );
}

/** Makes the changes from `from` to `to` in the checkout's files, beside whatever its owner has changed. A conflict changes nothing. */
export function mergeIntoFiles(root: string, branch: string, from: string, to: string): Promise<void> {
  return withWorkingTree(
    root,
    async (tree, git) => {
      const untouched = tree === (await git.run(['rev-parse', `${from}^{tree}`]));
      const merged = untouched
        ? to
        : await mergedTree(git, await commitTree(git, tree, [from], 'The checkout'), to, branch);
      const added = await git.list(['diff-tree', '-r', '-z', '--name-only', '--diff-filter=A', tree, merged]);
      const ignored = added.filter((path) =>
        lstatSync(join(root, path), { throwIfNoEntry: false })?.isFile(),
      );
      if (ignored.length > 0)
        throw precondition(
          `${branch} would overwrite ${listSome(ignored)}, which git ignores here; move that away`,
        );
      await git.run(['read-tree', '-m', '-u', tree, merged]);
    },
    { keepObjects: true },
  );
}

async function mergedTree(git: Git, ours: string, theirs: string, branch: string): Promise<string> {
  const result = await git.attempt([
    'merge-tree',
    '--write-tree',
    '-z',
    '--name-only',
    '--no-messages',
    ours,
    theirs,
  ]);
  const [tree = '', ...conflicts] = result.stdout.toString().split('\0').filter(Boolean);
  if (result.code === 0) return tree;
  if (result.code !== 1)
    throw new GitError(`merging into changed files needs git 2.38 or later: ${gitComplaint(result)}`);
  throw precondition(
    `${branch} conflicts with your changes to ${listSome(conflicts)}, so nothing changed; undo those, or commit and run \`git merge ${branch}\`, and adopt again`,
  );
}

/** Moves HEAD to `commit`, whose changes the files already have, unless HEAD has commits of its own. */
export async function catchUpHead(root: string, commit: string): Promise<boolean> {
  const git = new Git(root);
  if (await git.isAncestor(commit, 'HEAD')) return true;
  const head = await git.commitOf('HEAD');
  if (head === undefined || !(await git.isAncestor(head, commit)) || (await git.commitOf('MERGE_HEAD')))
    return false;
  const paths = await git.list(['diff-tree', '-r', '-z', '--name-only', head, commit]);
  const staging = { input: paths.join('\0'), env: { GIT_LITERAL_PATHSPECS: '1' } };
  if (paths.length > 0)
    await git.run(['reset', '--quiet', commit, '--pathspec-from-file=-', '--pathspec-file-nul'], staging);
  await git.run(['update-ref', '-m', 'foundry: adopt', 'HEAD', commit, head]);
  return true;
}
