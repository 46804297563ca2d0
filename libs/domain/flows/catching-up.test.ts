import { spawnSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { argvOf, type GateResult } from '../gates/gate';
import { cyclesToRepeat, mergeRows } from './catching-up';
import { readConfig } from './config/config';
import { validatorGates } from './validation';

const artefacts = [
  { file: 'a.md', type: 'note', cycle: 'draft' },
  { file: 'b.md', type: 'note', cycle: 'draft' },
  { file: 'b.md', type: 'note', cycle: 'polish' },
  { file: 'ALL.md', type: 'summary', cycle: 'sum-up' },
];

test.each<[string[], string[], string[]]>([
  [[], [], []],
  [['ALL.md', 'a.md'], [], ['draft', 'sum-up']],
  [['b.md'], [], ['polish']],
  [[], ['a.md is too long'], ['draft']],
  [[], ['law:title:width (note)'], ['polish']],
  [[], ['1 test failed'], ['sum-up']],
])('with %j altered and the failures %j, only %j run again', (altered, outputs, cycles) => {
  const results = outputs.map(
    (output) => ({ name: output, output, required: true, passed: false }) as GateResult,
  );
  expect(cyclesToRepeat({ artefacts, altered, results })).toEqual(cycles);
});

test("the graph's rows are merged by name, with each side's additions, changes and removals", () => {
  const rows = (text: string) =>
    text
      .split(' ')
      .map(([name, value]) => `${JSON.stringify({ name, value })}\n`)
      .join('');
  expect(mergeRows(rows('a0 b0 c0 d0 e0'), rows('a1 b0 d0 e1 g1'), rows('a0 b2 c0 e2 f2'))).toBe(
    rows('a1 b2 e1 f2 g1'),
  );
});

test.each([
  ['test {files} = "it\'s.md"', 0],
  ["echo ' '", 0],
  ['echo complaint', 1],
  ['exit 3', 1],
])('as a check, the validator %j exits with %d, unless a person has overruled it', (command, status) => {
  const { config } = readConfig({
    'foundry/artefacts/note/definition.md': Buffer.from('---\nfile-patterns: ["*.md"]\n---\n'),
    'foundry/laws/a.md': Buffer.from(`## law\nText.\nvalidators:\n  - id: it\n    command: ${command}\n`),
  });
  const gates = (overruled: string[]) =>
    validatorGates(config, ['note'], ["it's.md", 'other.txt'], overruled);
  const statuses = gates([]).map((gate) => {
    const [program = '', ...args] = argvOf(gate.command);
    return spawnSync(program, args).status;
  });
  expect([statuses, gates(['law:law:it'])]).toEqual([[status], []]);
});
