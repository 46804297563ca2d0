import { ADAPTERS } from '#domain/agents/adapters/index';
import type { Access, Provider } from '#domain/agents/provider';
import {
  allowedEnvironment,
  type Environment,
  gitConfigEnvironment,
  NO_PROMPTS,
} from '#domain/processes/environment';
import { NOWHERE } from '#domain/workspaces/settings';
import { identityOf } from '../git/commits';
import type { Git } from '../git/git';
import { lfsSettings } from '../git/lfs-filter';

export function providerEnvironment(provider: Provider, access: Access, env: Environment): Environment {
  const { cli } = ADAPTERS[provider.kind];
  return {
    ...allowedEnvironment(env, [...(cli?.ownVariables ?? []), ...provider.env]),
    ...cli?.environment(access, env),
  };
}

/** Lets an agent commit, records each commit that it makes, and sends its pushes nowhere. */
export async function agentGitEnvironment(git: Git): Promise<Environment> {
  const [{ name, email }, remotes = ''] = await Promise.all([
    identityOf(git),
    git.ask(['config', '--get-regexp', '^remote\\..*\\.(url|pushurl)$']),
  ]);
  const pushBlocks = [...remotes.matchAll(/^remote\.(.+)\.(url|pushurl) (.*)$/gm)].map(
    ([, remote, key, url = '']) =>
      // git adds a second push URL to the first instead of replacing it, so a configured one is rewritten.
      key === 'pushurl'
        ? ([`url.${NOWHERE}.insteadOf`, url] as const)
        : ([`remote.${remote}.pushurl`, NOWHERE] as const),
  );
  return {
    ...NO_PROMPTS,
    ...gitConfigEnvironment([
      ['user.name', name],
      ['user.email', email],
      ['core.logAllRefUpdates', 'true'],
      // The owner's key signs only what lands.
      ['commit.gpgsign', 'false'],
      ...lfsSettings(),
      ...pushBlocks,
    ]),
  };
}
