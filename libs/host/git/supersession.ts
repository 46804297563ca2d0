import type { Proof } from '#domain/work-items/reconciliation';
import type { Git } from './git';

/** Proves that trunk holds all of a commit's work. Any doubt, an old git included, gives nothing. */
export async function proveOnTrunk(
  git: Git,
  commit: string,
  trunkCommit: string,
): Promise<Proof | undefined> {
  const by = await methodOf(git, commit, trunkCommit);
  if (by === undefined) return undefined;
  const times = await git.run([
    'log',
    '--no-walk',
    '--no-show-signature',
    '--format=%ct',
    commit,
    trunkCommit,
  ]);
  return { by, trunkCommit, committedAt: 1000 * Math.min(...times.split('\n').map(Number)) };
}

async function methodOf(git: Git, commit: string, trunk: string): Promise<Proof['by'] | undefined> {
  if (await git.isAncestor(commit, trunk)) return 'ancestry';
  const base = await git.ask(['merge-base', commit, trunk]);
  if (base === undefined) return undefined;
  const [tree, baseTree, trunkTree] = (
    await git.run(['rev-parse', ...[commit, base, trunk].map((each) => `${each}^{tree}`)])
  ).split('\n');
  // A ref that changes nothing is there for commits that its tip does not show.
  if (tree === baseTree) return undefined;
  // `git cherry` passes over merges, which can hold changes of their own.
  const linear = (await git.run(['rev-list', '--merges', `${trunk}..${commit}`])) === '';
  if (linear && !/^\+/m.test(await git.run(['cherry', trunk, commit]))) return 'patches';
  return (await git.ask(['merge-tree', '--write-tree', trunk, commit])) === trunkTree ? 'merge' : undefined;
}
