import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { listSome } from '#domain/text';
import { commitTree } from '../git/commits';
import { Git, GitError, gitComplaint } from '../git/git';
import { withWorkingTree } from '../git/working-tree';
import { landInPlace } from '../landing/land';
import type { Attendant } from '../processes/attended';

const KEEPING = { keepObjects: true };

async function assertNoConflicts(root: string): Promise<void> {
  const unmerged = await new Git(root).list(['diff-files', '-z', '--name-only', '--diff-filter=U']);
  if (unmerged.length > 0)
    throw precondition(
      `${listSome([...new Set(unmerged)])} is in conflict; finish or abort that merge first`,
    );
}

/** HEAD, or a commit on it that holds the checkout's uncommitted files too. The checkout does not change. */
export async function commitOfCheckout(
  root: string,
  message: string,
): Promise<{ commit: string; uncommitted: string[] }> {
  await assertNoConflicts(root);
  return withWorkingTree(
    root,
    async (tree, git) => {
      const head = await git.commitOf('HEAD');
      const uncommitted =
        head === undefined ? await git.list(['ls-files', '-z']) : await git.changedPaths(head, tree);
      if (head !== undefined && uncommitted.length === 0) return { commit: head, uncommitted };
      return { commit: await commitTree(git, tree, head === undefined ? [] : [head], message), uncommitted };
    },
    KEEPING,
  );
}

interface BranchWork {
  branch: string;
  base: string;
  /** The commit up to which it was brought in before. The owner may have built on that since, or thrown it away. */
  adopted?: string;
  tip: string;
}

/** Makes a branch's changes in the checkout's files, beside whatever its owner has changed. A conflict changes nothing. */
export async function mergeIntoFiles(
  root: string,
  { branch, base, adopted, tip }: BranchWork,
): Promise<void> {
  await assertNoConflicts(root);
  return withWorkingTree(
    root,
    async (files, git) => {
      const earlier = adopted === undefined ? undefined : await merge(git, base, files, adopted);
      const ours = earlier && earlier.conflicts.length === 0 ? earlier.tree : files;
      const { tree, conflicts } = await merge(git, adopted ?? base, ours, tip);
      if (conflicts.length > 0)
        throw precondition(
          `${branch} conflicts with your changes to ${listSome(conflicts)}, so nothing changed; set those aside, and adopt again`,
        );
      const buried = await ignoredInTheWay(git, await git.changedPaths(files, tree, '--diff-filter=A'));
      if (buried.length > 0)
        throw precondition(
          `${branch} would overwrite ${listSome(buried)}, which git ignores here; move that away`,
        );
      await git.run(['read-tree', '-m', '-u', files, tree]);
    },
    KEEPING,
  );
}

/** The tree `ours` with the changes from the commit `from` to its descendant `to`. */
async function merge(
  git: Git,
  from: string,
  ours: string,
  to: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const [before, after = ''] = (await git.run(['rev-parse', `${from}^{tree}`, `${to}^{tree}`])).split('\n');
  if (ours === before || ours === after) return { tree: after, conflicts: [] };
  const side = await commitTree(git, ours, [from], 'The checkout');
  const result = await git.attempt([
    'merge-tree',
    '--write-tree',
    '-z',
    '--name-only',
    '--no-messages',
    side,
    to,
  ]);
  if (result.code !== 0 && result.code !== 1)
    throw new GitError(`merging into changed files needs git 2.38 or later: ${gitComplaint(result)}`);
  const [tree = '', ...conflicts] = result.stdout.toString().split('\0').filter(Boolean);
  return { tree, conflicts: result.code === 1 && conflicts.length === 0 ? ['a renamed folder'] : conflicts };
}

/** git takes what it ignores for expendable, and would replace it without a word. */
async function ignoredInTheWay(git: Git, added: readonly string[]): Promise<string[]> {
  const ignored = await git.list([
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-standard',
    '--directory',
  ]);
  const isOccupied = (path: string) => {
    try {
      return lstatSync(join(git.folder, path), { throwIfNoEntry: false }) !== undefined;
    } catch {
      return true;
    }
  };
  return ignored.filter((entry) =>
    added.some(
      (path) =>
        `${entry}/`.startsWith(`${path}/`) ||
        (entry.endsWith('/') ? path.startsWith(entry) && isOccupied(path) : path.startsWith(`${entry}/`)),
    ),
  );
}

/**
 * Moves HEAD to `tip`, whose changes the files already have, if that adds only the workers' commits. A base that holds the
 * owner's uncommitted files is never committed for them, and nothing that they have staged is replaced.
 */
export async function catchUpHead(
  attendant: Attendant,
  root: string,
  { base, tip }: BranchWork,
): Promise<boolean> {
  const git = new Git(root);
  const head = await git.commitOf('HEAD');
  if (
    head === undefined ||
    !(await git.isAncestor(base, head)) ||
    !(await git.isAncestor(head, tip)) ||
    (await git.commitOf('MERGE_HEAD'))
  )
    return false;
  return (await landInPlace(attendant, root, { commit: tip, expected: head })) === undefined;
}
