import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { TestWorkspace } from '#test/scoped';

const LEDGER = 'docs/project/marketcraft.json';
const COMMON = {
  title: 'A record',
  source: { kind: 'owner', ref: 'a call', observed_at: '2026-01-05T09:00:00Z' },
  basis: 'observed',
  status: 'accepted',
};
const CRITERION = {
  kind: 'criterion',
  stage: 'build',
  required: true,
  expected: 'It starts',
  method: 'command',
};
const PASS = {
  kind: 'evidence',
  claim: 'pass',
  references: ['C1'],
  artifact: 'out.log',
  observed: 'It started',
  method: 'command',
  inputs: ['app.txt'],
};

let workspace: TestWorkspace;
beforeAll(async () => {
  workspace = await TestWorkspace.create(await TestFoundry.prepare(), { files: { 'out.log': 'started\n' } });
});

const append = (id: string, fields: object, word = 'record') =>
  workspace.foundry.cli(['work', 'workflow', word, '--file', '-'], {
    cwd: workspace.path,
    input: JSON.stringify({ id, ...COMMON, ...fields }),
  });
const record = async (id: string, fields: object, word?: string) =>
  expect((await append(id, fields, word)).stderr).toBe('');

async function gate(...flags: string[]): Promise<string> {
  const { code, stdout } = await workspace.attempt('workflow', 'gate', '--json', ...flags);
  const { status } = JSON.parse(stdout);
  expect(code).toBe(status === 'pass' ? 0 : 1);
  return status;
}

test('the gate passes only on fresh, observed evidence, and a failure stands until it is superseded', async () => {
  expect(await gate()).toBe('unverified');
  await record('C1', CRITERION);
  const weak = [
    { basis: 'inferred' },
    { status: 'proposed' },
    { method: 'manual' },
    { expires_at: '2001-01-01T00:00:00Z' },
  ];
  await Promise.all(weak.map((changes, index) => record(`W${index}`, { ...PASS, ...changes })));
  expect(await gate()).toBe('unverified');
  await record('E1', PASS);
  await record('C2', { ...CRITERION, stage: 'release' });
  expect([await gate(), await gate('--stage', 'build')]).toEqual(['unverified', 'pass']);

  await record('F1', { ...PASS, claim: 'fail' });
  workspace.write({ 'app.txt': 'fixed\n' });
  await record('E2', PASS);
  await record('E3', { ...PASS, supersedes: 'F1', status: 'proposed' });
  expect(await gate('--stage', 'build')).toBe('fail');
  await record('E4', { ...PASS, supersedes: 'F1' });
  expect(await gate('--stage', 'build')).toBe('pass');
  workspace.write({ 'out.log': 'rewritten\n' });
  expect(await gate('--stage', 'build')).toBe('unverified');

  const { records } = await workspace.work('workflow', 'context');
  const states = Object.fromEntries(
    records.map(({ id, state }: { id: string; state: string }) => [id, state]),
  );
  expect([records.length, states]).toEqual([
    11,
    expect.objectContaining({ C1: 'active', E1: 'stale', F1: 'superseded' }),
  ]);
});

test('a record that does not fit is refused, and changes nothing', async () => {
  const before = workspace.read(LEDGER);
  for (const [id, fields, cause] of [
    ['C1', CRITERION, 'is taken'],
    ['X', { ...PASS, observed: undefined }, 'has no "observed"'],
    ['X', { ...PASS, references: ['C9'] }, 'no earlier record C9'],
    ['X', { ...PASS, inputs: ['../x'] }, 'outside the project'],
    ['X', { ...PASS, artifact: 'none.log' }, 'none.log is no file'],
    ['X', { kind: 'decision', rationale: 'Why not', supersedes: 'E1' }, 'only its own kind'],
  ] as const)
    expect((await append(id, fields)).stderr).toContain(cause);
  expect(workspace.read(LEDGER)).toBe(before);
  workspace.write({ [LEDGER]: before.replace('"schema_version": 1', '"schema_version": 2') });
  expect((await append('X', CRITERION)).stderr).toContain('upgrade Foundry');
  workspace.write({ [LEDGER]: before });
});

test('feedback is appended, and the guide follows the brief and writes nothing', async () => {
  await record('FB', { criteria: ['C1'], next_task: 'Start faster', operating_scope: 'local' }, 'feedback');
  await record('B', {
    kind: 'brief',
    goal: 'Book',
    buyer: 'Diners',
    intent: 'plan',
    complexity: 'product',
    surface: 'web',
  });
  const before = workspace.read(LEDGER);
  const stages = async (...flags: string[]) =>
    (await workspace.work('workflow', 'guide', ...flags)).steps.map(({ stage }: { stage: string }) => stage);
  expect(await stages()).toEqual(['research', 'plan', 'design']);
  expect(await stages('--intent', 'implement', '--complexity', 'Small')).toEqual(['plan', 'build', 'verify']);
  expect(workspace.read(LEDGER)).toBe(before);
});
