import { invalid } from './errors';
import { textAt, tryParseJson } from './json';
import { compareText } from './text';

export interface PageRequest {
  /** 0 takes everything. */
  page_size: number;
  page_token: string;
}

interface Ordering<T, Key> {
  /** Goes into each token, so that one from another list is refused. */
  list: string;
  keyOf(entry: T, index: number): Key;
  compare(a: Key, b: Key): number;
}

/** The key of the last entry that was given out, if this is not the first page. */
export function keyIn<Key>({ page_token }: PageRequest, list: string): Key | undefined {
  if (page_token === '') return undefined;
  const key = tryParseJson(Buffer.from(page_token, 'base64url').toString());
  if (textAt(key, 'list') === list) return key as Key;
  throw invalid('the page token is not one that this call gave out; pass one unchanged, or none');
}

/** A token names the last entry given out, so entries that come or go between pages shift nothing. */
export function pageOf<T, Key extends object>(
  sorted: readonly T[],
  request: PageRequest,
  { list, keyOf, compare }: Ordering<NoInfer<T>, Key>,
) {
  const after = keyIn<Key>(request, list);
  const first =
    after === undefined ? 0 : sorted.findIndex((entry, index) => compare(keyOf(entry, index), after) > 0);
  const start = first === -1 ? sorted.length : first;
  const end = request.page_size > 0 ? start + request.page_size : sorted.length;
  const last = end < sorted.length ? sorted[end - 1] : undefined;
  return {
    entries: sorted.slice(start, end),
    next_page_token:
      last === undefined
        ? ''
        : Buffer.from(JSON.stringify({ ...keyOf(last, end - 1), list })).toString('base64url'),
  };
}

export const BY_NAME: Ordering<{ name: string }, { name: string }> = {
  list: 'names',
  keyOf: ({ name }) => ({ name }),
  compare: (a, b) => compareText(a.name, b.name),
};

/** For a list that grows only at its end. */
export const BY_POSITION: Ordering<unknown, { index: number }> = {
  list: 'positions',
  keyOf: (_entry, index) => ({ index }),
  compare: (a, b) => a.index - b.index,
};
