import { invalid } from '../errors';
import type { LogOffsets } from './event';

export function formatCursor(offsets: LogOffsets): string {
  return Object.entries(offsets)
    .map(([month, offset]) => `${month}:${offset}`)
    .join(',');
}

export function parseCursor(cursor: string): LogOffsets {
  if (!/^\d{4}-\d\d:\d{1,15}(,\d{4}-\d\d:\d{1,15})*$/.test(cursor)) {
    throw invalid('the cursor is not one that Watch gave out; pass one unchanged, or none');
  }
  return Object.fromEntries(cursor.split(',').map((part) => [part.slice(0, 7), Number(part.slice(8))]));
}
