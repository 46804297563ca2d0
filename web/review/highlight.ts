import { type HunkData, pickRanges, type TokenizeOptions, tokenize } from 'react-diff-view';
import { refractor } from 'refractor';
import docker from 'refractor/docker';
import elixir from 'refractor/elixir';
import hcl from 'refractor/hcl';
import jsx from 'refractor/jsx';
import protobuf from 'refractor/protobuf';
import toml from 'refractor/toml';
import tsx from 'refractor/tsx';
import { extensionOf } from '#domain/dashboard/review';

/** Colouring a minified file would freeze the page. */
const LONGEST_LINE = 2000;

for (const grammar of [docker, elixir, hcl, jsx, protobuf, toml, tsx]) refractor.register(grammar);
refractor.alias({
  bash: ['zsh'],
  c: ['h'],
  cpp: ['cc', 'hpp'],
  elixir: ['ex', 'exs'],
  hcl: ['tf'],
  javascript: ['mjs', 'cjs'],
  json: ['jsonc'],
  markup: ['vue', 'svelte'],
  protobuf: ['proto'],
  rust: ['rs'],
  typescript: ['mts', 'cts'],
});

const wordsOf = (line: string) => line.match(/\w+|\W/gu) ?? [];

/** All of a line but the words that it begins and ends with like `other`. The library's own marks would split words. */
function differingPart({ content, lineNumber }: { content: string; lineNumber: number }, other: string) {
  const [ours, theirs] = [wordsOf(content), wordsOf(other)];
  const sharedLength = (a: string[], b: string[]) =>
    a
      .slice(
        0,
        [...a, ''].findIndex((word, place) => word !== b[place]),
      )
      .join('').length;
  const start = sharedLength(ours, theirs);
  const length = content.length - start - sharedLength(ours.toReversed(), theirs.toReversed());
  return length > 0 && length < content.trim().length ? [{ type: 'edit', lineNumber, start, length }] : [];
}

function markWords(hunks: HunkData[]) {
  const pairs = hunks.flatMap(({ changes }) =>
    changes.flatMap((before, place) => {
      const after = changes[place + 1];
      return before.type === 'delete' && after?.type === 'insert' ? { before, after } : [];
    }),
  );
  return pickRanges(
    pairs.flatMap(({ before, after }) => differingPart(before, after.content)),
    pairs.flatMap(({ before, after }) => differingPart(after, before.content)),
  );
}

/** Syntax colours, and the words that differ within a changed line. */
export function highlight(hunks: HunkData[], path: string) {
  if (hunks.some(({ changes }) => changes.some(({ content }) => content.length > LONGEST_LINE)))
    return undefined;
  const language = extensionOf(path);
  // The viewer takes a list of nodes, as refractor gave before its version 4.
  const nodes = { highlight: (text: string) => refractor.highlight(text, language).children };
  const colours = refractor.registered(language) && { highlight: true, refractor: nodes, language };
  return tokenize(hunks, { ...colours, enhancers: [markWords(hunks)] } as TokenizeOptions);
}
