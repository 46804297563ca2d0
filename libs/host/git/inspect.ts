import { basename } from 'node:path';
import { precondition } from '#domain/errors';
import { MANIFESTS, type Proposal, proposeChecks, repoSlug } from '#domain/registry/detection';
import { Git } from './git';
import { assertRepository, localTip, noCommitYet, REMOTE } from './trunk';

export interface Checkout extends Proposal {
  name: string;
  path: string;
  repo: string;
  branch: string;
  commit: string;
}

/** Works out what registering the repository at `path` needs to know. Changes nothing. */
export async function inspectCheckout(path: string, givenBranch?: string): Promise<Checkout> {
  await assertRepository(new Git(path));
  const root = (await new Git(path).ask(['rev-parse', '--show-toplevel'])) ?? path;
  const git = new Git(root);
  const branch = givenBranch ?? (await guessTrunk(git));
  const commit = await localTip({ path: root, branch, push: false });
  const names = await git.list(['ls-tree', '-z', '--name-only', commit]);
  return {
    name: basename(root).replace(/\.git$/, ''),
    path: root,
    repo: repoSlug((await git.ask(['config', `remote.${REMOTE}.url`])) ?? ''),
    branch,
    commit,
    ...proposeChecks({ names, manifests: await git.readTexts(commit, MANIFESTS) }),
  };
}

/** The branch that happens to be checked out comes last: it is often a feature branch. */
async function guessTrunk(git: Git): Promise<string> {
  const remoteHead = await git.ask(['symbolic-ref', '--quiet', `refs/remotes/${REMOTE}/HEAD`]);
  const current = await git.ask(['symbolic-ref', '--quiet', 'HEAD']);
  const candidates = [
    remoteHead?.replace(`refs/remotes/${REMOTE}/`, ''),
    'main',
    'master',
    'trunk',
    current?.replace('refs/heads/', ''),
  ];
  for (const branch of candidates) {
    if (branch !== undefined && (await git.commitOf(`refs/heads/${branch}`))) return branch;
  }
  throw current
    ? noCommitYet(git.folder)
    : precondition(`cannot tell which branch of ${git.folder} is trunk; name it with --branch`);
}
