import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, expect, test } from '@jest/globals';
import { type Header, pack } from 'tar-stream';
import type { BackupReport } from '#operations/housekeeping/backup';
import { tryLockFile } from '#stores/files/lock';
import { TestFoundry } from '#test/foundry';
import { inCheckout, launch } from '#test/processes';
import { TestProduct } from '#test/product';
import { FIX, TestProject, verdict } from '#test/project';
import { TestRepository } from '#test/repository';
import { scratchFolder, writeFiles } from '#test/scratch';

const NESTED = 'git init -q nested && echo x > nested/file';

let source: TestFoundry;
let file: string;
let report: BackupReport;
let projects: Record<'open' | 'lands' | 'unfinished', TestProject>;
const ids = { open: '', lands: '', queued: '', unfinished: '' };
let disturbance: unknown[];

/** A backup of a busy home, after which two of its items land and the home is lost. */
beforeAll(async () => {
  source = await TestFoundry.start({
    env: {
      FOUNDRY_PRESERVED_DIR: scratchFolder(),
      FOUNDRY_WORK_ITEMS_PATH: join(scratchFolder(), 'ledger.json'),
    },
  });
  file = join(source.folder, 'backup.tar.gz');
  projects = {
    open: await TestProject.create(source, {
      execute: `${FIX}; echo my-words`,
      review: verdict({ verdict: 'blocked_on_decision', finding: 'Which?', options: ['a', 'b'] }),
    }),
    lands: await TestProject.create(source, { execute: `${FIX}; echo $TURN > turn; pause work` }),
    unfinished: await TestProject.create(source, { execute: `echo half > half.txt; ${NESTED}; pause work` }),
  };
  ids.open = (await projects.open.run()).id;
  ids.lands = await projects.lands.submit();
  ids.unfinished = await projects.unfinished.submit();
  await Promise.all([projects.lands.pausedAt('work'), projects.unfinished.pausedAt('work')]);
  ids.queued = await projects.lands.submit();
  source.write('later/store.json', { version: 1 });

  const worktree = new TestRepository((await source.item(ids.unfinished)).worktree ?? '');
  const look = () => [worktree.git('status', '--porcelain'), worktree.git('for-each-ref')];
  const before = look();
  report = await source.json(['backup', file]);
  disturbance = [before, look()];

  projects.lands.release('work');
  await source.settled(ids.queued);
  await source.cli(['down', '--now']);
  for (const path of [source.home, source.env.FOUNDRY_PRESERVED_DIR ?? ''])
    renameSync(path, join(scratchFolder(), 'lost'));
});

test('the archive is private, begins with its manifest, and holds records but no secrets or locks', () => {
  const names = execFileSync('tar', ['-tzf', file], { encoding: 'utf8' }).trim().split('\n');
  expect([names[0], statSync(file).mode & 0o777]).toEqual(['manifest.json', 0o600]);
  expect(names).toEqual(
    expect.arrayContaining([
      'home/work-items.json',
      'home/later/store.json',
      `home/preserved/${projects.open.name}/${ids.open}.bundle`,
    ]),
  );
  expect(names.filter((name) => /lock$|^home\/(token|redis|locks|worktrees|foundryd)/.test(name))).toEqual(
    [],
  );
});

test('running work is bundled without disturbing it, and what no bundle can hold is named', () => {
  expect(report.work.map(({ item_id }) => item_id).sort()).toEqual([ids.lands, ids.unfinished].sort());
  expect(report.unsaved).toEqual([expect.stringContaining(`nested in the worktree of ${ids.unfinished}`)]);
  expect(disturbance[1]).toEqual(disturbance[0]);
});

test('restored elsewhere, nothing runs twice, and open and interrupted work can be resumed', async () => {
  const target = await TestFoundry.prepare();
  const { open, lands, unfinished } = projects;
  open.repository.git('branch', '-D', ...open.repository.branches.filter((name) => name !== 'main'));
  const restored = await target.json(['restore', file]);
  expect(
    Object.fromEntries(restored.items.map(({ id, state }: Record<string, string>) => [id, state])),
  ).toEqual({
    [ids.lands]: 'landed',
    [ids.queued]: 'landed',
    [ids.unfinished]: 'failed',
  });
  expect(await target.json(['fsck'])).toMatchObject({
    ok: true,
    findings: [{ kind: 'broken_ref', item_id: ids.open }],
  });

  await target.up();
  expect((await target.cli(['logs', ids.open])).stdout).toContain('my-words');
  expect((await target.cli(['restore', file])).stderr).toContain('stop it with `foundry down`');
  open.script({ execute: 'true' });
  unfinished.script({ execute: FIX });
  const resumed = await Promise.all(
    [ids.open, ids.unfinished].map(async (id) => {
      const { item } = await target.client.resumeWorkItem({ id, operator_origin: 'test' });
      return target.settled(item?.id ?? '');
    }),
  );
  expect(resumed.map(({ state }) => state)).toEqual(['landed', 'landed']);
  expect([open.repository.show('main', 'app.txt'), unfinished.repository.show('main', 'half.txt')]).toEqual([
    'fixed',
    'half',
  ]);
  expect(lands.launches).toEqual(['execute', 'review', 'execute', 'review']);

  const bytes = readFileSync(file);
  expect((await target.cli(['backup', file])).stderr).toContain('exists already');
  expect(readFileSync(file).equals(bytes)).toBe(true);
});

test('a queued item is held if its trunk cannot say whether it has landed', async () => {
  const target = await TestFoundry.prepare();
  const { path } = projects.lands.repository;
  renameSync(path, `${path}-away`);
  const { items, notes } = await target.json(['restore', file]);
  renameSync(`${path}-away`, path);
  expect(items).toContainEqual(expect.objectContaining({ id: ids.queued, state: 'held' }));
  expect(notes).toEqual([expect.stringContaining(`the trunk of ${projects.lands.name} could not be read`)]);
});

test('a backup that cannot be written says why, and leaves no file', async () => {
  const target = await TestFoundry.prepare();
  writeFiles(target.home, { noise: randomBytes(1024 * 1024) });
  const folder = scratchFolder();
  const limited = ['-c', `trap '' XFSZ; ulimit -f 100; exec "$0" backup`, inCheckout('bin/foundry')];
  const { code, stderr } = await launch('/bin/sh', limited, { cwd: folder, env: target.env }).finished;
  expect([code, stderr, readdirSync(folder)]).toEqual([1, expect.stringMatching(/^cannot save .*EFBIG/), []]);
});

test('a product is restored with its history, record and uncommitted files, and fsck knows it', async () => {
  const [lost, target] = [await TestFoundry.prepare(), await TestFoundry.prepare()];
  const product = await TestProduct.create(lost);
  await product.json('run');
  product.write({ '.gitignore': 'node_modules\n', 'node_modules/big.js': '', 'yarn.lock': 'kept' });
  symlinkSync('yarn.lock', join(product.path, 'link'));
  const look = (path: string) => ['log', 'status'].map((verb) => new TestRepository(path).git(verb));
  new TestRepository(product.path).git('gc', '--quiet');
  const before = look(product.path);
  await lost.json(['registry', 'add', product.path, '--offline', '--check', 'true']);
  const archive = join(lost.folder, 'backup.tar.gz');
  expect(await lost.json(['backup', archive])).toMatchObject({ products: [product.slug], unsaved: [] });
  rmSync(lost.home, { recursive: true });

  await target.json(['restore', archive]);
  const path = join(target.home, 'products', product.slug);
  expect([look(path), readlinkSync(join(path, 'link')), existsSync(join(path, 'node_modules'))]).toEqual([
    before,
    'yarn.lock',
    false,
  ]);
  expect(await target.json(['run', product.slug])).toMatchObject({ status: 'awaiting_approval' });
  expect(await target.json(['fsck'])).toMatchObject({ findings: [], checked: { projects: 1 } });

  writeFiles(path, { '.foundry/state/product.json': '{"version":2}' });
  rmSync(join(path, '.git/objects/pack'), { recursive: true });
  const { stdout } = await target.cli(['fsck', '--json']);
  expect(stdout).toMatch(/unreadable_store[\s\S]*version 2[\s\S]*broken_product/);
});

const MANIFEST = {
  format: 'foundry-backup',
  version: 1,
  created_at: 't',
  home: '/h',
  preserved: '/h/p',
  work: [],
};

async function archiveOf(
  manifest: object,
  ...headers: (Partial<Header> & { name: string })[]
): Promise<Buffer> {
  const tar = pack();
  tar.entry({ name: 'manifest.json' }, JSON.stringify(manifest));
  for (const header of headers) tar.entry(header, '');
  tar.finalize();
  return gzipSync(await buffer(tar));
}

function withLetterChanged(): Buffer {
  const original = readFileSync(file);
  const changed = gzipSync(
    Buffer.from(gunzipSync(original).toString('latin1').replace('my-words', 'my-wards'), 'latin1'),
  );
  original.copy(changed, changed.length - 8, original.length - 8);
  return changed;
}

test.each<[string, () => Buffer | Promise<Buffer>, string]>([
  ['a newer format', () => archiveOf({ ...MANIFEST, version: 2 }), 'upgrade Foundry'],
  [
    'a product outside the home',
    () => archiveOf({ ...MANIFEST, products: [{ name: '..', path: '/p', links: [] }] }),
    'outside the home',
  ],
  ['another kind of archive', () => archiveOf({}), 'is not a Foundry backup'],
  ['a truncated file', () => readFileSync(file).subarray(0, -4), 'damaged or incomplete'],
  ['half a file', () => readFileSync(file).subarray(0, statSync(file).size / 2), 'damaged or incomplete'],
  ['changed content', withLetterChanged, 'damaged or incomplete'],
  ['an archive with no end', () => archiveOf(MANIFEST, { name: 'home/a' }), 'does not hold all'],
  ['an entry outside the home', () => archiveOf(MANIFEST, { name: 'home/../../out' }), 'outside the home'],
  [
    'a symbolic link',
    () => archiveOf(MANIFEST, { name: 'home/a', type: 'symlink', linkname: '..' }),
    'is a symlink',
  ],
])('restore refuses %s, and changes nothing', async (_what, content, message) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'bad'), await content());
  const { code, stderr } = await source.cli(['restore', join(folder, 'bad')], {
    env: { FOUNDRY_HOME: join(folder, 'a/home') },
  });
  expect([code, stderr.trim().split('\n')]).toEqual([1, [expect.stringContaining(message)]]);
  expect(readdirSync(folder)).toEqual(['bad']);
});

test('restore refuses to overwrite a file, and to run beside a service', async () => {
  const target = await TestFoundry.prepare();
  target.write('registry.json', 'mine');
  expect((await target.cli(['restore', file])).stderr).toContain(
    `would overwrite ${target.home}/registry.json`,
  );
  expect([readdirSync(target.home), target.read('registry.json')]).toEqual([['registry.json'], 'mine']);

  const lock = tryLockFile(join(target.home, 'locks/services/worker.lock'));
  expect((await target.cli(['restore', file])).stderr).toContain(
    '(it holds worker.lock); stop every service',
  );
  lock?.release();
  expect(existsSync(join(target.home, 'work-items.json'))).toBe(false);
});
