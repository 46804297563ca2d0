import { expect, test } from '@jest/globals';
import { afterGap, isNetworkFailure, NO_AWAKE_TIME } from './awake-time';
import { hasVariable, parsePsListing, psArguments } from './ps-listing';

const counted = (gaps: number[]) => gaps.reduce(afterGap, NO_AWAKE_TIME).totalMs;

test('a hundred naps of an hour count for ten seconds', () => {
  expect(counted(Array.from({ length: 100 }, () => [250, 250, 3_600_000]).flat())).toBe(50_000 + 10_000);
});

test('a process that load lets run only now and then still counts time', () => {
  expect(counted(Array(11).fill(1500))).toBe(100 + 15_000);
  expect(counted(Array(11).fill(30_000))).toBe(100 + 20_000);
});

test("a remote's refusal is no network failure", () => {
  expect(isNetworkFailure("fatal: unable to access 'https://x/': Could not resolve host: x")).toBe(true);
  expect(isNetworkFailure('ssh: connect to host x port 22: Network is unreachable')).toBe(true);
  expect(isNetworkFailure('git@x: Permission denied (publickey).')).toBe(false);
  expect(isNetworkFailure('! [remote rejected] main -> main (protected branch hook declined)')).toBe(false);
});

const MACOS = `    1     0     1 Ss   Mon Mar  3 08:01:02 2025     /sbin/launchd
  812     1   812 S+   Thu Mar 13 17:40:00 2025     /Applications/My App.app/run 1 2 HOME=/Users/a FOUNDRY_MARK_ab=1
99998   812   812 Z    Thu Mar 13 17:40:01 2025     <defunct>
99999   812 99999 R<   Thu Mar 13 17:40:02 2025     grep FOUNDRY_MARK_ab FOUNDRY_MARK_abc=1
`;

test('a listing in the format of macOS is read', () => {
  const rows = parsePsListing(MACOS);
  expect(rows.map((row) => [row.pid, row.parent, row.group, row.zombie, row.started])).toEqual([
    [1, 0, 1, false, 'Mon Mar  3 08:01:02 2025'],
    [812, 1, 812, false, 'Thu Mar 13 17:40:00 2025'],
    [99998, 812, 812, true, 'Thu Mar 13 17:40:01 2025'],
    [99999, 812, 99999, false, 'Thu Mar 13 17:40:02 2025'],
  ]);
  expect(rows.filter((row) => hasVariable(row, 'FOUNDRY_MARK_ab')).map(({ pid }) => pid)).toEqual([812]);
});

test('a start time reads the same with and without the command', () => {
  expect(parsePsListing('    1     0     1 Ss   Mon Mar  3 08:01:02 2025    \n')).toEqual([
    { ...parsePsListing(MACOS)[0], description: '' },
  ]);
});

test('each ps is asked for environments in its own way', () => {
  expect(['darwin', 'linux'].map((system) => psArguments(system, { described: true })[0])).toEqual([
    '-axwwE',
    'axwwe',
  ]);
});
