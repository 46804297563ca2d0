import { expect, test } from '@jest/globals';
import { parseAllowances, parseHolds } from './exceptions';
import { directDependencies, lockfileAmong, parseLockfile } from './lockfiles';
import { addsSuppression } from './suppressions';

const bytes = (value: unknown) => Buffer.from(typeof value === 'string' ? value : JSON.stringify(value));

const read = (file: string, lock: unknown, manifests: Record<string, unknown>) =>
  directDependencies(
    parseLockfile(file, bytes(lock)),
    Object.fromEntries(Object.entries(manifests).map(([path, manifest]) => [path, bytes(manifest)])),
  ).map((each) => `${each.workspace} ${each.package} ${each.range} ${each.unclassified ?? each.locked}`);

test('only a lockfile of npm or pnpm is planned for', () => {
  expect(
    [['package-lock.json', 'pnpm-lock.yaml'], ['package-lock.json', 'yarn.lock'], ['package.json']].map(
      lockfileAmong,
    ),
  ).toEqual(['pnpm-lock.yaml', undefined, undefined]);
});

test("npm's lockfile gives each workspace the copy that Node would find", () => {
  const packages = {
    web: {},
    removed: {},
    'node_modules/web': { link: true },
    'node_modules/kit': { version: '1.0.0' },
    'node_modules/old': { name: 'kit', version: '0.9.0' },
    'node_modules/fork': { version: '1.0.0' },
    'web/node_modules/kit': { version: '2.0.0' },
  };
  const dependencies = { web: '*', kit: '^1.0.0', fork: 'github:a/b', unlocked: '1', '--flag': '1' };
  expect(
    read(
      'package-lock.json',
      { lockfileVersion: 3, packages },
      {
        'package.json': `\uFEFF${JSON.stringify({ dependencies, peerDependencies: { peer: '*' } })}`,
        'web/package.json': { devDependencies: { kit: '2', old: 'npm:kit@^0.9.0' } },
      },
    ),
  ).toEqual([
    '. kit ^1.0.0 1.0.0',
    '. fork github:a/b it is not declared as a range of versions',
    '. unlocked 1 the lockfile has no version of it',
    '. --flag 1 that is no name of a package',
    'web kit 2 2.0.0',
    'web kit ^0.9.0 0.9.0',
  ]);
});

test.each([
  [
    'package-lock.json',
    { lockfileVersion: 1, dependencies: { kit: { version: '1.2.0' }, old: { version: 'npm:@a/b@1.0.0' } } },
  ],
  ['pnpm-lock.yaml', 'lockfileVersion: 5.4\ndependencies:\n  kit: 1.2.0_peer@2.0.0\n  old: /@a/b/1.0.0\n'],
  [
    'pnpm-lock.yaml',
    "lockfileVersion: '6.0'\r\ndependencies:\r\n  kit: {version: 1.2.0(peer@2.0.0)}\r\n  old: {version: /@a/b@1.0.0}\r\n",
  ],
  [
    'pnpm-lock.yaml',
    "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      kit: {version: 1.2.0(@c/d@2.0.0)}\n      old: {version: '@a/b@1.0.0(peer@2.0.0)'}\n",
  ],
])('every format of %s gives the same versions', (file, lock) => {
  const manifest = { dependencies: { kit: '1', old: 'npm:@a/b@1' } };
  expect(read(file, lock, { 'package.json': manifest })).toEqual(['. kit 1 1.2.0', '. @a/b 1 1.0.0']);
});

test('a lockfile or a manifest that cannot be read is named', () => {
  expect(() => read('pnpm-lock.yaml', 'lockfileVersion: 9\n<<<<<<< HEAD\na: [', {})).toThrow(
    'pnpm-lock.yaml cannot be read',
  );
  expect(() => read('package-lock.json', { lockfileVersion: 3 }, { 'package.json': '{' })).toThrow(
    'package.json is not valid JSON',
  );
});

const HOLD = { package: 'kit', max: '4.2', reason: 'why', expires: '2030-01-31' };
const holds = (fields: object) => parseHolds(bytes({ version: 1, holds: [{ ...HOLD, ...fields }] }));

test("a hold is read as people write it, and another ecosystem's is left alone", () => {
  expect(holds({ max: 'v4.2.x', ecosystem: 'NPM' })).toEqual([HOLD]);
  expect(holds({ max: '1.0rc1', ecosystem: 'pypi' })).toEqual([]);
});

test.each([
  [{ max: '^4' }, 'holds[0].max is "^4", which is no version prefix'],
  [{ max: 4.1 }, 'holds[0].max must be of type string'],
  [{ expires: '2030-02-30' }, 'holds[0].expires is "2030-02-30", which is no date'],
  [{ expires: undefined }, 'has no "expires"'],
  [{ ecosytem: 'npm' }, 'did you mean "ecosystem"?'],
  [{ ecosystem: 'nmp' }, 'did you mean "npm"?'],
])('a hold with %j is refused', (fields, message) => {
  expect(() => holds(fields)).toThrow(message);
});

const allowing = (expires: string, reason = 'why') => ({
  version: 1,
  allowed: [{ cve: 'CVE-1', reason, expires }],
});

test('a slip in an allowance is named', () => {
  expect(() => parseAllowances(bytes(allowing('soon')))).toThrow('allowed[0].expires is "soon"');
  expect(() => parseAllowances(bytes({ alowed: [] }))).toThrow('did you mean "allowed"?');
});

test.each([
  ['.supply-chain-allow.json', allowing('2030-01-01'), allowing('2031-01-01'), true],
  ['.supply-chain-allow.json', allowing('2030-01-01'), allowing('2030-01-01', 'reworded'), false],
  ['.supply-chain-allow.json', allowing('2030-01-01'), { allowed: [] }, false],
  ['package.json', {}, { pnpm: { auditConfig: { ignoreCves: ['CVE-1'] } } }, true],
  ['package.json', {}, { version: '2.0.0' }, false],
  ['pnpm-workspace.yaml', '', 'auditConfig:\n  ignoreGhsas: [GHSA-1]', true],
  ['pnpm-workspace.yaml', '', 'audit:\n  ignore: [GHSA-1]', true],
  ['web/osv-scanner.toml', '[[broken', '[[IgnoredVulns]]\nid = "GHSA-1"', true],
])('%s, from %j to %j, adds a suppression: %s', (path, before, after, expected) => {
  expect(addsSuppression(path, bytes(before), bytes(after))).toBe(expected);
});
