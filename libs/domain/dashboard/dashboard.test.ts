import { expect, test } from '@jest/globals';
import { formatDuration } from '../time';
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
