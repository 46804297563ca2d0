import { expect, test } from '@jest/globals';
import { DEFAULT_LIMITS, limitsDespite } from './limits';

test.each([
  ['{"daily_usd": "9"}', 2, 2],
  ['{"daily_usd": 9, oops', 2, 2],
  ['{"daily_usd": 1, oops', 2, 1],
  ['{"daily_usd": 9, oops', undefined, 9],
  ['', undefined, undefined],
])('while the file reads %j, a last good cap of %s becomes %s', (text, daily_usd, expected) => {
  const lastGood = { ...DEFAULT_LIMITS, max_running: 7, daily_usd };
  expect(limitsDespite(text, lastGood)).toEqual({ ...lastGood, daily_usd: expected });
});
