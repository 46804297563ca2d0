import Table from 'cli-table3';
import { colors, plainLine } from './terminal';

const BORDER_PARTS = [
  'top',
  'top-mid',
  'top-left',
  'top-right',
  'bottom',
  'bottom-mid',
  'bottom-left',
  'bottom-right',
  'left',
  'left-mid',
  'mid',
  'mid-mid',
  'right',
  'right-mid',
  'middle',
];
const NO_BORDERS = Object.fromEntries(BORDER_PARTS.map((part) => [part, '']));

/** Aligned columns. Every cell is made safe to print. */
export function table(rows: readonly (readonly string[])[], head: readonly string[] = []): string {
  const layout = new Table({
    chars: NO_BORDERS,
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 2 },
  });
  if (head.length > 0) layout.push(head.map((title) => colors.dim(title)));
  for (const row of rows) layout.push(row.map((cell) => plainLine(cell)));
  return layout.toString().replace(/ +$/gm, '');
}

/** A record as labelled lines, without those that are unset. */
export function fields(record: Record<string, string | undefined | false>): string {
  return table(Object.entries(record).flatMap(([label, value]) => (value ? [[`${label}:`, value]] : [])));
}
