import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** The git folder that a checkout's `.git` file points to. Nothing if `.git` is a folder, or is missing. */
export function linkedGitFolder(checkout: string): string | undefined {
  const pointer = join(checkout, '.git');
  if (existsSync(`${pointer}/.`) || !existsSync(pointer)) return undefined;
  const target = /^gitdir: (.+)$/m.exec(readFileSync(pointer, 'utf8'))?.[1];
  return target && resolve(checkout, target);
}

/** The git folder that holds a checkout's HEAD and index. */
export const ownGitFolder = (checkout: string) =>
  [linkedGitFolder(checkout), join(checkout, '.git'), checkout].find(
    (folder) => folder !== undefined && existsSync(join(folder, 'HEAD')),
  );

/** The git folder that all of a repository's worktrees share. It is read from the files, to spare a git command. */
export function sharedGitFolder(checkout: string): string | undefined {
  const own = ownGitFolder(checkout);
  if (own === undefined || !existsSync(join(own, 'commondir'))) return own;
  return resolve(own, readFileSync(join(own, 'commondir'), 'utf8').trim());
}

/** A branch's commit, if it is in a file of its own, which spares a git command. Nothing means that git must be asked. */
export function looseRef(checkout: string, ref: string): string | undefined {
  try {
    const folder = /^refs\/(heads|remotes)\/(?!.*\.\.)/.test(ref) ? sharedGitFolder(checkout) : undefined;
    return folder && /^([0-9a-f]{40}|[0-9a-f]{64})\n$/.exec(readFileSync(join(folder, ref), 'latin1'))?.[1];
  } catch {
    return undefined;
  }
}
