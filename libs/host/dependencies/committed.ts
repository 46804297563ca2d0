// What a commit says of its dependencies. Nothing of the repository's runs.

import {
  type Dependency,
  directDependencies,
  LOCKFILES,
  lockfileAmong,
  manifestOf,
  parseLockfile,
} from '#domain/dependencies/lockfiles';
import { addsSuppression, maySuppress } from '#domain/dependencies/suppressions';
import type { Git } from '../git/git';

/** Nothing, if the commit has no lockfile of npm or pnpm. */
export async function dependenciesAt(
  git: Git,
  commit: string,
): Promise<{ lockfile: string; dependencies: Dependency[] } | undefined> {
  const lockfiles = await git.readFiles(commit, LOCKFILES);
  const lockfile = lockfileAmong(Object.keys(lockfiles));
  const bytes = lockfile && lockfiles[lockfile];
  if (!lockfile || !bytes) return undefined;
  const lock = parseLockfile(lockfile, bytes);
  const manifests = await git.readFiles(commit, lock.workspaces.map(manifestOf));
  return { lockfile, dependencies: directDependencies(lock, manifests) };
}

export const fileAt = async (git: Git, commit: string, path: string) =>
  (await git.readFiles(commit, [path]))[path];

/** Those of the `changed` paths in which the work suppresses an advisory anew. */
export async function addedSuppressions(
  git: Git,
  work: { base: string; commit: string },
  changed: readonly string[],
): Promise<string[]> {
  const paths = changed.filter(maySuppress);
  if (paths.length === 0) return [];
  const [before, after] = await Promise.all([
    git.readFiles(work.base, paths),
    git.readFiles(work.commit, paths),
  ]);
  return paths.filter((path) => addsSuppression(path, before[path], after[path]));
}
