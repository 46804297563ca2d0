import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import type { Gate } from '#domain/gates/gate';
import { fingerprintOf, surveyCheckout } from '#host/scoped/fingerprint';
import { assertInputsExist } from '#host/scoped/inputs';
import { TestRepository } from '#test/repository';
import { scratchFolder, writeFiles } from '#test/scratch';
import { until } from '#test/wait';

const GATE: Gate = {
  name: 'test',
  command: 'cd tools && ./lint; MODE=1 tester --all > ../build/log',
  cwd: '.',
  timeout: 60,
  required: true,
  environment: ['API_MODE'],
  inputs: ['data', 'src/app.txt'],
  test_report: 'report.json',
};
const CACHE = '.foundry/state/cache/fingerprint';
const OLD = new Date('2020-01-01');

class Checkout {
  readonly folder = scratchFolder();
  readonly repository = TestRepository.create(join(this.folder, 'app'), {
    '.gitignore': 'data/\ntools/\nbuild/\n.env*\nnotes.md\n',
    '.gitattributes': '*.txt text\n',
    'src/app.txt': 'one\n',
    'lib/util.txt': 'one\n',
    'lib/empty.txt': '',
  });
  readonly root = this.repository.path;
  readonly env = { PATH: `${this.folder}/bin:${process.env.PATH}`, API_MODE: 'a', OTHER: 'a' };

  constructor() {
    writeFiles(this.folder, { 'bin/tester': '#!/bin/sh\n# 1', secrets: 'A=1' });
    this.write({ 'data/rows/a.csv': '1', 'tools/lint': '#!/bin/sh\n# 1', 'notes.md': '1', 'new.txt': '1' });
    symlinkSync('../secrets', this.at('.env'));
    symlinkSync('src', this.at('link'));
    utimesSync(this.at('lib/util.txt'), OLD, OLD);
  }

  at = (path: string) => join(this.root, path);
  write = (files: Record<string, string>) => writeFiles(this.root, files);
  git = (...args: string[]) => this.repository.git(...args);
  look = async (root = this.root) =>
    fingerprintOf(await surveyCheckout(root), { env: this.env, gates: [GATE], documents: ['notes.md'] });

  editKeepingStats(text: string): void {
    writeFileSync(this.at('lib/util.txt'), text);
    utimesSync(this.at('lib/util.txt'), OLD, OLD);
  }

  async changedBy(action: () => unknown, root = this.root): Promise<string[]> {
    const before = await this.look(root);
    await action();
    const after = await this.look(root);
    return Object.keys(after).filter((part) => after[part] !== before[part]);
  }
}

const relink = (target: string, path: string) => {
  rmSync(path, { recursive: true });
  symlinkSync(target, path);
};

const CHANGES: [string, string[], (checkout: Checkout) => unknown][] = [
  ['nothing', [], () => {}],
  ['a touch and git status', [], (c) => [utimesSync(c.at('src/app.txt'), OLD, OLD), c.git('status')]],
  ['an edit that is put back', [], (c) => [c.editKeepingStats('two\n'), c.editKeepingStats('one\n')]],
  [
    'ignored files, state and the report',
    [],
    (c) =>
      c.write({
        'build/log': '1',
        'build/.env': '1',
        '.foundry/state/a': '1',
        'report.json': '1',
        'data/__pycache__/a.pyc': '1',
      }),
  ],
  ['an ignored folder named like an .env file', [], (c) => c.write({ '.env-python/bin/a': '1' })],
  ['a variable that no check declares', [], (c) => Object.assign(c.env, { OTHER: 'b' })],
  ['an edit that keeps size and mtime', ['files'], (c) => c.editKeepingStats('two\n')],
  ['line endings that git would even out', ['files'], (c) => c.write({ 'lib/util.txt': 'one\r\n' })],
  ['a mode', ['files'], (c) => chmodSync(c.at('lib/empty.txt'), 0o600)],
  ['a removal', ['files'], (c) => rmSync(c.at('lib'), { recursive: true })],
  ['an untracked file', ['files'], (c) => c.write({ 'new.txt': '2' })],
  ['a name that is not UTF-8', ['files'], (c) => writeFileSync(Buffer.from(c.at('caf\xe9'), 'latin1'), '')],
  ["a link's target", ['files'], (c) => relink('lib', c.at('link'))],
  ['a tracked input', ['files', 'declared inputs'], (c) => c.write({ 'src/app.txt': 'two\n' })],
  ['an ignored input', ['declared inputs'], (c) => c.write({ 'data/rows/a.csv': '2' })],
  ['a new file deep in an input', ['declared inputs'], (c) => c.write({ 'data/rows/b.csv': '' })],
  ['a missing input', ['declared inputs'], (c) => rmSync(c.at('data'), { recursive: true })],
  ['an input that became a link', ['files', 'declared inputs'], (c) => relink('lib', c.at('data'))],
  ['what .env links to', ['.env files'], (c) => writeFiles(c.folder, { secrets: 'A=2' })],
  ['an ignored .env in a folder', ['.env files'], (c) => c.write({ 'lib/.env.local': 'A=1' })],
  ['an ignored document', ['documents'], (c) => c.write({ 'notes.md': '2' })],
  ['a declared variable', ['declared variables'], (c) => Object.assign(c.env, { API_MODE: 'b' })],
  [
    'a program on the path',
    ["the checks' programs"],
    (c) => writeFiles(c.folder, { 'bin/tester': '#!/bin/sh\n# 2' }),
  ],
  ['a script behind a cd', ["the checks' programs"], (c) => c.write({ 'tools/lint': '#!/bin/sh\n# 2' })],
  ['a commit', ['git HEAD'], (c) => c.git('commit', '--allow-empty', '-m', 'Nothing')],
  ['a branch', ['the git branch'], (c) => c.git('switch', '-c', 'other')],
  ['staging', ['the git index'], (c) => c.git('add', 'new.txt')],
];

describe('with a cache that vouches for every file', () => {
  const checkouts: Checkout[] = [];
  const next = () => checkouts.pop() as Checkout;
  const HIDERS = ['--assume-unchanged', '--skip-worktree'];

  beforeAll(async () => {
    for (let count = CHANGES.length + HIDERS.length + 3; count > 0; count--) checkouts.push(new Checkout());
    const made = Date.now();
    await until('the files have settled', () => Date.now() > made + 2100);
  });

  test.each(CHANGES)('%s changes %j', async (_name, parts, change) => {
    const checkout = next();
    expect(await checkout.changedBy(() => change(checkout))).toEqual(parts);
    const cached = await checkout.look();
    rmSync(checkout.at(CACHE), { recursive: true });
    expect(await checkout.look()).toEqual(cached);
  });

  test.each(HIDERS)("%s and the owner's settings hide no edit", async (flag) => {
    const checkout = next();
    checkout.git('update-index', flag, 'lib/util.txt');
    checkout.git('config', 'core.trustctime', 'false');
    checkout.git('config', 'core.checkStat', 'minimal');
    checkout.git('config', 'core.ignoreStat', 'true');
    expect(await checkout.changedBy(() => checkout.editKeepingStats('two\n'))).toEqual(['files']);
  });

  test("a second look writes nothing, and none changes the owner's git folder", async () => {
    const checkout = next();
    const contents = (folder: string) =>
      readdirSync(checkout.at(folder), { recursive: true, encoding: 'utf8' }).map((name) => [
        name,
        statSync(checkout.at(`${folder}/${name}`)).ctimeMs,
      ]);
    const owners = contents('.git');
    await checkout.look();
    const cache = contents(CACHE);
    await checkout.look();
    expect([contents('.git'), contents(CACHE)]).toEqual([owners, cache]);
  });

  test('a cache that is cut short, garbled or partly gone hides no edit', async () => {
    const checkout = next();
    const damages = [
      (path: string) => writeFileSync(path, readFileSync(path).subarray(0, 70)),
      (path: string) => path.endsWith('.index') && writeFileSync(path, readFileSync(path).fill(0, 8, 12)),
      (path: string) => path.endsWith('.index') && rmSync(path),
    ];
    for (const [index, damage] of damages.entries()) {
      const changed = await checkout.changedBy(() => {
        for (const name of readdirSync(checkout.at(CACHE))) damage(checkout.at(`${CACHE}/${name}`));
        checkout.write({ [['lib/util.txt', 'lib/empty.txt', 'new.txt'][index] ?? '']: 'edited' });
      });
      expect(changed).toEqual(['files']);
    }
  });

  test('looks at the same time agree', async () => {
    const checkout = next();
    const before = await checkout.look();
    checkout.editKeepingStats('two\n');
    const looks = await Promise.all(Array.from({ length: 6 }, () => checkout.look()));
    expect(new Set(looks.map(({ files }) => files))).toEqual(new Set([(await checkout.look()).files]));
    expect(looks[0]?.files).not.toBe(before.files);
  });
});

test('edits that keep size and mtime are seen however soon they follow a look', async () => {
  const checkout = new Checkout();
  for (let count = 100; count < 108; count++)
    expect(await checkout.changedBy(() => checkout.editKeepingStats(`${count}\n`))).toEqual(['files']);
});

test('the files of a submodule count, and those of a linked worktree', async () => {
  const checkout = new Checkout();
  const library = TestRepository.create(join(checkout.folder, 'library'), {
    'a.txt': '1',
    '.gitignore': 'out',
  });
  checkout.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.path, 'vendor');
  expect(await checkout.changedBy(() => checkout.write({ 'vendor/a.txt': '2' }))).toEqual(['files']);
  expect(await checkout.changedBy(() => checkout.write({ 'vendor/b.txt': '2' }))).toEqual(['files']);
  expect(await checkout.changedBy(() => checkout.write({ 'vendor/out': '2' }))).toEqual([]);
  const linked = join(checkout.folder, 'linked');
  checkout.git('worktree', 'add', linked);
  expect(await checkout.changedBy(() => writeFiles(linked, { 'lib/util.txt': '2' }), linked)).toEqual([
    'files',
  ]);
});

test.each(['sha1', 'sha256'])('a %s repository needs no commit', async (format) => {
  const checkout = new Checkout();
  const root = join(checkout.folder, 'unborn');
  execFileSync('git', ['init', '--quiet', `--object-format=${format}`, root]);
  for (const text of ['1', '2'])
    expect(await checkout.changedBy(() => writeFiles(root, { a: text }), root)).toEqual(['files']);
});

test('an input that is missing or behind a link is refused by name', () => {
  const { root, at } = new Checkout();
  const check = (path: string) => () => assertInputsExist(root, [{ ...GATE, inputs: ['.', 'src', path] }]);
  mkdirSync(at('empty'));
  expect(check('empty')).not.toThrow();
  expect(check('gone')).toThrow(/gone of check "test" does not exist/);
  expect(check('link/app.txt')).toThrow(/under link, which is a symlink/);
});
