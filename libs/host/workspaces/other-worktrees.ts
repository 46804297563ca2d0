import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { commitTree } from '../git/commits';
import type { Checkout } from './checkout';

/** Commits the uncommitted files of each `git worktree` that a process has added. Its commits must have been taken. */
export async function commitOtherWorktrees(checkout: Checkout, message: string): Promise<string[]> {
  const { git, history, repository } = checkout;
  // A sandboxed process has nowhere to keep one, and could name any folder of the owner's as one.
  if (checkout.parts.sandbox || !existsSync(join(repository.folder, 'worktrees'))) return [];
  const listing = await repository.git.run(['worktree', 'list', '--porcelain']);
  const commits = [];
  for (const [, files = '', head = ''] of [...listing.matchAll(/^worktree (.+)\nHEAD (\w+)$/gm)].slice(1)) {
    if (!existsSync(join(files, '.git'))) continue;
    const parent = (await history.commitOf(head)) ?? checkout.record.base;
    const tree = await checkout.withScratchIndex(async (index) => {
      const env = { ...index, GIT_WORK_TREE: files };
      await git.run(['read-tree', parent], { env });
      await git.attempt(['-C', files, 'add', '--all', '--ignore-errors'], { env });
      return git.run(['write-tree'], { env });
    });
    if (tree !== (await history.run(['rev-parse', `${parent}^{tree}`])))
      commits.push(await commitTree(history, tree, [parent], message));
  }
  return commits;
}
