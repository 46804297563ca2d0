import { expect, test } from '@jest/globals';
import { daysOfSpan, measure, measuresInDollars } from './chart';

const silent = { sessions: 1, input_tokens: 0, output_tokens: 0, basis: 'unmeasured' };
const unpriced = { ...silent, input_tokens: 70 };
const partial = { ...unpriced, usd: 2, basis: 'partially_priced' };
const free = { ...unpriced, usd: 0, basis: 'provider_reported' };

test('only nothing run, or a reported zero, is drawn as zero', () => {
  expect([undefined, free, partial, unpriced].map((spend) => measure(spend, true))).toEqual([
    { amount: 0, known: 'all' },
    { amount: 0, known: 'all' },
    { amount: 2, known: 'part' },
    { amount: 0, known: 'none' },
  ]);
  expect([unpriced, silent].map((spend) => measure(spend, false).known)).toEqual(['all', 'none']);
  expect([[partial, unpriced], [unpriced], [silent]].map(measuresInDollars)).toEqual([true, false, true]);
});

test('a span of days touches one more day, and no reported day is left out', () => {
  expect(daysOfSpan(2, Date.parse('2030-03-01T23:59:00Z'), ['2030-03-02', '2030-02-28'])).toEqual([
    '2030-02-27',
    '2030-02-28',
    '2030-03-01',
    '2030-03-02',
  ]);
});
