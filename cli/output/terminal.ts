import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';
import { redactor } from '#domain/secrets';
import { oneLine } from '#domain/text';
import type { GlobalOptions } from '../command';

export const onTerminal = process.stdout.isTTY === true && process.env.TERM !== 'dumb';
export const colors = picocolors.createColors(onTerminal && !process.env.NO_COLOR);

/** Text from users and agents must not move the cursor, retitle the window or reorder a line. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}

export const plainLine = (text: string, maxLength = 2000) => oneLine(plain(text), maxLength);

export const print = (text = '') => void process.stdout.write(`${text}\n`);
export const printJson = (value: unknown) => print(JSON.stringify(value, null, 2));
export const printError = (message: string) =>
  void process.stderr.write(`${plainLine(redactor(process.env)(message))}\n`);

/** Prints a command's result: as JSON under `--json`, else its text, if it has one. */
export function show({ json }: GlobalOptions, result: unknown, text: string | undefined): void {
  if (json) printJson(result);
  else if (text !== undefined) print(text);
}

/** The same for text that holds words from users or agents. */
export const showPlain = (options: GlobalOptions, result: unknown, text: string) =>
  show(options, result, plain(text));

/** For work that must be ended in order, even if its window has been closed and nothing can be printed. */
export function outliveTheTerminal(): void {
  for (const stream of [process.stdout, process.stderr])
    stream.removeAllListeners('error').on('error', () => {});
}

export const mark = (success: boolean) => (success ? colors.green('✓') : colors.red('✗'));
export const indent = (text: string, spaces: number) => text.replace(/^(?=.)/gm, ' '.repeat(spaces));
