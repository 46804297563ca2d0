import { ADAPTERS } from '#domain/agents/adapters/index';
import { INSTALL_COMMANDS, type Provider } from '#domain/agents/provider';
import { oneLine } from '#domain/text';
import { providerEnvironment } from '#host/agents/agent-environment';
import { findInstalledAgent } from '#host/agents/find-agent';
import { capture } from '#host/processes/capture';
import type { Context } from '../context';
import type { Diagnosis } from './diagnosis';

const TIMEOUT_MS = 30_000;

/** Asks the agent about itself in the very environment that a task would give it. No model is called. */
export async function diagnoseAgent(
  { home, env }: Context,
  provider: Provider,
  inUse: boolean,
): Promise<Diagnosis> {
  const subject = `agent ${provider.name}`;
  const trouble = inUse ? 'problem' : 'warning';
  const executable = findInstalledAgent(provider, home, env);
  const [program = '', ...leadingArgs] = provider.command;
  if (provider.kind === 'command') {
    if (executable)
      return { subject, status: 'ok', detail: `${executable}; it handles its own login and billing` };
    const relative = program.includes('/') && !program.startsWith('/');
    if (relative) return { subject, status: 'ok', detail: `${program} is looked for in each repository` };
    return {
      subject,
      status: trouble,
      detail: `${program} was not found`,
      fix: `correct its command in ${home.agents}`,
    };
  }
  if (!executable)
    return { subject, status: trouble, detail: 'not installed', fix: INSTALL_COMMANDS[provider.kind] };

  const { login } = ADAPTERS[provider.kind];
  const options = { cwd: '/', env: providerEnvironment(provider, 'read_only', env), timeoutMs: TIMEOUT_MS };
  const version = await capture([executable, ...leadingArgs, '--version'], options).catch(() => undefined);
  if (version?.code !== 0) {
    return {
      subject,
      status: trouble,
      detail: `${executable} does not run`,
      fix: INSTALL_COMMANDS[provider.kind],
    };
  }
  const name = /\d+\.\d+\.\d+/.exec(version.stdout.toString())?.[0] ?? oneLine(version.stdout.toString(), 40);
  const answer = await capture([executable, ...leadingArgs, ...login.args], options);
  const { signedIn, billing } = login.read(`${answer.stdout}\n${answer.stderr}`);
  const keys = provider.env.filter((variable) => /KEY|TOKEN/.test(variable) && env[variable]);
  if (keys.length > 0)
    return { subject, status: 'ok', detail: `${name}, API billing through ${keys.join(', ')}` };
  if (signedIn) {
    const unused = env[login.apiKey] ? ` (${login.apiKey} is set, but is not passed on)` : '';
    return { subject, status: 'ok', detail: `${name}, signed in, ${billing}${unused}` };
  }
  return {
    subject,
    status: signedIn === false ? trouble : 'warning',
    detail: `${name}, ${signedIn === false ? 'not signed in' : 'login and billing unknown'}`,
    fix: `run \`${login.fix}\`, or set ${login.apiKey} and list it under providers.${provider.name}.env in ${home.agents}`,
  };
}
