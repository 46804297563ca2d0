// Memory splits and folds text itself, so that the index, a query and a snippet agree on what a word is.

const SNIPPET_TOKENS = 12;
const LEAD_TOKENS = 3;
const EXCERPT_TOKENS = 24;
const EXCERPT_LEAD_TOKENS = 8;

/** These scripts put no space between words, so each character is a token and a word is a run of them. */
const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
const TOKEN = new RegExp(
  String.raw`(?=[\p{L}\p{N}])(?:${UNSPACED}[\p{M}\uff9e\uff9f]*|(?:(?!${UNSPACED})[\p{L}\p{N}]\p{M}*)+)`,
  'gu',
);
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
const FILE_ENDING =
  /(?<=.)\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|c|h|[ch]pp|cs|exs?|php|sh|sql|md|txt|jsonc?|ya?ml|toml|html|s?css|vue|proto)$/i;

/** Letters whose stroke or ligature Unicode does not take apart. */
const PLAIN_LETTERS: Record<string, string> = {
  ł: 'l',
  ø: 'o',
  đ: 'd',
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ı: 'i',
  ς: 'σ',
};

const isAscii = (text: string) => /^[ -~\n\t]*$/.test(text);

function fold(token: string): string {
  if (isAscii(token)) return token.toLowerCase();
  const bare = token.normalize('NFKD').replace(/[\u0300-\u036f]|[^\p{L}\p{N}\p{M}]/gu, '');
  return bare
    .normalize()
    .toLowerCase()
    .replace(/[łøđßæœıς]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

export const tokensOf = (text: string) => (text.normalize().match(TOKEN) ?? []).map(fold).filter(Boolean);

/** Text for an index that splits at ASCII punctuation and spaces, and nowhere else. */
export const indexable = (text: string) => (isAscii(text) ? text : tokensOf(text).join(' '));

/** A path is remembered under many spellings, and only its last name is common to them. */
function shrinkPath(word: string): string {
  const bare = word.replace(/^["'`(]+/, '').replace(/(?::\d+){0,2}["'`),.;?]{0,3}$/, '');
  const name = bare.split(/[/\\]/).findLast((part) => part !== '') ?? '';
  // With no folder before it, `user.save` is more likely a method than a file.
  return name.replace(name === bare ? FILE_ENDING : /(?<=.)\.[a-z][a-z0-9]{0,5}$/i, '');
}

/** The words of a query. Whatever an FTS query would take for syntax is dropped, or is a word. */
export function queryWords(query: string): string[] {
  return [
    ...new Set(
      query
        .normalize()
        .split(/\s+/)
        .flatMap((word) => shrinkPath(word).match(WORD) ?? []),
    ),
  ];
}

/** The tokens of a text and the runs of them that match, up to `reach` tokens after the first match. */
function scan(text: string, words: readonly string[], reach = Number.POSITIVE_INFINITY) {
  const byEnding = new Map<string | undefined, string[][]>();
  for (const phrase of words.map(tokensOf))
    byEnding.set(phrase.at(-1), [...(byEnding.get(phrase.at(-1)) ?? []), phrase]);
  const tokens: { folded: string; start: number; end: number }[] = [];
  const marks: [first: number, last: number][] = [];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const folded = fold(token);
    const last = tokens.push({ folded, start: index, end: index + token.length }) - 1;
    const phrase = byEnding
      .get(folded)
      ?.find((each) => each.every((part, place) => tokens[last + 1 - each.length + place]?.folded === part));
    if (phrase && last - phrase.length >= (marks.at(-1)?.[1] ?? -1))
      marks.push([last + 1 - phrase.length, last]);
    if (marks[0] && last > marks[0][1] + reach) break;
  }
  return { tokens, marks };
}

export const holdsAny = (text: string, words: readonly string[]) =>
  scan(text.normalize(), words, 0).marks.length > 0;

/** The whole text in pieces, of which every second one is a match. No tag is put in, since the text may hold any. */
export function splitAtMatches(given: string, words: readonly string[]): string[] {
  const text = given.normalize();
  const { tokens, marks } = scan(text, words);
  const cuts = [0, ...marks.flatMap(([first, last]) => [tokens[first]?.start, tokens[last]?.end])];
  return cuts.map((cut, place) => text.slice(cut, cuts[place + 1]));
}

/** The text around the first match, with all its punctuation. Without a match there is none. */
export function excerptOf(given: string, words: readonly string[]): string | undefined {
  const text = given.normalize();
  const { tokens, marks } = scan(text, words, EXCERPT_TOKENS);
  if (!marks[0]) return undefined;
  const before = tokens[marks[0][0] - EXCERPT_LEAD_TOKENS];
  const after = tokens[marks[0][1] + EXCERPT_TOKENS];
  return `${before ? '…' : ''}${text.slice(before?.end, after?.start).trim()}${after ? '…' : ''}`;
}

/** Twelve tokens from around the first match, with the matches marked. */
export function snippetOf(given: string, words: readonly string[]): string {
  const text = given.normalize();
  const { tokens, marks } = scan(text, words, SNIPPET_TOKENS);
  const from = Math.max(0, Math.min((marks[0]?.[0] ?? 0) - LEAD_TOKENS, tokens.length - SNIPPET_TOKENS));
  const to = Math.min(tokens.length, from + SNIPPET_TOKENS) - 1;
  const shown = tokens.slice(from, to + 1).map(({ start, end }, offset) => {
    const place = from + offset;
    const mark = marks.find(([first, last]) => first <= place && place <= last);
    const gap = offset === 0 ? '' : text.slice(tokens[place - 1]?.end, start);
    return `${gap}${mark?.[0] === place ? '[match]' : ''}${text.slice(start, end)}${mark && (mark[1] === place || place === to) ? '[/match]' : ''}`;
  });
  return `${from > 0 ? '…' : ''}${shown.join('')}${to < tokens.length - 1 ? '…' : ''}`;
}
