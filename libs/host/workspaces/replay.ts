import { commitTree } from '../git/commits';
import { GitError, gitComplaint } from '../git/git';
import { type Checkout, NO_DOWNLOADS } from './checkout';
import type { Committed } from './workspace';

/** Applies the difference between two commits to a third. LFS files stay pointers until the checkout is populated. */
export async function replay(
  checkout: Checkout,
  { base, commit }: { base: string; commit: string },
  onto: string,
  message: string,
): Promise<Committed | { conflicts: string[] }> {
  const { git } = checkout;
  const env = NO_DOWNLOADS;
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
  if (result.code !== 0) {
    const conflicts = await git.list(['diff', '--name-only', '-z', '--diff-filter=U']);
    await checkout.checkOut(onto, { env });
    await checkout.removeExtras({ ignoredToo: false });
    if (conflicts.length === 0) throw new GitError(`git cherry-pick failed: ${gitComplaint(result)}`);
    return { conflicts };
  }
  const tree = await git.run(['write-tree']);
  const replayed = await commitTree(git, tree, [onto], message);
  await checkout.checkOut(replayed, { env });
  return { commit: replayed, tree };
}
