import { hostOf } from '#domain/deliveries/github';
import { precondition } from '#domain/errors';
import { type Environment, gitEnvironment } from '#domain/processes/environment';
import { capture } from '../processes/capture';

export async function gitHubToken(api: string, env: Environment): Promise<string> {
  const given = env.GH_TOKEN?.trim() || env.GITHUB_TOKEN?.trim();
  const asked = given
    ? undefined
    : await capture(['gh', 'auth', 'token', '--hostname', hostOf(api)], {
        env: gitEnvironment(env),
        timeoutMs: 15_000,
      }).catch(() => undefined);
  const token = given || (asked?.code === 0 ? asked.stdout.toString().trim() : '');
  // fetch would quote a malformed header in its error.
  if (/^[!-~]+$/.test(token)) return token;
  throw precondition(
    `there is no usable token for ${hostOf(api)}; run \`gh auth login\`, or start Foundry with GH_TOKEN set`,
  );
}
