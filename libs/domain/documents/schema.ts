import { Ajv, type ErrorObject } from 'ajv';
import { invalid } from '../errors';
import { isObject } from '../json';
import { didYouMean, nearest } from '../text';

/** The part of JSON Schema that Foundry's documents use. */
export interface Schema {
  type?: string | string[];
  description?: string;
  /** For readers of the schema. `conform` fills nothing in. */
  default?: string | number | boolean;
  enum?: readonly string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  required?: string[];
  items?: Schema;
  minimum?: number;
  maximum?: number;
  minItems?: number;
  maxItems?: number;
  maxLength?: number;
  pattern?: string;
}

export const NONBLANK: Schema = { type: 'string', pattern: '\\S' };
export const text = (description?: string): Schema => ({ ...NONBLANK, description });
export const between = (minimum: number, maximum: number): Schema => ({ type: 'integer', minimum, maximum });
export const oneOf = (choices: readonly string[], description?: string): Schema => ({
  type: 'string',
  enum: choices,
  description,
});
export const listOf = (items: Schema): Schema => ({ type: 'array', items });

type Fields = Record<string, Schema>;

export const record = (required: Fields, optional: Fields = {}): Schema => ({
  type: 'object',
  required: Object.keys(required),
  properties: { ...required, ...optional },
});

/** For what programs write, where a key that resembles one of ours is no typing mistake. */
export const openRecord = (required: Fields, optional?: Fields): Schema => ({
  ...record(required, optional),
  additionalProperties: {},
});

let ajv: Ajv | undefined;

/** What a refusal begins with. A format that knows its lines gives it for each field. */
type Source = string | ((field: string) => string);

const refusal = (source: Source, field: string, problem: string) =>
  invalid(`${typeof source === 'string' ? source : source(field)}: ${problem}`);

/** Returns `value` with enum spellings evened out, or refuses it by field. */
export function conform<T>(source: Source, schema: Schema, value: unknown): T {
  const tidied = tidy(source, schema, value, '');
  ajv ??= new Ajv({ allowUnionTypes: true, verbose: true, validateSchema: false, meta: false });
  // Ajv compiles each schema object once, and keeps the result.
  const validate = ajv.compile(schema);
  const [error] = validate(tidied) ? [] : (validate.errors ?? []);
  if (error) throw refusal(source, fieldOf(error), explain(error));
  return tidied as T;
}

function tidy(source: Source, schema: Schema, value: unknown, path: string): unknown {
  if (schema.enum && typeof value === 'string') return value.trim().toLowerCase();
  const { items, properties = {}, additionalProperties } = schema;
  if (items && Array.isArray(value)) {
    return value.map((item, index) => tidy(source, items, item, `${path}[${index}]`));
  }
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([key, inner]): [string, unknown][] => {
    const field = path === '' ? key : `${path}.${key}`;
    const innerSchema = Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
    if (innerSchema) return inner === null ? [] : [[key, tidy(source, innerSchema, inner, field)]];
    // A key that resembles none of ours belongs to another tool or a later release, and is kept.
    const meant = nearest(key, Object.keys(properties));
    if (meant !== undefined) throw refusal(source, field, `unknown key "${field}"; did you mean "${meant}"?`);
    return [[key, inner]];
  });
  return Object.fromEntries(entries);
}

const fieldOf = ({ instancePath }: ErrorObject) =>
  instancePath
    .replace(/\/(\d+)(?=\/|$)/g, '[$1]')
    .replaceAll('/', '.')
    .replace(/^\./, '');

const isQuotedValue = (value: unknown) => typeof value === 'string' && /^(-?[\d.]+|true|false)$/.test(value);

function explain(error: ErrorObject): string {
  const field = fieldOf(error) || 'the top level';
  switch (error.keyword) {
    case 'required':
      return `${field} has no "${error.params.missingProperty}"; add it`;
    case 'enum': {
      const choices = error.schema as string[];
      const given = JSON.stringify(error.data) + didYouMean(String(error.data), choices);
      return `${field} is ${given}; use one of ${choices.join(', ')}`;
    }
    case 'pattern':
    case 'minItems':
      return `${field} is empty; fill it in`;
    case 'maxItems':
      return `${field} has ${(error.data as unknown[]).length} entries; keep it to ${error.schema}`;
    case 'type':
      return `${field} must be of type ${[error.schema].flat().join(' or ')}${isQuotedValue(error.data) ? '; remove its quotes' : ''}`;
    default:
      return `${field} ${error.message}`;
  }
}
