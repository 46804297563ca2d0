import type { Place } from '../../documents/frontmatter';
import { between, NONBLANK, type Schema } from '../../documents/schema';
import { invalid } from '../../errors';
import { checkId, checkOwnName, NAMES, requireBody, settings } from './fields';
import { parseSettings, type Warn } from './unknown-keys';

export interface EntityType {
  name: string;
  body: string;
  at: Place;
}

/** The entity types that one end of an edge may have. */
export type Endpoints = 'any' | string[];

export interface EdgeType extends EntityType {
  sources: Endpoints;
  targets: Endpoints;
}

export interface Extractor extends EntityType {
  command: string;
  writes: string[];
  timeoutMs: number;
}

export interface Embeddings {
  enabled: boolean;
  baseURL: string;
  model: string;
  dimensions: number;

  batchSize: number;
  timeoutMs: number;
}

export interface GraphSettings {
  enabled: boolean;
  validation: 'strict' | 'lax';
  embeddings: Embeddings;
}

/** The name is fixed, or a repository could have any of its reader's variables sent to an address of its choice. */
export const EMBEDDINGS_KEY = 'FOUNDRY_EMBEDDINGS_API_KEY';

const DEFAULT_EMBEDDINGS: Embeddings = {
  enabled: true,
  baseURL: 'http://localhost:11434/v1',
  model: 'nomic-embed-text',
  dimensions: 768,

  batchSize: 64,
  timeoutMs: 30_000,
};
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000 };
const LONGEST_MS = 3_600_000;

const ENDPOINTS: Schema = { ...NAMES, type: ['array', 'string'], minItems: 1 };
const ENTITY = settings({ type: NONBLANK }, 'type');
const EDGE = settings(
  { type: NONBLANK, sources: ENDPOINTS, targets: ENDPOINTS },
  'type',
  'sources',
  'targets',
);
const EXTRACTOR = settings(
  {
    command: NONBLANK,
    memory: settings({ write: { ...NAMES, minItems: 1 } }, 'write'),
    timeout: { type: ['number', 'string'] },
  },
  'command',
  'memory',
);
const SETTINGS = settings(
  {
    enabled: { type: 'boolean' },
    validation: { enum: ['strict', 'lax'] },
    embeddings: settings({
      enabled: { type: 'boolean' },
      baseURL: NONBLANK,
      model: NONBLANK,
      dimensions: between(1, 16_384),
      apiKey: { type: 'string' },

      batchSize: between(1, 2048),
      timeoutMs: between(1, LONGEST_MS),
    }),
  },
  'enabled',
);

/** A type's name is part of a table's name, and a file's. */
export function checkTypeName(place: string, name: string): void {
  if (!/^[a-z][a-z0-9_]{0,62}$/.test(name))
    throw invalid(
      `${place}: "${name.slice(0, 100)}" cannot name a type; use lower-case letters, digits and _`,
    );
}

function readType<Fields>(file: string, name: string, text: string, schema: Schema, warn: Warn) {
  const { data, at, body, bodyLine } = parseSettings<Fields & { type: string }>(file, text, schema, warn);
  checkTypeName(at('type'), name);
  checkOwnName(at('type'), 'type', data.type, name);
  return {
    data,
    type: {
      name,
      at,
      body: requireBody(`${file}, line ${bodyLine}`, body, 'tell agents what this type means'),
    },
  };
}

export const parseEntityType = (file: string, name: string, text: string, warn: Warn): EntityType =>
  readType(file, name, text, ENTITY, warn).type;

export function parseEdgeType(file: string, name: string, text: string, warn: Warn): EdgeType {
  const { data, type } = readType<Record<'sources' | 'targets', string | string[]>>(
    file,
    name,
    text,
    EDGE,
    warn,
  );
  const endpoints = (given: string | string[]): Endpoints =>
    typeof given === 'string' && given.trim().toLowerCase() === 'any' ? 'any' : [given].flat();
  return { ...type, sources: endpoints(data.sources), targets: endpoints(data.targets) };
}

export function parseExtractor(file: string, name: string, text: string, warn: Warn): Extractor {
  type Fields = { command: string; memory: { write: string[] }; timeout?: number | string };
  const { data, at, body, bodyLine } = parseSettings<Fields>(file, text, EXTRACTOR, warn);
  checkId(file, 'name', name);
  const [, amount, unit = 'ms'] =
    /^(\d+(?:\.\d+)?)\s*(ms|s|m)?$/.exec(
      String(data.timeout ?? '60s')
        .trim()
        .toLowerCase(),
    ) ?? [];
  const timeoutMs = Math.round(Number(amount) * (UNIT_MS[unit] ?? 1));
  if (!(timeoutMs >= 1 && timeoutMs <= LONGEST_MS))
    throw invalid(
      `${at('timeout')}: timeout is "${data.timeout}"; write it like 750ms, 20s or 3m, up to an hour`,
    );
  const described = requireBody(`${file}, line ${bodyLine}`, body, 'tell agents what this extractor reports');
  return { name, at, body: described, command: data.command, writes: data.memory.write, timeoutMs };
}

export function parseGraphSettings(file: string, text: string, warn: Warn = () => {}): GraphSettings {
  type Fields = Pick<GraphSettings, 'enabled'> & {
    validation?: GraphSettings['validation'];
    embeddings?: Partial<Embeddings> & { apiKey?: string };
  };
  const { data, at } = parseSettings<Fields>(file, text, SETTINGS, warn);
  const { apiKey, ...given } = data.embeddings ?? {};
  const embeddings = { ...DEFAULT_EMBEDDINGS, ...given };
  if (apiKey)
    throw invalid(
      `${at('embeddings.apiKey')}: a key does not belong in a committed file; remove it, and set ${EMBEDDINGS_KEY}`,
    );
  const url = URL.parse(embeddings.baseURL);
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username !== '' || url.password !== '')
    throw invalid(
      `${at('embeddings.baseURL')}: baseURL is no HTTP address without a login; write it like ${DEFAULT_EMBEDDINGS.baseURL}`,
    );
  return { enabled: data.enabled, validation: data.validation ?? 'strict', embeddings };
}
