import type { Schema } from '../../documents/schema';
import { invalid } from '../../errors';

export const list = (items: Schema, minItems: number, maxItems?: number, description?: string): Schema => ({
  type: 'array',
  items,
  minItems,
  maxItems,
  description,
});

export function refuseRepeats(what: string, keys: readonly string[]): void {
  const repeated = keys.find((key, index) => keys.indexOf(key) < index);
  if (repeated !== undefined) throw invalid(`${what} ${repeated} comes twice; keep one`);
}
