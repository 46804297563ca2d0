import { stripVTControlCharacters } from 'node:util';
import type { Login } from '#domain/agents/adapter';
import { ADAPTERS } from '#domain/agents/adapters/index';
import type { CliKind, Provider } from '#domain/agents/provider';
import type { Environment } from '#domain/processes/environment';
import { type Captured, capture } from '../processes/capture';
import { providerEnvironment } from './agent-environment';

const TIMEOUT_MS = 30_000;

/** Asks a CLI about itself, in the very environment that a task would give it. No model is called. */
export const askCli = (
  provider: Provider,
  executable: string,
  env: Environment,
  args: readonly string[],
): Promise<Captured> =>
  capture([executable, ...provider.command.slice(1), ...args], {
    cwd: '/',
    env: providerEnvironment(provider, 'read_only', env),
    timeoutMs: TIMEOUT_MS,
  });

export const loginCommandOf = (kind: CliKind) => ADAPTERS[kind].cli.login;

export async function loginOf(
  kind: CliKind,
  provider: Provider,
  executable: string,
  env: Environment,
): Promise<Login> {
  const login = loginCommandOf(kind);
  const { stdout, stderr } = await askCli(provider, executable, env, login.args);
  return login.read(stripVTControlCharacters(`${stdout}\n${stderr}`));
}
