import { commitTree } from '../git/commits';
import { GitError, gitComplaint } from '../git/git';
import { type Checkout, NO_DOWNLOADS } from './checkout';
import type { Committed } from './workspace';

interface Work {
  base: string;
  commit: string;
}

const env = NO_DOWNLOADS;

/** Applies the difference between two commits to a third. LFS files stay pointers until the checkout is populated. */
export async function replay(
  checkout: Checkout,
  work: Work,
  onto: string,
  message: string,
): Promise<Committed | { conflicts: string[] }> {
  const conflicts = await applyDifference(checkout, work, onto, message);
  if (conflicts.length === 0) return commitIndex(checkout, [onto], message);
  await putBack(checkout, onto);
  return { conflicts };
}

/** As `replay`, but conflicts are committed with their markers, and the work is the difference from `onto` from now on. */
export async function rebase(
  checkout: Checkout,
  work: Work,
  onto: string,
  message: string,
): Promise<Committed & { conflicts: string[] }> {
  const conflicts = await applyDifference(checkout, work, onto, message);
  const input = conflicts.map((path) => `${path}\0`).join('');
  await checkout.git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input });
  // The work as it was stays in the history, unless that would bring back commits which trunk has dropped.
  const parents = (await checkout.history.isAncestor(work.base, onto)) ? [onto, work.commit] : [onto];
  const rebased = await commitIndex(checkout, parents, message);
  await checkout.save({ base: onto });
  return { ...rebased, conflicts };
}

/** Leaves the result in the files and the index, and returns the paths that conflict. */
async function applyDifference(
  checkout: Checkout,
  { base, commit }: Work,
  onto: string,
  message: string,
): Promise<string[]> {
  const { git } = checkout;
  // It may hold the commits of another item's agent, which must not be taken for this one's.
  const { given } = checkout.record;
  if (!given.includes(onto)) await checkout.save({ given: [...given, onto] });
  await checkout.checkOut(onto, { env });
  await checkout.removeExtras({ ignoredToo: true });
  // A file that was committed before its line-ending rule looks edited, and git would refuse to change it.
  await checkout.remove(
    (await checkout.status()).edits.filter(({ kind }) => kind === 'M').map(({ path }) => path),
  );
  // With `base` as its only parent, git cannot take any other commit for the start of the work.
  const difference = await commitTree(git, `${commit}^{tree}`, [base], message);
  // A recorded resolution would be a change that nobody reviewed.
  const result = await git.attempt(['-c', 'rerere.enabled=false', 'cherry-pick', '--no-commit', difference], {
    env,
  });
  if (result.code === 0) return [];
  const conflicts = await git.list([
    'diff',
    '--name-only',
    '-z',
    '--diff-filter=U',
    '--ignore-submodules=dirty',
  ]);
  if (conflicts.length > 0) return conflicts;
  await putBack(checkout, onto);
  throw new GitError(`git cherry-pick failed: ${gitComplaint(result)}`);
}

async function commitIndex(
  checkout: Checkout,
  parents: readonly string[],
  message: string,
): Promise<Committed> {
  const tree = await checkout.git.run(['write-tree']);
  const commit = await commitTree(checkout.git, tree, parents, message);
  await checkout.checkOut(commit, { env });
  return { commit, tree };
}

async function putBack(checkout: Checkout, commit: string): Promise<void> {
  await checkout.checkOut(commit, { env });
  await checkout.removeExtras({ ignoredToo: false });
}
