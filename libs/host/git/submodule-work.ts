import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { commitTree } from './commits';
import { commitsAndStashes, strayCommits } from './commits-made';
import { Git } from './git';
import type { Worktree } from './worktree';

/** Whether a submodule holds anything but the commit that `base` records for it, and what setup made there. */
export async function holdsWork(
  parent: Worktree,
  path: string,
  base: string,
  above: readonly Worktree[] = [],
): Promise<boolean> {
  const submodule = parent.submodule(path);
  const { git } = submodule;
  // git sees nothing of what is written in the folder of one that is not checked out.
  if (!existsSync(join(submodule.path, '.git')))
    return existsSync(`${submodule.path}/.`) && readdirSync(submodule.path).length > 0;
  const head = await git.commitOf('HEAD');
  if (!head || head !== (await parent.git.ask(['rev-parse', '--verify', `${base}:${path}`]))) return true;
  if ((await git.ask(['status', '--porcelain', '-uno', '--ignore-submodules=dirty'])) !== '') return true;
  const superprojects = [...above, parent];
  const { ignore = 'none' } = parent.submodules().find((known) => known.path === path) ?? {};
  if (ignore === 'none' && (await hasNewFiles(submodule, superprojects))) return true;
  if ((await strayCommits(submodule, head)).length > 0) return true;
  for (const inner of (await submodule.gitlinks()).keys())
    if (await holdsWork(submodule, inner, head, superprojects)) return true;
  return false;
}

/** git does not apply a superproject's ignore rules in a submodule, but what they name is litter there too. */
async function hasNewFiles(submodule: Worktree, superprojects: readonly Worktree[]): Promise<boolean> {
  const leftovers = submodule.leftovers();
  let files = (await submodule.untracked()).filter((file) => !leftovers.isUntouched(file));
  for (const { git, path } of superprojects) {
    if (files.length === 0) break;
    const fromTop = (file: string) => `./${relative(path, submodule.path)}/${file}`;
    const input = files.map((file) => `${fromTop(file)}\0`).join('');
    const ignored = new Set(
      (await git.ask(['check-ignore', '--no-index', '-z', '--stdin'], { input }))?.split('\0'),
    );
    files = files.filter((file) => !ignored.has(fromTop(file)));
  }
  return files.length > 0;
}

/**
 * Puts the commits and edits in each changed submodule on `branch` there, and in the owner's copy of it, where
 * they outlast the worktree.
 */
export async function keepSubmoduleWork(
  parent: Worktree,
  base: string,
  branch: string,
  message: string,
): Promise<void> {
  await keepCheckedOut(parent, base, branch, message);
  for (const { remains, owners } of parent.absorbedSubmodules()) {
    const [newest, ...others] = await commitsAndStashes(remains);
    if (newest === undefined) continue;
    const commit =
      others.length === 0
        ? newest
        : await commitTree(remains.git, `${newest}^{tree}`, [newest, ...others], message);
    // Nothing can be fetched from it while it names a checkout that is gone.
    await remains.git.ask(['config', '--unset', 'core.worktree']);
    await keepOnBranch(remains, commit, branch, owners);
  }
}

async function keepCheckedOut(
  parent: Worktree,
  base: string,
  branch: string,
  message: string,
): Promise<void> {
  for (const { path, owners } of parent.submodules()) {
    if (!(await holdsWork(parent, path, base))) continue;
    const submodule = parent.submodule(path);
    const { git } = submodule;
    const { head, tree } = await submodule.withScratchIndex((env) => submodule.peek(env.GIT_INDEX_FILE));
    await keepCheckedOut(
      submodule,
      (await parent.git.ask(['rev-parse', '--verify', `${base}:${path}`])) ?? head,
      branch,
      message,
    );
    const strays = await strayCommits(submodule, head);
    const allCommitted = strays.length === 0 && tree === (await git.run(['rev-parse', 'HEAD^{tree}']));
    const commit = allCommitted ? head : await commitTree(git, tree, [head, ...strays], message);
    await keepOnBranch(submodule, commit, branch, owners);
  }
}

async function keepOnBranch(
  submodule: Worktree,
  commit: string,
  branch: string,
  owners?: string,
): Promise<void> {
  const ref = `refs/heads/${branch}`;
  await submodule.git.run(['update-ref', ref, commit]);
  const fetch = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
  if (owners) await new Git(owners, {}, submodule.fence).run([...fetch, submodule.path, `+${ref}:${ref}`]);
}
