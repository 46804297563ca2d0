import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { BLOCKER_FILE, STATE_DIR, type TaskWork } from '#domain/tasks/work';
import { commitTree } from './commits';
import { commitsAndStashes, strayCommits } from './commits-made';
import type { Git } from './git';
import { withoutSupplies } from './scrub';
import { holdsWork } from './submodule-work';
import { keepWholeFiles } from './whole-files';
import type { Worktree } from './worktree';

const GITLINK_MODE = '160000';
/** What an agent and Foundry pass each other, which is no part of the work. */
const OWN_PATHS = [STATE_DIR, BLOCKER_FILE];

interface IndexEntry {
  tag: string;
  mode: string;
  path: string;
}

interface SnapshotRequest {
  /** The trunk commit that the work began on. */
  trunkCommit: string;
  /** Later trunk commits, which the agent may have merged by itself. */
  trunkRefs: readonly string[];
  message: string;
}

/** Commits everything in a worktree onto its branch, on top of any commits that were made there. */
export async function snapshot(worktree: Worktree, request: SnapshotRequest): Promise<TaskWork> {
  const { git } = worktree;
  await worktree.removeStaleLocks();
  const branchRef = `refs/heads/${worktree.branch}`;
  const attachedTip = worktree.branchTip();
  const head =
    attachedTip ?? (await git.commitOf('HEAD')) ?? (await git.commitOf(branchRef)) ?? request.trunkCommit;
  const tip = await withoutSupplies(worktree, head);
  const base =
    tip === request.trunkCommit
      ? tip
      : ((await git.ask(['merge-base', tip, request.trunkCommit, ...request.trunkRefs])) ??
        request.trunkCommit);
  const input = [`${tip}^{tree}`, `${base}^{tree}`, ...OWN_PATHS.map((path) => `${base}:${path}`), ''].join(
    '\n',
  );
  const [objects, entries] = await Promise.all([
    git.run(['cat-file', '--batch-check=%(objectname)'], { input }),
    indexEntries(git),
  ]);
  const [tipTree, baseTree, ...ownInBase] = objects.split('\n');
  const baseHasOwn = ownInBase.some((line) => !line.endsWith(' missing'));
  const unholdable = await stageEverything(worktree, entries, { base, baseHasOwn });
  const tree = await git.run(['write-tree']);
  const commit = tree === tipTree ? tip : await commitTree(git, tree, [tip], request.message);
  await git.run(['update-ref', '-m', 'foundry', branchRef, commit]);
  if (attachedTip === undefined) await git.run(['symbolic-ref', 'HEAD', branchRef]);
  await worktree.noteStaged(commit);
  return { commit, tree, base, changed: tree !== baseTree, unholdable };
}

/** A commit of the same tree that also reaches whatever the agent committed or stashed and then left behind. */
export async function withStrayCommits(
  worktree: Worktree,
  { commit, tree }: TaskWork,
  message: string,
): Promise<string> {
  const strays = await strayCommits(worktree, commit);
  const all =
    strays.length === 0 ? commit : await commitTree(worktree.git, tree, [commit, ...strays], message);
  return withoutSupplies(worktree, all);
}

async function indexEntries(git: Git): Promise<IndexEntry[]> {
  return (await git.list(['ls-files', '-z', '--stage', '-v'])).map((entry) => ({
    tag: entry.charAt(0),
    mode: entry.slice(2, 8),
    path: entry.slice(entry.indexOf('\t') + 1),
  }));
}

/** Makes the index match the files, and returns the paths that it cannot hold. */
async function stageEverything(
  worktree: Worktree,
  entries: readonly IndexEntry[],
  { base, baseHasOwn }: { base: string; baseHasOwn: boolean },
): Promise<string[]> {
  const { git } = worktree;
  const updateIndex = async (option: string, paths: readonly string[]) => {
    if (paths.length > 0)
      await git.run(['update-index', option, '-z', '--stdin'], { input: `${paths.join('\0')}\0` });
  };
  const pathsOf = (wanted: (entry: IndexEntry) => boolean) => entries.filter(wanted).map(({ path }) => path);
  const onDisk = (path: string) => existsSync(join(worktree.path, path));
  // These flags hide an edit from git, so the checks would pass on a file that does not land.
  await updateIndex(
    '--no-assume-unchanged',
    pathsOf(({ tag }) => tag === 'h' || tag === 's'),
  );
  await updateIndex(
    '--no-skip-worktree',
    pathsOf(({ tag, path }) => tag.toUpperCase() === 'S' && onDisk(path)),
  );
  await git.run(['add', '--update']);

  const leftovers = worktree.leftovers();
  const created = (await worktree.untracked()).filter((path) => !leftovers.isUntouched(path));
  const files = created.filter((path) => !path.endsWith('/'));
  // Where nothing has to be left out git finds the files itself, which also serves names that are not UTF-8.
  const allIsWork =
    files.length === created.length && !leftovers.anyUntracked && worktree.supplies().paths.length === 0;
  if (allIsWork && files.length > 0) await git.run(['add', '--all']);
  else await updateIndex('--add', files);
  await updateIndex(
    '--force-remove',
    pathsOf(({ path }) => leftovers.isUntouched(path)),
  );
  await keepWholeFiles(
    worktree,
    base,
    entries.map(({ path }) => path),
  );
  await worktree.unstageSupplies();
  const isOwn = (path: string) => OWN_PATHS.some((own) => path.startsWith(own));
  if (baseHasOwn || files.some(isOwn) || entries.some(({ path }) => isOwn(path)))
    await git.run(['reset', '--quiet', base, '--', ...OWN_PATHS]);

  const unholdable = created.filter((path) => path.endsWith('/')).map((path) => path.slice(0, -1));
  for (const path of pathsOf(({ mode }) => mode === GITLINK_MODE))
    if (await holdsWork(worktree, path, base)) unholdable.push(path);
  for (const { path, remains } of worktree.absorbedSubmodules())
    if ((await commitsAndStashes(remains)).length > 0) unholdable.push(path);
  return [...new Set(unholdable)];
}
