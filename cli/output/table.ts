import stringWidth from 'string-width';
import { colors, indent, plainLine } from './terminal';

/** Aligned columns, to the left but for those numbered in `toRight`. Every cell is made safe to print. */
export function table(
  rows: readonly (readonly string[])[],
  head: readonly string[] = [],
  toRight: readonly number[] = [],
): string {
  const cells = [...(head.length > 0 ? [head] : []), ...rows].map((row) =>
    row.map((cell) => plainLine(cell)).map((text) => ({ text, width: stringWidth(text) })),
  );
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, { width }] of row.entries()) widths[column] = Math.max(width, widths[column] ?? 0);
  const lines = cells.map((row) =>
    row
      .map(({ text, width }, column) => {
        const padding = ' '.repeat((widths[column] ?? 0) - width);
        return toRight.includes(column) ? padding + text : text + padding;
      })
      .join('  ')
      .trimEnd(),
  );
  return lines.map((line, index) => (index === 0 && head.length > 0 ? colors.dim(line) : line)).join('\n');
}

/** A table whose headings are the keys of its rows, or nothing if there are none. */
export const recordTable = (rows: readonly Record<string, string>[], toRight?: readonly number[]) =>
  table(rows.map(Object.values), Object.keys(rows[0] ?? {}), toRight);

/** An indented body under a bold title, or nothing if the body is empty. */
export const section = (title: string, body: string) => body && `${colors.bold(title)}\n${indent(body, 2)}`;

/** A record as labelled lines, without those that are unset. */
export function fields(record: Record<string, string | undefined | false>): string {
  return table(Object.entries(record).flatMap(([label, value]) => (value ? [[`${label}:`, value]] : [])));
}
