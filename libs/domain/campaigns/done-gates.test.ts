import { spawnSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import type { GateResult } from '../gates/gate';
import { commonAccess } from '../sandbox/access';
import type { CampaignDefinition } from './campaign';
import { ignoredKeys, parseDefinition } from './definition';
import { ABSENT_ARTIFACTS, doneChecksOf, failingGateName } from './done-gates';
import { folderOfProject } from './folders';
import { judgeTrial } from './gate-trial';

const GATE = { kind: 'gate', command: 'make' } as const;
const campaign: CampaignDefinition = { name: 'c', project: 'api', mission: 'Move', done_evidence: [GATE] };
const GATES = [GATE, { ...GATE, project: 'web' }, { ...GATE, all_projects: true }];

test('a gate is named by its place only where there is a choice', () => {
  const names = (definition: object) => doneChecksOf({ ...campaign, ...definition }).map(({ name }) => name);
  expect(names({})).toEqual(['done-1']);
  expect(names({ projects: ['web'], done_evidence: GATES })).toEqual([
    'done-1 in api',
    'done-2 in web',
    'done-3 over all projects',
  ]);
  expect(() => names({ done_evidence: GATES })).toThrow('"web", which is not among');
  expect(GATES.map((gate) => failingGateName(gate, campaign))).toEqual([
    'make',
    'make (in web)',
    'make (over all projects)',
  ]);
});

test("a project's folder has its name, unless that would leave the place", () => {
  expect(['my.app', 'café'].map(folderOfProject)).toEqual(['my.app', 'café']);
  for (const name of ['..', '.git', 'a/b', 'preserved@x']) expect(folderOfProject(name)).toMatch(/^[\w-]+$/);
});

test('a sandbox over several projects reaches only what each of theirs does', () => {
  expect(
    commonAccess([
      { hosts: ['a', 'b'], write: ['/x'] },
      { hosts: ['b'], ports: [1] },
    ]),
  ).toEqual({ hosts: ['b'] });
});

const resultOf = (exit_code: number, output = ''): GateResult => ({
  name: 'done-1',
  command: '',
  required: true,
  passed: exit_code === 0,
  duration_ms: 1,
  exit_code,
  output,
});
const judged = (...results: GateResult[]) => judgeTrial(results, { hasBegun: false });

test.each([
  ['true', undefined],
  ['echo "user not found"; false', undefined],
  ['cat not-written-yet.txt', undefined],
  ['no-such-program', 'a command was not found'],
  ['! no-such-program', 'a command was not found'],
  ['if true', 'the shell cannot parse it'],
  ['echo "open', 'the shell cannot parse it'],
  ['cd no-such-folder && true', 'a folder is missing'],
  ['! grep -r old no-such-folder', 'it passed, but a file or folder that it names is missing'],
])('the gate `%s` raises the doubt: %s', (command, doubt) => {
  for (const shell of ['sh', 'bash']) {
    const env = { PATH: process.env.PATH };
    const { status, stdout, stderr } = spawnSync(shell, ['-c', command], {
      encoding: 'utf8',
      env,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    expect(judged(resultOf(status ?? -1, stdout + stderr)).gates[0]?.doubt).toBe(doubt);
  }
});

test('a gate that does not finish looks wrong, as do gates that are all green before any work', () => {
  expect(judged(resultOf(-1, 'waiting\nThe check timed out.')).gates[0]?.doubt).toBe('The check timed out');
  expect(judged(resultOf(0), resultOf(-1, `${ABSENT_ARTIFACTS}: report`))).toMatchObject({
    looksWrong: false,
    summary: '2 gates: 1 green; 1 red, as is usual before the work',
  });
  expect([false, true].map((hasBegun) => judgeTrial([resultOf(0)], { hasBegun }).looksWrong)).toEqual([
    true,
    false,
  ]);
});

test('each key without effect is named, and none is refused', () => {
  const given = {
    ...campaign,
    $schema: 'campaign.json',
    always_ask: true,
    budget: { max_cycles: 2, hours: 1, stages: { review_seconds: 1 } },
    providers: { judge: 'x' },
    done_evidence: [
      { ...GATE, statement: 'It builds', deadline: 5 },
      { kind: 'review', statement: 'It reads well', project: 'api', required: false },
    ],
  };
  const warnings = ignoredKeys(parseDefinition(JSON.stringify(given)));
  expect(warnings.map((warning) => warning.split('"')[1])).toEqual([
    'always_ask',
    'budget.hours',
    'budget.stages.review_seconds',
    'providers.judge',
    'done_evidence[0].statement',
    'done_evidence[0].deadline',
    'done_evidence[1].project',
    'done_evidence[1].required',
  ]);
  const stored = { ...campaign, added_at: 'then', plan: {}, aprove_plans: true };
  expect(ignoredKeys(stored)).toEqual([expect.stringMatching(/"aprove_plans".*"approve_plans"/)]);
});
