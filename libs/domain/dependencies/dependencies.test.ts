import { describe, expect, test } from '@jest/globals';
import { affectedByNpm, affectedByOsv } from '../maintenance/affected';
import type { Advisory } from '../maintenance/scanners';
import { type DependencyUpdate, majorUpdates, routineUpdate, securityFix } from './assignment';
import type { DependencyHold } from './exceptions';
import type { Dependency } from './lockfiles';
import { NIGHT_MS, whyMajorWaits } from './majors';
import { findOverreach } from './overreach';
import { planUpdates, type UpdatePolicy } from './plan';
import { isMajorStep, readListing } from './versions';

const NOW = Date.parse('2030-06-15T23:00:00Z');
const VERSIONS = ['1.0.0', '1.0.1', '1.1.0', '1.2.0', '2.0.0', '2.1.0', '3.0.0'];
const dependency = (range: string, locked: string, name = 'kit'): Dependency => ({
  workspace: '.',
  name,
  package: name,
  range,
  locked,
});
const hold = (max: string, expires = '2030-06-15'): DependencyHold => ({
  package: 'kit',
  max,
  reason: 'why',
  expires,
});
const advisory = (range: string, name = 'kit'): Advisory => ({
  id: `GHSA-${name}`,
  aliases: [],
  package: name,
  affects: [{ package: name, range }],
});

function plan(
  policy: UpdatePolicy,
  {
    dependencies = [dependency('~1.0.0', '1.0.0')],
    holds = [] as DependencyHold[],
    advisories = [] as Advisory[],
    latest = '3.0.0',
  } = {},
) {
  const listings = Object.fromEntries(dependencies.map(({ name }) => [name, { versions: VERSIONS, latest }]));
  return planUpdates({ dependencies, listings, holds, advisories }, policy, NOW);
}
const first = (...args: Parameters<typeof plan>) => plan(...args).dependencies[0];

test.each([
  ['1.2.3', '1.9.0', false],
  ['1.2.3', '2.0.0', true],
  ['0.2.3', '0.2.9', false],
  ['0.2.3', '0.3.0', true],
  ['0.0.3', '0.0.4', true],
  ['2.0.0-rc.1', '2.0.0', false],
  ['2.0.0', '1.0.0', false],
])('from %s to %s is a major: %s', (from, to, expected) => {
  expect(isMajorStep(from, to)).toBe(expected);
});

test('a listing leaves out pre-releases and deprecated versions, and a failure is no empty listing', () => {
  const read = (output: unknown, succeeded = true) =>
    readListing({ succeeded, stdout: JSON.stringify(output, null, 2), ending: 'npm exited' });
  const versions = [{ version: '1.10.0' }, { version: '1.9.0' }, { version: '2.0.0-rc.1' }];
  expect(read([...versions, { version: '1.11.0', deprecated: 'Broken' }])).toEqual({
    versions: ['1.9.0', '1.10.0'],
  });
  expect(read({ version: '1.0.0', 'dist-tags.latest': '1.0.0' })).toEqual({
    versions: ['1.0.0'],
    latest: '1.0.0',
  });
  expect(read({ error: { summary: 'Not Found' } }, false)).toEqual({ error: 'Not Found' });
  for (const listing of [read([]), read('Killed'), read(versions, false)])
    expect(listing).toEqual({ error: 'no version was listed: npm exited' });
});

describe('a plan', () => {
  test.each([
    ['patch', '1.0.1', undefined],
    ['minor', '1.2.0', undefined],
    ['major', '1.2.0', '3.0.0'],
  ] as const)('under %s updates to %s, and upgrades to %s', (policy, update_to, major_to) => {
    const newest = { newest_in_range: '1.0.1', newest_non_major: '1.2.0', newest_major: '3.0.0' };
    expect(first(policy)).toMatchObject({ ...newest, update_to, major_to });
  });

  test('takes no major just because the range has it, and nothing above `latest`', () => {
    expect(first('patch', { dependencies: [dependency('*', '1.0.0')] })?.update_to).toBe('1.2.0');
    expect(first('major', { latest: '2.0.0' })?.major_to).toBe('2.0.0');
    const ahead = { latest: '1.2.0', dependencies: [dependency('^2.0.0', '2.0.0')] };
    expect(first('major', ahead)).toMatchObject({ update_to: '2.1.0', major_to: undefined });
  });

  test('keeps to a hold through its last day, and never downgrades for one', () => {
    expect(first('major', { holds: [hold('1.1')] })).toMatchObject({
      update_to: '1.1.0',
      major_to: undefined,
    });
    expect(first('major', { holds: [{ ...hold('2'), package: 'Kit' }] })?.major_to).toBe('2.1.0');
    const ended = plan('minor', { holds: [hold('1.1', '2030-06-14'), { ...hold('1'), package: 'kot' }] });
    expect([ended.dependencies[0]?.update_to, ...ended.warnings]).toEqual([
      '1.2.0',
      'the hold on kit ended on 2030-06-14',
      'the hold on "kot" names no direct dependency (did you mean "kit"?)',
    ]);
    const beyond = plan('major', { holds: [hold('1')], dependencies: [dependency('^2.0.0', '2.0.0')] });
    expect([routineUpdate(beyond), majorUpdates(beyond)]).toEqual([undefined, []]);
  });

  test('never calls up to date what it could not read', () => {
    const dependencies = [dependency('1', '1.0.0'), dependency('1', '1.0.0', 'constructor')];
    const facts = { dependencies, listings: { kit: { error: 'down' } }, holds: [], advisories: [] };
    expect(planUpdates(facts, 'minor', NOW).dependencies).toMatchObject([
      { status: 'not_classified', unclassified: 'down', lookup_failed: true },
      { status: 'not_classified' },
    ]);
  });

  test('fixes an advisory with the least move, which passes the policy, and a hold only if it must', () => {
    const fix = (range: string, max: string) =>
      first('patch', { advisories: [advisory(range)], holds: [hold(max)] })?.fix;
    expect(fix('<1.1.0', '1')).toEqual({ to: '1.1.0', advisories: ['GHSA-kit'], is_major: false });
    expect(fix('<2.0.0', '1')).toMatchObject({ to: '2.0.0', is_major: true });
    expect([fix('*', '1'), fix('>=1.1.0 <2.0.0', '1')]).toEqual([undefined, undefined]);
  });

  test('gives each major a task, security fixes first, and leaves the other findings to one task', () => {
    const dependencies = ['kit', 'zip', 'apt', 'low'].map((name) => dependency('^1.0.0', '1.0.0', name));
    dependencies.push({ ...dependency('^2.0.0', '2.0.0'), workspace: 'web' });
    const findings = [advisory('<2.0.0', 'zip'), advisory('<1.1.0', 'low'), advisory('*', 'deep')];
    const planned = plan('major', { dependencies, advisories: findings });
    expect(
      majorUpdates(planned).map(({ prompt, dependency_update }) => [
        prompt.split('\n')[0],
        dependency_update.grants.length,
      ]),
    ).toEqual([
      ['Upgrade zip to 2.0.0', 1],
      ['Upgrade apt to 3.0.0', 1],
      ['Upgrade kit to 3.0.0', 2],
      ['Upgrade low to 3.0.0', 1],
    ]);
    expect(securityFix(planned, { project: 'app', findings })).toMatchObject({
      prompt: expect.stringContaining('reports: GHSA-low in low, GHSA-deep in deep.'),
      dependency_update: { grants: [{ name: 'low', to: '1.1.0', security: true }] },
    });
    expect(securityFix(planned, { project: 'app', findings: findings.slice(0, 1) })).toBeUndefined();
  });
});

test("the scanners' vulnerable versions become ranges", () => {
  const packages = { deep: { effects: ['kit'], range: '*' }, kit: { effects: ['deep'], range: '<=1.1.0' } };
  expect(affectedByNpm(packages, { name: 'deep', range: '<4.0.0' })).toEqual([
    { package: 'deep', range: '<4.0.0' },
    { package: 'kit', range: '<=1.1.0' },
  ]);
  const events = [
    { introduced: '0' },
    { fixed: '1.1.0' },
    { introduced: '2.0.0' },
    { last_affected: '2.0.0' },
  ];
  const affects = affectedByOsv({
    affected: ['npm', 'PyPI'].map((ecosystem) => ({
      package: { name: 'kit', ecosystem },
      ranges: [{ type: 'SEMVER', events }],
    })),
  });
  expect(affects).toEqual([{ package: 'kit', range: '>=0 <1.1.0 || >=2.0.0 <=2.0.0' }]);
  expect(first('patch', { advisories: [{ ...advisory(''), affects }] })?.fix?.to).toBe('1.1.0');
});

describe('a result', () => {
  const before = [dependency('~1.0.0', '1.0.1')];
  const routine = (policy: UpdatePolicy): DependencyUpdate => ({ kind: 'routine', policy, grants: [] });
  const granted = (policy: UpdatePolicy, to: string, security?: true): DependencyUpdate => ({
    kind: 'major',
    policy,
    grants: [{ workspace: '.', name: 'kit', to, security }],
  });
  const faults = (update: DependencyUpdate, range: string, locked: string, max?: string) =>
    findOverreach(update, {
      before,
      after: [dependency(range, locked)],
      holds: max ? [hold(max)] : [],
    }).join();

  test.each<Parameters<typeof faults>>([
    [routine('patch'), '~1.0.0', '1.0.2'],
    [routine('minor'), '^1.2.0', '1.2.0'],
    [routine('minor'), '~1.0.0', '1.0.1', '0.9'],
    [granted('major', '2.0.0'), '^2.1.0', '2.1.0'],
    [granted('patch', '2.0.0', true), '^2.0.0', '2.0.0', '1'],
  ])('under %j may have %s at %s', (...args) => {
    expect(faults(...args)).toBe('');
  });

  test.each<[string, ...Parameters<typeof faults>]>([
    ['policy "patch"', routine('patch'), '^1.1.0', '1.1.0'],
    ['policy "patch"', routine('patch'), '~1.0.0', '1.1.0'],
    ['policy "patch"', granted('patch', '1.1.0', true), '^1.2.0', '1.2.0'],
    ['a major', routine('major'), '^2.0.0', '2.0.0'],
    ['a major', granted('major', '2.0.0'), '^3.0.0', '3.0.0'],
    ['lets in a new major', routine('minor'), '>=1.0.0', '1.2.0'],
    ['the lockfile has 1.0.1', routine('minor'), '^2.0.0', '1.0.1'],
    ['downgrade', routine('minor'), '~1.0.0', '1.0.0', '1.0.0'],
    ['pre-release', routine('minor'), '^1.1.0-rc.1', '1.1.0-rc.1'],
    ['held at 1.1', routine('minor'), '^1.2.0', '1.2.0', '1.1'],
    ['held at 1', granted('major', '2.0.0'), '^2.0.0', '2.0.0', '1'],
    ['held at 1', granted('major', '2.0.0', true), '^2.1.0', '2.1.0', '1'],
  ])('is refused for "%s" under %j with %s at %s', (expected, ...args) => {
    expect(faults(...args)).toContain(expected);
  });

  test('may add or remove a dependency only for a fix or a major, and may never hide one', () => {
    const replaced = { before, after: [dependency('1', '1.0.0', 'other')], holds: [] };
    expect(findOverreach(routine('minor'), replaced)).toHaveLength(2);
    expect(findOverreach(granted('minor', '2.0.0'), replaced)).toEqual([]);
    const after = [{ ...dependency('github:a/b', '1.0.1'), unclassified: 'no range' }];
    expect(findOverreach(granted('minor', '2.0.0'), { before, after, holds: [] })).toEqual([
      'kit can no longer be classified: no range',
    ]);
  });
});

test('a major waits for one that is unfinished, however old, and for the limits of its night', () => {
  const major = (project: string, upgrades: string, fields = {}) => ({
    id: 'wi_1',
    project,
    upgrades,
    state: 'landed' as const,
    submitted_at: new Date(NOW - 1000).toISOString(),
    ...fields,
  });
  const waits = (...items: ReturnType<typeof major>[]) =>
    whyMajorWaits({ project: 'app', upgrades: 'kit' }, items, NOW);
  const lastNight = { submitted_at: new Date(NOW - NIGHT_MS).toISOString() };
  for (const state of ['queued', 'running', 'preserved', 'needs_decision', 'failed'])
    expect(waits(major('app', 'kit', { ...lastNight, state }))).toBe(`wi_1 is ${state}`);
  const others = ['a', 'b', 'c', 'd', 'e'].map((project) => major(project, 'kit', { state: 'running' }));
  expect(waits(major('app', 'x'), major('app', 'y'))).toContain('2 majors');
  expect(waits(...others, major('app', 'x'))).toContain('6 majors');
  expect(
    waits(...others, major('app', 'kit', lastNight), major('app', 'y', { resumes: 'wi_0' })),
  ).toBeUndefined();
});
