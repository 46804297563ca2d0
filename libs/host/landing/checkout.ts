import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Trunk } from '#domain/registry/project';
import { readIfPresent } from '#stores/files/atomic';
import { Git } from '../git/git';
import { unfinishedOperation } from '../git/operation';
import { trunkRef } from '../git/trunk';

export interface TrunkHolder {
  path: string;
  /** An operation that the owner has under way there. */
  busyWith?: string;
}

/** A rebase or bisect detaches HEAD, and notes in these files which branch it will go back to. */
const RETURN_POINTS = ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'];

const UNMERGED = /^(U.|.U|AA|DD)/;

/** The worktree in which trunk is checked out, if there is one. */
export async function findTrunkHolder(git: Git, trunk: Trunk): Promise<TrunkHolder | undefined> {
  const records = (await git.run(['worktree', 'list', '--porcelain']))
    .split('\n\n')
    .map((record) => record.split('\n'));
  for (const [first = '', ...attributes] of records) {
    const path = first.slice('worktree '.length);
    const attached = attributes.includes(`branch ${trunkRef(trunk)}`);
    if (!(attached || attributes.includes('detached')) || !existsSync(join(path, '.git'))) continue;
    const gitDir = await new Git(path).ask(['rev-parse', '--absolute-git-dir']);
    if (gitDir === undefined) continue;
    const returnsTo = RETURN_POINTS.map((file) => readIfPresent(join(gitDir, file))?.toString().trim());
    if (attached || returnsTo.includes(trunkRef(trunk)) || returnsTo.includes(trunk.branch)) {
      return { path, busyWith: await unfinishedOperation(new Git(path), gitDir) };
    }
  }
  return undefined;
}

/** Whether the checkout that holds trunk, if one does, would let these paths change now. It changes nothing there. */
export async function isReadyFor(trunk: Trunk, paths: readonly string[]): Promise<boolean> {
  const holder = await findTrunkHolder(new Git(trunk.path), trunk);
  if (!holder) return true;
  const git = new Git(holder.path);
  const lock = await git.run(['rev-parse', '--path-format=absolute', '--git-path', 'index.lock']);
  if (holder.busyWith || existsSync(lock)) return false;
  const status = [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=all',
    '--ignored=matching',
  ];
  const wanted = new Set(paths);
  const isInTheWay = (entry: string) => {
    const path = entry.slice(3);
    // An ignored folder is one entry, and only the files that it has are in the way.
    const isInside = (each: string) => each.startsWith(path) && existsSync(join(holder.path, each));
    return UNMERGED.test(entry) || wanted.has(path) || (path.endsWith('/') && paths.some(isInside));
  };
  return !(await git.list(['--no-optional-locks', ...status])).some(isInTheWay);
}
