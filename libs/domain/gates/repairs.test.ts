import { expect, test } from '@jest/globals';
import type { GateResult } from './gate';
import { judgeFailures, sameFailure, trialOf } from './repairs';

const failing = (output: string): GateResult[] => [
  { name: 'test', command: 'x', passed: false, required: true, output, exit_code: 1, duration_ms: 1 },
];

test.each([
  ['✕ parses (12 ms)\nTime: 1.2 s', '✕ parses\nTime: 0.98 s, estimated 2 s', true],
  ['1 failed in 0.31s at /tmp/pytest-3/a', '1 failed in 1m 2s at /tmp/pytest-4/a', true],
  ['2026-01-02T03:04:05.678Z a\nb\nduration_ms: 3.1', 'b\n2026-01-02T03:09:00.001Z a\nduration_ms: 48', true],
  ['at /srv/work/a1/src/x.ts:3', 'at /srv/work/a1-trunk/src/x.ts:3', true],
  ['at /srv/work/src/x.ts:3', 'at /srv/work/src/y.ts:3', false],
  ['✕ a\n✓ b\n1 failed, 1 passed, 2 total', '✓ c\n✕ a\n✓ b\n1 failed, 2 passed, 3 total', true],
  ['✕ a\n✓ b', '✓ a\n✕ b', false],
  ['3 failed', '2 failed', false],
  ['expected 4, got 5', 'expected 4, got 6', false],
])('%j and %j are the same failure: %s', (before, after, same) => {
  expect(sameFailure(failing(before), failing(after))).toBe(same);
});

test.each([
  ['same', true, false, true],
  ['same', false, true, true],
  ['same', true, true, false],
  ['same', true, undefined, false],
  ['other', true, false, false],
])(
  'a repair with %s output, tree changed %s and trunk passing %s is futile: %s',
  (output, changedTree, passed, futile) => {
    const trials = [{ name: 'test', passed }];
    const judged = judgeFailures({ before: failing('same'), after: failing(output), changedTree, trials });
    expect(judged.futile === true).toBe(futile);
  },
);

test.each([
  [undefined, 'as trunk', false, { trunk_is_red: true }],
  [undefined, 'as trunk', true, { trunk_is_red: true, futile: true }],
  [undefined, 'changed', true, {}],
  ['changed', 'changed', false, { trunk_is_red: true, futile: true }],
  ['as trunk', 'changed', true, {}],
])('on a red trunk, %s and then %s, held %s: %j', (before, after, isHeld, expected) => {
  const trials = failing('as trunk').map(trialOf);
  const failures = { before: before ? failing(before) : undefined, after: failing(after), changedTree: true };
  expect(judgeFailures({ ...failures, trials, isHeld })).toEqual(expected);
});
