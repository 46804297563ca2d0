import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { replaceFile } from '#stores/files/atomic';
import { sharedGitFolder } from '../git/git-folders';
import type { Worktree } from '../git/worktree';
import { within } from '../processes/fence';

const NOT_SHARED = /^(config|hooks)$|\.lock$/;

/** Where setup's changes to git's config and hooks go. */
export const privateGitFolder = (worktree: Worktree) => worktree.ownFile('foundry-private');

/**
 * Worktrees share their repository's config and hooks, and installers such as husky's write to them. From here
 * to `shareConfig`, this one has copies of those two, and links to everything else.
 */
export function isolateConfig(worktree: Worktree): Promise<void> {
  return within(worktree.fence, () => {
    pointAt(worktree, ownersGitFolder(worktree));
    const shared = sharedGitFolder(worktree.path) ?? '';
    const own = privateGitFolder(worktree);
    rmSync(own, { recursive: true, force: true });
    copyHooks(join(shared, 'hooks'), join(own, 'hooks'));
    copyFileSync(join(shared, 'config'), join(own, 'config'));
    // Refs may be packed at any moment, so that link is made even if it leads nowhere yet.
    for (const name of new Set([...readdirSync(shared), 'packed-refs']))
      if (!NOT_SHARED.test(name)) symlinkSync(join(shared, name), join(own, name));
    pointAt(worktree, own);
  });
}

export function shareConfig(worktree: Worktree): Promise<void> {
  return within(worktree.fence, () => {
    pointAt(worktree, ownersGitFolder(worktree));
    const own = privateGitFolder(worktree);
    // The link to the worktrees' folder is a loop for any tool that follows links.
    rmSync(join(own, 'worktrees'), { force: true });
  });
}

/** git keeps a worktree's own folder at `worktrees/<name>` in the shared one. */
const ownersGitFolder = (worktree: Worktree) => worktree.ownFile('../..');

function pointAt(worktree: Worktree, folder: string): void {
  replaceFile(worktree.ownFile('commondir'), `${relative(worktree.ownFile('.'), folder)}\n`);
}

/** Links are followed, so that nothing is written through a copy to the owner's files. */
export function copyHooks(from: string, to: string, only?: readonly string[]): void {
  mkdirSync(to, { recursive: true });
  for (const name of only ?? (existsSync(`${from}/.`) ? readdirSync(from) : [])) {
    if (name.endsWith('.sample') || !statSync(join(from, name), { throwIfNoEntry: false })?.isFile())
      continue;
    rmSync(join(to, name), { recursive: true, force: true });
    copyFileSync(join(from, name), join(to, name));
  }
}
