import { join, resolve } from 'node:path';
import { findProvider, isCli, missingAgentMessage, type Provider } from '#domain/agents/provider';
import { notFound, precondition } from '#domain/errors';
import { agentShortfall, offerOf, underBilling } from '#domain/providers/offer';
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

const providersWith = ({ settings }: Context, adapters: readonly AdapterDefinition[]) =>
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

/** The provider as it is to be launched. Under a subscription, a CLI must say that it is signed in with one. */
export async function prepareLaunch(
  { home, env }: Context,
  given: Provider,
  mode: BillingMode,
  chooser = '--adapter',
) {
  const executable = findInstalledAgent(given, home, env);
  if (executable === undefined) throw precondition(missingAgentMessage(given, chooser));
  const provider = underBilling(given, mode);
  if (mode !== 'subscription' || !isCli(provider.kind)) return { provider, executable };
  const { signedIn, billing } = await loginOf(provider.kind, provider, executable, env);
  if (!signedIn || billing !== 'subscription')
    throw precondition(
      `"${given.name}" ${signedIn ? 'has a login with API billing' : 'shows no login'}, and you allowed a subscription; \`foundry doctor\` shows how to sign in`,
    );
  return { provider, executable };
}
