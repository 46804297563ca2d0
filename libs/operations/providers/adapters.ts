import { join, resolve } from 'node:path';
import { findProvider, isCli, missingAgentMessage, type Provider } from '#domain/agents/provider';
import { notFound, precondition } from '#domain/errors';
import { agentShortfall, keyVariablesOf, offerOf } from '#domain/providers/offer';
import {
  type AdapterDefinition,
  PROVIDERS_FILE,
  parseAdapters,
  withAdapters,
} from '#domain/providers/registry';
import type { BillingMode } from '#domain/providers/terms';
import { findInstalledAgent } from '#host/agents/find-agent';
import { loginOf } from '#host/agents/login';
import { readStoreBytes } from '#stores/files/json-store';
import type { Context } from '../context';

export function readAdapters(file: string): AdapterDefinition[] {
  const bytes = readStoreBytes(file);
  if (!bytes) throw notFound(`${file} does not exist; give the path of a providers.json`);
  return parseAdapters(resolve(file), bytes);
}

export function adaptersOfProject(root: string): AdapterDefinition[] {
  const file = join(root, PROVIDERS_FILE);
  const bytes = readStoreBytes(file);
  return bytes ? parseAdapters(file, bytes) : [];
}

export const providersWith = ({ settings }: Context, adapters: readonly AdapterDefinition[]) =>
  withAdapters(settings.providers(), adapters);

export const providerNamed = (context: Context, adapters: readonly AdapterDefinition[], name: string) =>
  findProvider(providersWith(context, adapters), name);

/** Launches nothing. */
export function describeAdapters(context: Context, adapters: readonly AdapterDefinition[]) {
  return providersWith(context, adapters).map((provider) => ({
    name: provider.name,
    ...offerOf(provider),
    command: provider.command,
    installed: findInstalledAgent(provider, context.home, context.env) !== undefined,
    builds_products: agentShortfall(provider) === undefined,
  }));
}

/**
 * The provider as it is to be launched. A CLI prefers a key to its login, so under a subscription it gets no key,
 * and is refused if its own login is billed by use.
 */
export async function prepareLaunch({ home, env }: Context, given: Provider, mode: BillingMode) {
  const executable = findInstalledAgent(given, home, env);
  if (executable === undefined) throw precondition(missingAgentMessage(given, '--adapter'));
  if (mode !== 'subscription' || !isCli(given.kind)) return { provider: given, executable };
  const keys = keyVariablesOf(given);
  const provider = { ...given, env: given.env.filter((name) => !keys.includes(name)) };
  const { signedIn, billing } = await loginOf(given.kind, provider, executable, env);
  if (signedIn && billing !== 'subscription')
    throw precondition(
      `"${given.name}" is signed in with ${billing}, and you allowed a subscription; sign in with one, or choose another adapter`,
    );
  return { provider, executable };
}
