import { NONBLANK, type Schema } from '../../documents/schema';
import { invalid } from '../../errors';

// The pieces of the schemas that specialists are given.

export const text = (description?: string): Schema => ({ ...NONBLANK, description });
export const choice = (choices: readonly string[], description?: string): Schema => ({
  type: 'string',
  enum: choices,
  description,
});

export const list = (items: Schema, minItems: number, maxItems?: number, description?: string): Schema => ({
  type: 'array',
  items,
  minItems,
  maxItems,
  description,
});

export const record = (required: Record<string, Schema>, optional: Record<string, Schema> = {}): Schema => ({
  type: 'object',
  required: Object.keys(required),
  properties: { ...required, ...optional },
});

export function refuseRepeats(what: string, keys: readonly string[]): void {
  const repeated = keys.find((key, index) => keys.indexOf(key) < index);
  if (repeated !== undefined) throw invalid(`${what} ${repeated} comes twice; keep one`);
}
