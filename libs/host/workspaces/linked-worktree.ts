// Earlier releases ran each task in a linked worktree of the owner's repository. Runs that they began go on in a
// private repository over the same files.
import { appendFileSync, cpSync, existsSync, lstatSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { tryParseJson } from '#domain/json';
import type { Trunk } from '#domain/registry/project';
import { namesIn, readIfPresent } from '#stores/files/atomic';
import { Git } from '../git/git';
import { copyEntries } from '../git/git-folder';
import { branchRef, REMOTE, trackingRef } from '../git/trunk';
import type { Checkout } from './checkout';
import { copyHooks } from './hook-files';
import { PINNED } from './hooks';
import { makeCheckout, recordCheckout } from './make-checkout';
import { sourceOf } from './populate';
import { commitsMade, OPERATION_FILE } from './private-repository';
import { readSource, type Source } from './source';
import type { Branches } from './workspace';

const CARRIED_FILE = /^(index|sharedindex\.\w+|(CHERRY_PICK|REVERT|ORIG)_HEAD|COMMIT_EDITMSG)$/;

/** The git folder that a checkout's `.git` is, or points to. */
function gitFolderOf(files: string): string | undefined {
  const dotGit = join(files, '.git');
  const stats = existsSync(`${files}/.`) ? lstatSync(dotGit, { throwIfNoEntry: false }) : undefined;
  if (!stats?.isFile()) return stats && dotGit;
  const target = /^gitdir: (.+)$/m.exec(readFileSync(dotGit, 'utf8'))?.[1];
  return target && resolve(files, target);
}

/** The folder by which the owner's repository knows `files` as a linked worktree, if it does. */
export function linkedGitFolder(files: string): string | undefined {
  const folder = gitFolderOf(files);
  return folder !== undefined && existsSync(join(folder, 'commondir')) ? folder : undefined;
}

export const linkedHooksFolder = (gitFolder: string) => join(gitFolder, 'foundry-hooks');

/** Gives `checkout` all that git knows of the linked worktree which has its files. That worktree is only read. */
export async function copyLinkedWorktree(
  checkout: Checkout,
  gitFolder: string,
  { trunk, startedOn }: { trunk: Trunk; startedOn?: string },
): Promise<void> {
  const source = await readSource(trunk.path);
  const git = gitIn(gitFolder);
  const refs = [branchRef(trunk), trackingRef(trunk)];
  const tips = (await git.objectsOf(refs)).filter((tip) => tip !== undefined);
  // Trunk may have dropped the commit that the run started on, which would then pass for the run's work.
  const base = await git.run(['merge-base', 'HEAD', ...tips, ...(startedOn ? [startedOn] : [])]);
  const branches: Branches = [{ name: trunk.branch, commit: tips[0] ?? base }];
  await copyRepository(checkout, source, gitFolder, { base, branches });
}

/** Deletes what is left of the linked worktree, once `checkout` has taken its place. */
export async function relink(checkout: Checkout, gitFolder: string): Promise<void> {
  await linkAll(checkout);
  await checkout.change(() => rmSync(gitFolder, { recursive: true, force: true }));
}

async function linkAll(checkout: Checkout): Promise<void> {
  for (const { checkout: inner } of checkout.submodules())
    if (existsSync(join(inner.parts.files, '.git'))) await linkAll(inner);
  await checkout.link();
}

const gitIn = (folder: string) => new Git(folder, { GIT_DIR: folder, GIT_WORK_TREE: folder });

async function copyRepository(
  checkout: Checkout,
  source: Source,
  old: string,
  { base, branches }: { base: string; branches?: Branches },
): Promise<void> {
  const { repository, parts } = checkout;
  const git = gitIn(old);
  const [head = base, branchTip] = await git.objectsOf(['HEAD', `refs/heads/${parts.branch}`]);
  const made = await commitsMade(git);
  // All worktrees shared one stash, in which only the message tells whose an entry is.
  const stashes = ((await git.ask(['reflog', 'show', '--format=%H %gs', 'refs/stash', '--'])) ?? '')
    .split('\n')
    .filter((line) => (branches ? line.includes(`n ${parts.branch}: `) : line !== ''))
    .map((line) => line.slice(0, line.indexOf(' ')));
  await parts.mirror.update(source, branches ? [branches[0].commit] : []);
  // While a commit hook runs, the branch has stepped back from the work, and only its reflog leads there.
  const visited =
    (await git.ask(['reflog', 'show', '--format=%H', `refs/heads/${parts.branch}`, '--'])) ?? '';
  await parts.mirror.take(git, [
    base,
    head,
    branchTip ?? head,
    ...visited.split('\n').filter(Boolean),
    ...made,
    ...stashes,
  ]);
  const given = await makeCheckout(checkout, source, { base, branches });

  await repository.setRefs(new Map(stashes.map((commit, index) => [`refs/stashes/${index}`, commit])));
  for (const commit of made)
    await repository.git.run(['update-ref', '--no-deref', '-m', 'commit', 'HEAD', commit]);
  await repository.pointAt(branchTip ?? head);
  if (head !== (branchTip ?? head)) await repository.git.run(['update-ref', '--no-deref', 'HEAD', head]);
  await checkout.history.run(['update-ref', '--no-deref', 'HEAD', head]);
  await checkout.history.run(['read-tree', head]);
  await checkout.change(() => {
    const carried = namesIn(old).filter((name) => CARRIED_FILE.test(name) || OPERATION_FILE.test(name));
    copyEntries(old, repository.folder, carried);
    // What is staged there, and in no commit, is among these objects alone.
    if (branches)
      appendFileSync(join(repository.folder, 'objects/info/alternates'), `${source.gitFolder}/objects\n`);
    for (const note of ['leftovers.json', 'supplies.json'])
      if (existsSync(join(old, `foundry-${note}`))) cpSync(join(old, `foundry-${note}`), checkout.note(note));
    copyHooks(linkedHooksFolder(old), checkout.note(PINNED));
    copyHooks(join(old, 'foundry-private/hooks'), repository.hooks);
  });
  const fromSetup = await git.ask([
    'config',
    '--file',
    join(old, 'foundry-private/config'),
    'core.hooksPath',
  ]);
  if (fromSetup && !fromSetup.startsWith('/'))
    await repository.git.run(['config', 'core.hooksPath', fromSetup]);

  await checkout.save({ submodules: await copySubmodules(checkout, source, old, base) });
  await recordCheckout(checkout, source, base, given);
}

async function copySubmodules(parent: Checkout, source: Source, old: string, base: string) {
  const noted = tryParseJson(readIfPresent(join(old, 'foundry-submodules.json'))?.toString() ?? '[]');
  const known = (noted as { name?: string; path: string; ignore?: string }[]).map(
    ({ name, path, ignore }) => ({
      name: name ?? path,
      path,
      ignore,
    }),
  );
  const gitlinks = await parent.gitlinks(base);
  for (const submodule of known) {
    const checkout = parent.submodule(submodule);
    // `git rm` and `git submodule deinit` move a submodule's git folder into its parent's.
    const folder = gitFolderOf(checkout.parts.files) ?? join(old, 'modules', submodule.name);
    const commit = gitlinks.get(submodule.path);
    if (commit === undefined || !existsSync(folder)) continue;
    const git = gitIn(folder);
    const url = (await git.ask(['config', `remote.${REMOTE}.url`])) ?? '';
    if (await git.commitOf(commit))
      await copyRepository(checkout, await sourceOf({ ...submodule, url }, source), folder, { base: commit });
  }
  return known;
}
