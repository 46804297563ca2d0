import { precondition } from '#domain/errors';
import type { Trunk } from '#domain/registry/project';
import { Git, GitError, gitComplaint } from './git';

import { looseRef } from './git-folders';

export const REMOTE = 'origin';
const FETCH_TIMEOUT_MS = 120_000;

export const branchRef = ({ branch }: Trunk) => `refs/heads/${branch}`;
const trackingRef = ({ branch }: Trunk) => `refs/remotes/${REMOTE}/${branch}`;

/** The ref in the checkout that stands for trunk. */
export const trunkRef = (trunk: Trunk) => (trunk.remote_only ? trackingRef(trunk) : branchRef(trunk));

/** Trunk as the checkout knows it, without asking the remote. */
export async function localTip(trunk: Trunk): Promise<string> {
  const git = new Git(trunk.path);
  const tip = looseRef(trunk.path, trunkRef(trunk)) ?? (await git.commitOf(trunkRef(trunk)));
  if (tip !== undefined) return tip;
  await assertRepository(git);
  if (trunk.remote_only)
    throw precondition(
      `${trunk.path} has not fetched ${trunk.branch} from ${REMOTE}; run \`git fetch ${REMOTE}\` there`,
    );
  if ((await git.commitOf('HEAD')) === undefined) throw noCommitYet(trunk.path);
  throw precondition(
    `${trunk.path} has no branch "${trunk.branch}"; create it, or register the project with the right --branch`,
  );
}

export const noCommitYet = (path: string) =>
  precondition(`${path} has no commit yet; make a first commit there`);

export async function assertRepository(git: Git): Promise<void> {
  const result = await git.attempt(['rev-parse', '--git-dir']);
  if (result.code === 0) return;
  throw precondition(
    result.stderr.includes('not a git repository')
      ? `${git.folder} is not a git repository; run \`git init\` there and commit, or give another path`
      : `git cannot open ${git.folder}: ${gitComplaint(result)}`,
  );
}

/** The remote's trunk, freshly fetched; nothing if the remote has no such branch yet. */
export async function fetchTip(trunk: Trunk): Promise<string | undefined> {
  const git = new Git(trunk.path);
  const tracking = trackingRef(trunk);
  const args = [
    'fetch',
    '--quiet',
    '--no-tags',
    '--no-write-fetch-head',
    '--no-recurse-submodules',
    REMOTE,
    `+${branchRef(trunk)}:${tracking}`,
  ];
  const fetch = () => git.attempt(args, { timeoutMs: FETCH_TIMEOUT_MS });
  let result = await fetch();
  // Another fetch moved the tracking ref at the same moment.
  if (result.stderr.includes('cannot lock ref')) result = await fetch();
  if (result.code === 0) return git.commitOf(tracking);
  if (result.stderr.includes("couldn't find remote ref")) return undefined;
  throw new GitError(`cannot fetch ${trunk.branch} from ${REMOTE}: ${gitComplaint(result)}`);
}

/** The commit that new work builds on. Where the project pushes, that is the remote's, unless the local one includes it. */
export async function currentTip(trunk: Trunk): Promise<string> {
  if (trunk.remote_only && trunk.push) {
    const fetched = await fetchTip(trunk);
    if (fetched !== undefined) return fetched;
    throw new GitError(
      `${REMOTE} has no branch "${trunk.branch}"; push it, or correct the project's --branch`,
    );
  }
  const local = await localTip(trunk);
  const remote = trunk.push ? await fetchTip(trunk) : undefined;
  return remote === undefined || (await new Git(trunk.path).isAncestor(remote, local)) ? local : remote;
}

/** Those of `commits` that trunk holds, here or on the remote. */
export async function onTrunk(trunk: Trunk, commits: readonly string[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const git = new Git(trunk.path);
  // Where only the remote's trunk counts, an agent may still have moved the local one.
  const tips = [
    await (trunk.remote_only ? git.commitOf(branchRef(trunk)) : localTip(trunk)),
    trunk.push ? await fetchTip(trunk).catch(() => undefined) : undefined,
  ];
  const input = [...commits, ...tips.flatMap((tip) => (tip ? `^${tip}` : []))].join('\n');
  const offTrunk = new Set((await git.run(['rev-list', '--stdin'], { input })).split('\n'));
  return commits.filter((commit) => !offTrunk.has(commit));
}
