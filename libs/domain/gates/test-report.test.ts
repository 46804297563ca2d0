import { expect, test } from '@jest/globals';
import { PROJECT_FILE, resolveGateConfig } from './definitions';
import { testReportFault } from './test-report';

const report = (executed: unknown, passed: number, failed: number, skipped: number, run_id = 'run') =>
  JSON.stringify({ run_id, tests: { executed, passed, failed, skipped } });

test.each([report(2, 2, 0, 1), report(3, 2, 0, 1), `\uFEFF${report(1, 1, 0, 0)}\r\n`])(
  '%s passes',
  (text) => {
    expect(testReportFault('r.json', text, 'run')).toBeUndefined();
  },
);

test.each([
  [undefined, 'wrote no r.json'],
  ['{', 'is not like'],
  [report('2', 2, 0, 0), 'is not like'],
  [report(1, 2, -1, 0), 'is not like'],
  [report(2, 2, 0, 0, 'earlier'), 'from another run'],
  [report(3, 0, 0, 3), 'no test passed'],
  [report(2, 1, 1, 0), '1 failed'],
  [report(5, 2, 0, 1), 'do not add up'],
  [report(0.5, 0.5, 0, 0), 'do not add up'],
])('%s fails: %s', (text, fault) => {
  expect(testReportFault('r.json', text, 'run')).toContain(fault);
});

const gateWith = (settings: object) =>
  resolveGateConfig({
    [PROJECT_FILE]: Buffer.from(JSON.stringify({ checks: [{ name: 'test', command: 'true', ...settings }] })),
  }).gates[0];

test('inputs and test_report are spelt as git spells them, and stay absent when unset', () => {
  expect(gateWith({ inputs: ['./src/'], test_report: 'out//r.json' })).toMatchObject({
    inputs: ['src'],
    test_report: 'out/r.json',
  });
  expect(JSON.stringify(gateWith({}))).not.toMatch(/inputs|test_report/);
});

test.each([
  [{ inputs: [' ../x'] }, 'leaves the repository'],
  [{ test_report: '/tmp/r.json' }, 'leaves the repository'],
  [{ test_report: PROJECT_FILE }, 'for the report alone'],
  [{ inputs: ['a.json'], test_report: './a.json' }, 'for the report alone'],
])('%j is refused', (settings, cause) => {
  expect(() => gateWith(settings)).toThrow(cause);
});
