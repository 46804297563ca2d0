import type { Environment } from '#domain/processes/environment';
import type { Git } from './git';

export interface Identity {
  name: string;
  email: string;
}

const FOUNDRY_IDENTITY: Identity = { name: 'Foundry', email: 'foundry@localhost' };

/** git's guess from the host name does not count. */
export async function configuredIdentity(git: Git): Promise<Identity | undefined> {
  const ident = await git.ask(['-c', 'user.useConfigOnly=true', 'var', 'GIT_COMMITTER_IDENT']);
  const [, name, email] = /^(.+) <(.*)> \d+ [+-]\d+$/.exec(ident ?? '') ?? [];
  return name && email ? { name, email } : undefined;
}

export const identityOf = async (git: Git) => (await configuredIdentity(git)) ?? FOUNDRY_IDENTITY;

export async function identityEnvironment(git: Git): Promise<Environment> {
  const { name, email } = await identityOf(git);
  return {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
  };
}

/** Writes a commit of exactly this tree, under the identity that `author` has. No ref moves and no hook runs. */
export async function commitTree(
  git: Git,
  tree: string,
  parents: readonly string[],
  message: string,
  author = git,
): Promise<string> {
  const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
  return git.run(args, { input: message, env: await identityEnvironment(author) });
}

/** A commit of the same tree that also reaches what was committed or stashed and then left behind. */
export async function withStrays(
  git: Git,
  { commit, tree, strays = [] }: { commit: string; tree: string; strays?: readonly string[] },
  message: string,
): Promise<string> {
  return strays.length === 0 ? commit : commitTree(git, tree, [commit, ...strays], message);
}
