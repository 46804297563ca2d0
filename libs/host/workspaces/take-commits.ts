import { commitTree } from '../git/commits';
import type { Checkout } from './checkout';
import type { RepositoryState } from './private-repository';

/** Copies to the mirror what the processes of a checkout have committed, but for `known`. */
export async function takeCommits(
  checkout: Checkout,
  found: RepositoryState,
  { known, message }: { known: string; message: string },
): Promise<RepositoryState> {
  const { repository, parts, record } = checkout;
  const state = await withoutCutHistory(checkout, found, message);
  const theirs = new Set([state.head, state.branchTip, state.beforeOperation, ...state.tips]);
  await parts.mirror.take(
    repository.git,
    [...theirs].flatMap((commit) => (commit === undefined || commit === known ? [] : commit)),
  );
  if (state.tips.length > 0) await repository.copyLargeFiles(record.lfsFolder);
  return state;
}

/**
 * A `git fetch --depth` leaves commits whose parents nobody here has, and no other repository or bundle can hold them.
 * Whatever was built on one becomes a single commit of the same files, on the base.
 */
async function withoutCutHistory(
  { repository, history, record, parts }: Checkout,
  state: RepositoryState,
  message: string,
): Promise<RepositoryState> {
  const edges = repository.readText('shallow')?.match(/\w+/g) ?? [];
  const cut = new Set(await parts.mirror.lacking(edges));
  if (cut.size === 0) return state;

  const { git } = repository;
  const tips = state.tips.filter((tip) => !cut.has(tip));
  const replaced = new Map<string | undefined, string>();
  for (const commit of new Set([state.head, state.branchTip, state.beforeOperation, ...tips])) {
    const roots = commit ? (await git.run(['rev-list', '--max-parents=0', commit])).split('\n') : [];
    if (roots.some((root) => cut.has(root)))
      replaced.set(commit, await commitTree(git, `${commit}^{tree}`, [record.base], message, history));
  }
  return {
    ...state,
    head: replaced.get(state.head) ?? state.head,
    branchTip: replaced.get(state.branchTip) ?? state.branchTip,
    beforeOperation: replaced.get(state.beforeOperation) ?? state.beforeOperation,
    tips: tips.map((tip) => replaced.get(tip) ?? tip),
  };
}
