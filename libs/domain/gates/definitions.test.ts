import { expect, test } from '@jest/globals';
import { HONE_GATES_FILE, PROJECT_FILE, resolveGateConfig } from './definitions';
import { outputTail } from './output';

const json = (value: object) => Buffer.from(JSON.stringify(value));
const check = (name: string) => ({ name, command: 'true' });
const registered = { checks: [check('registered')], setup: ['npm ci'] };

test('the project file wins, then the hone file, then the registry entry', () => {
  const hone = { [HONE_GATES_FILE]: json({ gates: [check('hone')] }) };
  const nameFrom = (files: Record<string, Buffer>) => resolveGateConfig(files, registered).gates[0]?.name;
  expect([
    nameFrom({ ...hone, [PROJECT_FILE]: json({ checks: [check('own')] }) }),
    nameFrom({ ...hone, [PROJECT_FILE]: json({ name: 'kiln', checks: [] }) }),
    nameFrom({}),
  ]).toEqual(['own', 'hone', 'registered']);
});

test('what is left out has its default', () => {
  expect(resolveGateConfig({}, registered)).toEqual({
    source: 'registry',
    gates: [{ name: 'registered', command: 'true', cwd: '.', timeout: 600, required: true }],
    setup: ['npm ci'],
    repairs: 2,
  });
});

test.each([
  [[check('a'), check('a')], 'two checks are named "a"'],
  [[{ ...check('a'), cwd: 'web/../..' }], 'leaves the repository'],
  [[{ ...check('a'), timeout: 3601 }], 'checks[0].timeout must be <= 3600'],
  [[{ name: 'a', command: [] }], 'checks[0].command is empty'],
])('bad checks are refused (%#)', (checks, message) => {
  expect(() => resolveGateConfig({ [PROJECT_FILE]: json({ checks }) })).toThrow(message);
});

test.each([
  [500, 500, 100, 100],
  [500, 10, 190, 10],
  [0, 500, 0, 200],
])('of %i and %i lines of output, the last %i and %i are kept', (out, err, keptOut, keptErr) => {
  const lines = (name: string, count: number) =>
    Array.from({ length: count }, (_, index) => `${name}${index}`);
  const tail = outputTail(lines('o', out).join('\n'), lines('e', err).join('\n'));
  expect(tail.split('\n')).toEqual([
    ...lines('o', out).slice(out - keptOut),
    ...lines('e', err).slice(err - keptErr),
  ]);
});
