import { expect, test } from '@jest/globals';
import { formatDuration } from '../time';
import { hunkTextsIn, reviewNote, treeRows } from './review';
import { steadyOrder } from './steady-order';
import { withoutFlags } from './wording';

test.each([
  ['abc', 'xac', true, -1, 'abcx'],
  ['abc', 'cba', true, -1, 'abc'],
  ['abc', 'xac', false, -1, 'xac'],
  ['abc', 'ac', false, 1, 'abc'],
])(
  'a list that showed %s and has %s (held: %s, words in entry %d) shows %s',
  (shown, has, isHeld, at, next) => {
    const entries = (keys: string) => [...keys].map((key) => ({ key }));
    expect(steadyOrder(entries(shown), entries(has), { isHeld, mustStay: (place) => place === at })).toEqual(
      entries(next),
    );
  },
);

test.each([
  [
    'wi_1 has no preserved work; resume it with a --note, or close it',
    'wi_1 has no preserved work; resume it with a note, or close it',
  ],
  [
    '$2 is spent; allow more in all with --max-usd or --max-tokens',
    '$2 is spent; allow more in all with a dollar limit or a token limit',
  ],
  ['there is no work item "--x"; `foundry queue` lists them', 'there is no work item "--x"'],
  ['no worker is alive; run `foundry up --detach`', 'no worker is alive; run `foundry up --detach`'],
])('in the dashboard, %j reads %j', (message, shown) => expect(withoutFlags(message)).toBe(shown));

test('a long span is in days', () => expect(formatDuration(6629 * 3_600_000)).toBe('276d 5h'));

test('a tree has a row for each folder that branches, and none for what a closed one holds', () => {
  const paths = ['a/b/c/one', 'a/b/c/two', 'a/b/d/three', 'docs/guide/four', 'five'];
  const drawn = (...closed: string[]) =>
    treeRows(paths, new Set(closed)).map(({ name, depth }) => ' '.repeat(depth) + name);
  expect(drawn()).toEqual([
    'a/b/',
    ' c/',
    '  one',
    '  two',
    ' d/',
    '  three',
    'docs/guide/',
    ' four',
    'five',
  ]);
  expect(drawn('a/b/')).toEqual(['a/b/', 'docs/guide/', ' four', 'five']);
});

test('comments make one note, in the order of the files and without the empty ones', () => {
  const on = (path: string, line: number, text: string) => ({
    path,
    line,
    text,
    code: ' x ',
    isRemoved: false,
  });
  expect(
    reviewNote('', [on('b', 1, 'last'), on('a', 10, 'second'), on('a', 3, ' '), on('a', 9, 'first')]),
  ).toBe('a:9\n> x\nfirst\n\na:10\n> x\nsecond\n\nb:1\n> x\nlast');
});

test.each([
  ['\r', '‹U+000D›'],
  ['\u2028', '‹U+2028›'],
  ['\u202e', '‹U+202E›'],
  ['\r\n+', '\r\n+'],
])('%j in a line hides nothing of a patch', (character, shown) => {
  const hunk = (between: string) => `@@ -0,0 +1,2 @@\n+// a${between}diff --git b\n+run();\n`;
  expect(hunkTextsIn(`diff --git a/a b/a\n--- a/a\n+++ b/a\n${hunk(character)}`)).toEqual([hunk(shown)]);
});
