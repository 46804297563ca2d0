import { distance } from 'fastest-levenshtein';
import { type Parsed, parseFrontmatter } from '../../documents/frontmatter';
import type { Schema } from '../../documents/schema';
import { isObject } from '../../json';
import { oneLine } from '../../text';

/** Hears of what a file says that has no effect. */
export type Warn = (warning: string) => void;

interface UnknownKey {
  field: string;
  nearest: string | undefined;
}

function* unknownKeys({ items, properties }: Schema, value: unknown, path: string): Generator<UnknownKey> {
  if (items && Array.isArray(value))
    for (const [index, item] of value.entries()) yield* unknownKeys(items, item, `${path}[${index}]`);
  if (!properties || !isObject(value)) return;
  for (const [key, inner] of Object.entries(value)) {
    const field = path === '' ? key : `${path}.${key}`;
    const schema = Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (schema) yield* unknownKeys(schema, inner, field);
    else yield { field, nearest: nearestKey(key, Object.keys(properties)) };
  }
}

/** Edits count for their share of the longer word, or the shortest key would be the nearest to most. */
function nearestKey(key: string, known: readonly string[]): string | undefined {
  const apart = (other: string) => distance(key.toLowerCase(), other) / Math.max(key.length, other.length);
  return known.toSorted((a, b) => apart(a) - apart(b))[0];
}

/** Any key may have been meant as a safeguard, so none is passed over in silence. */
export function warnOfUnknownKeys({ data, at }: Parsed<unknown>, schema: Schema, warn: Warn): void {
  for (const { field, nearest } of unknownKeys(schema, data, ''))
    warn(
      `${at(field)}: the unknown key "${oneLine(field, 100)}" has no effect; the nearest valid one is "${nearest}"`,
    );
}

/** `laterKeys` are known too, but nothing about them refuses a file, since earlier releases passed them over. */
export function parseSettings<Fields>(
  file: string,
  text: string,
  schema: Schema,
  warn: Warn,
  laterKeys: readonly string[] = [],
) {
  const parsed = parseFrontmatter<Fields>(file, text, schema);
  const later = Object.fromEntries(laterKeys.map((key) => [key, {}]));
  warnOfUnknownKeys(parsed, { properties: { ...schema.properties, ...later } }, warn);
  return parsed;
}
