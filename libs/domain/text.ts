import { distance } from 'fastest-levenshtein';

export function truncate(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  // Cutting between the halves of a surrogate pair would leave invalid text.
  return `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

export function oneLine(text: string, maxLength = 600): string {
  return truncate(text.replace(/[\s\p{Cc}]+/gu, ' ').trim(), maxLength);
}

export const lowerWithoutAccents = (text: string) =>
  text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();

export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;
export const shortCommit = (commit: string) => commit.slice(0, 10);
export const compareText = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);

export function listSome(names: readonly string[], most = 5): string {
  const rest = names.length > most ? ` and ${names.length - most} more` : '';
  return names.slice(0, most).join(', ') + rest;
}

/** The candidate that `word` is probably a slip for, if there is one. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const fold = (text: string) => text.toLowerCase().replace(/[\s_-]/g, '');
  const [best] = candidates
    .map((candidate) => ({ candidate, edits: distance(fold(word), fold(candidate)) }))
    .sort((a, b) => a.edits - b.edits);
  if (!best) return undefined;
  // Two edits turn many a word into a short one, unless they only swap its letters.
  const letters = (text: string) => [...fold(text)].sort().join('');
  const lenient = word.length > 3 && (best.candidate.length > 4 || letters(word) === letters(best.candidate));
  return best.edits <= (lenient ? 2 : 1) ? best.candidate : undefined;
}

export function didYouMean(word: string, candidates: readonly string[]): string {
  const match = nearest(word, candidates);
  return match === undefined ? '' : ` (did you mean "${match}"?)`;
}

/** The entry with this name. `refusal` is given the "did you mean" hint, which may be empty. */
export function findNamed<T extends { name: string }>(
  entries: readonly T[],
  name: string,
  refusal: (hint: string) => Error,
): T {
  const entry = entries.find((each) => each.name === name);
  if (entry) return entry;
  const names = entries.map((each) => each.name);
  throw refusal(didYouMean(name, names));
}

/** Quotes a word only where a shell would misread it, for commands that people copy. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
