import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { precondition } from '#domain/errors';
import { parseGitConfig } from '#domain/worktrees/git-config';
import { type Submodule, wantedSubmodules } from '#domain/worktrees/submodules';
import { NOWHERE } from '../agents/agent-environment';
import { Git } from '../git/git';
import { sharedGitFolder } from '../git/git-folders';
import { runGitSession } from '../git/git-session';
import { REMOTE } from '../git/trunk';
import type { Worktree } from '../git/worktree';
import type { Supervision } from '../processes/supervision';
import { fetchLargeFiles } from './large-files';

/** The owner's copy of a repository or of a submodule, whose objects spare a download. */
interface OwnersCopy {
  checkout: string;
  gitFolder?: string;
}

interface Planned extends Submodule {
  owners: OwnersCopy;
  cloned: boolean;
  ignore?: string;
}

interface Population {
  /** Tells these steps from those of another worktree in the same block. */
  name: string;
  worktree: Worktree;
  /** The owner's checkout. */
  source: string;
  deadlineMs: number;
}

/** Fills in what a checkout leaves out: LFS files, and submodules at any depth. */
export function populate(supervision: Supervision, request: Population): Promise<void> {
  const { source } = request;
  return fill(supervision, request, { checkout: source, gitFolder: sharedGitFolder(source) });
}

async function fill(supervision: Supervision, request: Population, owners: OwnersCopy): Promise<void> {
  const { name, worktree, deadlineMs } = request;
  await fetchLargeFiles(supervision, `${name}-lfs`, worktree.git, deadlineMs);
  if (!existsSync(join(worktree.path, '.gitmodules'))) return;
  const planned = await supervision.step(`${name}-submodules`, () => plan(worktree, owners));
  for (const [index, submodule] of planned.entries()) {
    const inner = { ...request, name: `${name}-${index}`, worktree: worktree.submodule(submodule.path) };
    await supervision.step(inner.name, async () => {
      if (!submodule.cloned) await clone(supervision, inner, worktree, submodule);
      await checkOut(supervision, inner, submodule);
      await fill(supervision, inner, submodule.owners);
    });
  }
}

async function plan(worktree: Worktree, owners: OwnersCopy): Promise<Planned[]> {
  const configOf = async (git: Git, ...from: string[]) =>
    parseGitConfig(await git.list(['config', ...from, '--list', '-z']));
  const config = await configOf(owners.gitFolder ? new Git(owners.gitFolder) : worktree.git);
  const origin = config.get(`remote.${REMOTE}.url`) ?? '.';
  const gitmodules = await configOf(worktree.git, '--file', '.gitmodules');
  const planned = wantedSubmodules({
    gitlinks: await worktree.gitlinks(),
    gitmodules,
    config,
    url: origin.includes(':') ? origin : resolve(owners.checkout, origin),
  }).map((submodule) => {
    const checkout = join(owners.checkout, submodule.path);
    // git keeps a submodule's objects while the owner is on a branch that lacks it.
    const gitFolder =
      sharedGitFolder(checkout) ??
      (owners.gitFolder && sharedGitFolder(join(owners.gitFolder, 'modules', submodule.name)));
    const cloned = existsSync(join(worktree.path, submodule.path, '.git'));
    const key = `submodule.${submodule.name}.ignore`;
    return {
      ...submodule,
      owners: { checkout, gitFolder },
      cloned,
      ignore: config.get(key) ?? gitmodules.get(key),
    };
  });
  await worktree.noteSubmodules(
    planned.map(({ name, path, ignore, owners: { gitFolder } }) => ({
      name,
      path,
      ignore,
      owners: gitFolder,
    })),
  );
  return planned;
}

/** Not by `git submodule`, which writes to the owner's config and keeps the objects outside the worktree. */
async function clone(
  supervision: Supervision,
  { name, worktree, deadlineMs }: Population,
  parent: Worktree,
  submodule: Planned,
): Promise<void> {
  const { path, url, owners } = submodule;
  const { failure } = await runGitSession(supervision, `${name}-clone`, {
    git: parent.git,
    args: ['clone', '--quiet', '--no-checkout', `--origin=${REMOTE}`, '--', owners.gitFolder ?? url, path],
    deadlineMs,
    reset: () => parent.remove([path]),
  });
  if (failure) throw unavailable(submodule, failure);
  await supervision.step(`${name}-configured`, async () => {
    const set = (key: string, value: string) => worktree.git.run(['config', '--', key, value]);
    await set(`remote.${REMOTE}.url`, url);
    await set(`remote.${REMOTE}.pushurl`, NOWHERE);
    if (owners.gitFolder) await set('lfs.storage', join(owners.gitFolder, 'lfs'));
  });
}

async function checkOut(
  supervision: Supervision,
  { name, worktree, deadlineMs }: Population,
  submodule: Planned,
): Promise<void> {
  const { git } = worktree;
  const { commit, owners } = submodule;
  const isHere = (step: string) =>
    supervision.step(`${name}-has-${step}`, async () => (await git.commitOf(commit)) !== undefined);
  // Some servers hand out a commit only with a branch that holds it.
  const sources = [...(owners.gitFolder ? [[owners.gitFolder, commit]] : []), [REMOTE], [REMOTE, commit]];
  let failure: string | undefined;
  for (let tried = 0; !(await isHere(`${tried}`)); tried++) {
    const source = sources[tried];
    if (!source) throw unavailable(submodule, failure ?? `${commit} was not found`);
    const args = ['fetch', '--quiet', '--no-recurse-submodules', '--', ...source];
    ({ failure } = await runGitSession(supervision, `${name}-fetch-${tried}`, { git, args, deadlineMs }));
  }
  await supervision.step(`${name}-files`, () => worktree.withoutDownloads().checkOut(commit));
}

const unavailable = ({ name, path }: Submodule, cause: string) =>
  precondition(
    `cannot check out submodule ${path} (${cause}); run \`git submodule update --init --recursive\` in your checkout, or set submodule.${name}.update to none`,
  );
