import { UsageError } from '../command';

/** Splits a line at spaces. Quotes group words where they begin one, and nothing is expanded as in a shell. */
export function wordsOf(line: string): string[] {
  const word = /\s*(?:(--[\w-]+=)?(["'])(.*?)\2(?=\s|$)|(\S+))/gy;
  return [...line.matchAll(word)].map(([, flag = '', , quoted, bare]) => {
    if (bare !== undefined && /^["']/.test(bare))
      throw new UsageError(`the quote before ${bare.slice(1)} is not closed; close it`);
    return bare ?? flag + quoted;
  });
}
