import type { GlobalOptions } from '../command';
import { plain, print, printJson } from '../output/terminal';

export const word = (describe: string) => ({ type: 'string', demandOption: true, describe }) as const;

export function show({ json }: GlobalOptions, result: unknown, text: string): void {
  if (json) printJson(result);
  else print(plain(text));
}
