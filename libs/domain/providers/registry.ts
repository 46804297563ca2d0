import { dirname, resolve } from 'node:path';
import { providerOfKind } from '../agents/config';
import type { Provider } from '../agents/provider';
import { parseDocument } from '../documents/json-document';
import { listOf, NONBLANK, type Schema } from '../documents/schema';
import { invalid } from '../errors';
import { ADAPTER_KINDS, BILLING_MODES, CAPABILITIES, type Capability, type Offer } from './terms';

export const PROVIDERS_FILE = '.foundry/providers.json';
const NOT_OF_A_BOUNDED_MODEL: Capability[] = ['tools', 'browser', 'permissions', 'resume'];

/** A program that speaks the JSONL protocol. */
export interface AdapterDefinition extends Offer {
  name: string;
  command: string[];
  environment?: string[];
}

const SCHEMA: Schema = {
  type: 'object',
  required: ['adapters'],
  properties: {
    schema_version: { type: 'integer' },
    adapters: listOf({
      type: 'object',
      required: ['name', 'kind', 'command', 'capabilities', 'billing_modes'],
      properties: {
        name: { ...NONBLANK, maxLength: 200 },
        kind: { enum: ADAPTER_KINDS },
        command: { ...listOf({ type: 'string' }), minItems: 1 },
        capabilities: listOf({ enum: CAPABILITIES }),
        billing_modes: { ...listOf({ enum: BILLING_MODES }), minItems: 1 },
        environment: listOf(NONBLANK),
      },
    }),
  },
};

/** Words of a command that begin with `./` or `../`, and a program's relative path, are taken from the file's folder. */
export function parseAdapters(file: string, bytes: Uint8Array): AdapterDefinition[] {
  const { adapters } = parseDocument<{ adapters: AdapterDefinition[] }>(file, bytes, SCHEMA);
  return adapters.map(({ name, kind, command, capabilities, billing_modes, environment }, index) => {
    const refusal = (problem: string) => invalid(`${file}: the adapter "${name}" ${problem}`);
    if (adapters.findIndex((other) => other.name === name) < index) throw refusal('comes twice; keep one');
    const excess = NOT_OF_A_BOUNDED_MODEL.filter((capability) => capabilities.includes(capability));
    if (kind === 'bounded-model' && excess.length > 0)
      throw refusal(`is a bounded-model with ${excess.join(', ')}; remove that, or make it an agent-runtime`);
    if (environment?.some((variable) => !/^[A-Za-z_]\w*$/.test(variable)))
      throw refusal('has something other than a name in its environment; list names alone, without values');
    const isPath = (word: string, place: number) =>
      place === 0 ? word.includes('/') : /^\.\.?\//.test(word);
    const argv = command.map((word, place) => (isPath(word, place) ? resolve(dirname(file), word) : word));
    return { name, kind, command: argv, capabilities, billing_modes, environment };
  });
}

/** An adapter takes the place of a provider of its name. */
export function withAdapters(
  providers: readonly Provider[],
  adapters: readonly AdapterDefinition[],
): Provider[] {
  return [
    ...providers.filter(({ name }) => !adapters.some((adapter) => adapter.name === name)),
    ...adapters.map(({ name, command, environment, ...offer }) => ({
      ...providerOfKind(name, 'jsonl', { command, env: environment }),
      offer,
    })),
  ];
}
