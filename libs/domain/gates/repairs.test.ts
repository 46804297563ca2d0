import { expect, test } from '@jest/globals';
import type { GateResult } from './gate';
import { repairWasFutile, sameFailure } from './repairs';

const failing = (output: string): GateResult[] => [
  { name: 'test', command: 'x', passed: false, required: true, output, exit_code: 1, duration_ms: 1 },
];

test.each([
  ['✕ parses (12 ms)\nTime: 1.2 s', '✕ parses\nTime: 0.98 s, estimated 2 s', true],
  ['1 failed in 0.31s at /tmp/pytest-3/a', '1 failed in 1m 2s at /tmp/pytest-4/a', true],
  ['2026-01-02T03:04:05.678Z a\nb\nduration_ms: 3.1', 'b\n2026-01-02T03:09:00.001Z a\nduration_ms: 48', true],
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
    expect(repairWasFutile({ before: failing('same'), after: failing(output), changedTree, trials })).toBe(
      futile,
    );
  },
);
