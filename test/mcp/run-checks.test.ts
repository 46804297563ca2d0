import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import type { GateDefinition } from '#domain/gates/gate';
import { namesIn } from '#stores/files/atomic';
import { TestFoundry } from '../support/foundry';
import { TestMcp } from '../support/mcp';
import { isAlive } from '../support/processes';
import { TestRepository } from '../support/repository';
import { scratchFolder, writeFiles } from '../support/scratch';
import { until } from '../support/wait';

const PROJECT_FILE = '.foundry/project.json';
const PASS = '#!/bin/sh\nexit 0\n';
const defining = (...checks: GateDefinition[]) => ({ [PROJECT_FILE]: JSON.stringify({ checks }) });
const SHOP = {
  ...defining({ name: 'test', command: './check.sh', fix_command: 'echo fixed > answer' }),
  'check.sh': '#!/bin/sh\ngrep -q fixed answer || { echo "still broken" >&2; exit 3; }\n',
  answer: 'broken\n',
};

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.prepare();
});

async function open(files: Record<string, string>, env?: Record<string, string>) {
  const repository = TestRepository.create(join(scratchFolder(), 'shop'), files);
  const write = (changes: Record<string, string>) => writeFiles(repository.path, changes);
  return { repository, write, mcp: await TestMcp.connect(foundry, repository.path, [], env) };
}

/** A check that waits until it is let go, with a child that has left its process group. */
async function openSlow() {
  const folder = scratchFolder();
  const command = `setsid sleep 600 & echo $$ $! > ${folder}/new; mv ${folder}/new ${folder}/pids; until test -e ${folder}/go; do sleep 0.05; done`;
  const pids = async () => {
    await until('the check runs', () => existsSync(join(folder, 'pids')));
    return readFileSync(join(folder, 'pids'), 'utf8').trim().split(' ').map(Number);
  };
  const opened = await open({ ...defining({ name: 'slow', command }), answer: 'one\n' });
  return { ...opened, pids, letGo: () => writeFiles(folder, { go: '' }) };
}

const receipts = () => namesIn(join(foundry.home, 'evidence'));
const callers = () => namesIn(join(foundry.home, 'locks/attended'));

async function openLoop(mcp: TestMcp): Promise<string> {
  await mcp.log('shop', 'open_loop', 'Mend the answer');
  return (await mcp.call('get_open_loops', { project_key: 'shop' }))[0].id;
}

test('a passing receipt for uncommitted work resolves a loop, and the checkout stays as it was', async () => {
  const { repository, write, mcp } = await open(SHOP);
  const loop_id = await openLoop(mcp);
  const failed = await mcp.call('run_checks');
  expect(failed).toMatchObject({ passed: false, checks: [{ exit_code: 3, output: 'still broken' }] });
  expect(repository.read('answer')).toBe('broken\n');
  expect(await mcp.refusal('mark_open_loop_resolved', { loop_id, evidence_refs: [failed.ref] })).toMatch(
    /fail/,
  );

  write({ answer: 'fixed\n', 'new.txt': 'untracked\n' });
  const status = repository.git('status', '--porcelain');
  const messages: unknown[] = [];
  const onprogress = ({ message }: { message?: string }) => messages.push(message);
  const { result } = await mcp.attempt('run_checks', { project_key: 'shop' }, { onprogress });
  expect(repository.git('status', '--porcelain')).toBe(status);
  repository.git('add', '--all');
  const check = { name: 'test', command: './check.sh', required: true, passed: true, exit_code: 0 };
  expect(result).toEqual({
    ref: expect.stringMatching(/^receipt:rcp_[0-9a-f]{24}$/),
    passed: true,
    tree: repository.git('write-tree'),
    checks: [{ ...check, duration_ms: expect.any(Number) }],
  });
  expect(messages).toEqual(['1/1: running test', '1/1: test passed']);
  expect(await mcp.call('mark_open_loop_resolved', { loop_id, evidence_refs: [result.ref] })).toMatchObject({
    status: 'resolved',
    grade: 'verified',
  });
  expect(callers()).toEqual([]);
});

test('no way of rewriting the check gives a receipt', async () => {
  const manifest = (script: string) => ({ 'package.json': JSON.stringify({ scripts: { test: script } }) });
  const files = { ...SHOP, ...defining({ name: 'test', command: 'npm test' }), ...manifest('./check.sh') };
  const { repository, write, mcp } = await open(files);
  const before = receipts();
  const refusedFor = async (changes: Record<string, string>, label: string) => {
    write(changes);
    expect(await mcp.refusal('run_checks')).toContain(`changes what defines the checks: ${label}`);
    write(files);
  };
  await refusedFor(defining({ name: 'test', command: 'true' }), PROJECT_FILE);
  await refusedFor(manifest('true'), 'the "test" script in package.json');
  await refusedFor({ 'check.sh': PASS }, 'check.sh');
  for (const flag of ['assume-unchanged', 'skip-worktree']) {
    repository.git('update-index', `--${flag}`, 'check.sh');
    await refusedFor({ 'check.sh': PASS }, 'check.sh');
    expect(repository.git('ls-files', '-v', 'check.sh')).toMatch(/^[hS] /);
    repository.git('update-index', `--no-${flag}`, 'check.sh');
  }
  repository.git('switch', '--quiet', '--create', 'feature');
  repository.commit({ 'check.sh': PASS });
  await refusedFor({}, 'check.sh');
  expect(await mcp.refusal('run_checks', { command: 'true' })).toContain('leave out command');
  expect(await mcp.refusal('run_checks', { project_key: 'other' })).toMatch(
    /checks "shop[^"]*", not "other"/,
  );
  expect(receipts()).toEqual(before);
});

test("a worktree behind trunk gets trunk's checks, unless its own copy of one would run", async () => {
  const repository = TestRepository.create(join(scratchFolder(), 'shop'), SHOP);
  const worktree = join(scratchFolder(), 'side');
  repository.git('worktree', 'add', '--quiet', '-b', 'side', worktree);
  repository.commit(defining({ name: 'newer', command: './check.sh' }));
  const mcp = await TestMcp.connect(foundry, worktree);
  writeFiles(worktree, { answer: 'fixed\n' });
  expect(await mcp.call('run_checks')).toMatchObject({ passed: true, checks: [{ name: 'newer' }] });
  repository.commit({ 'check.sh': '#!/bin/sh\nexit 1\n' });
  expect(await mcp.refusal('run_checks')).toMatch(/behind main.*check\.sh; merge main/);
});

test('a check may write its report on every run, until the file is somebody else’s', async () => {
  const { repository, write, mcp } = await open(defining({ name: 'test', command: 'echo $$ > report.txt' }));
  const first = await mcp.call('run_checks');
  expect(first.tree).toBe(repository.git('rev-parse', 'HEAD^{tree}'));
  expect(first.warning).toContain('report.txt');
  expect(await mcp.call('run_checks')).toMatchObject({ passed: true });
  repository.git('add', 'report.txt');
  expect(await mcp.refusal('run_checks')).toContain('report.txt changed');
  repository.git('rm', '--quiet', '--force', '--cached', 'report.txt');
  write({ 'report.txt': 'notes of the owner' });
  expect(await mcp.refusal('run_checks')).toContain('report.txt changed');
});

test('a second run is refused, and an edit during the first leaves no receipt', async () => {
  const { repository, write, mcp, pids, letGo } = await openSlow();
  const other = await TestMcp.connect(foundry, repository.path);
  const before = receipts();
  const first = mcp.refusal('run_checks');
  await pids();
  expect(await other.refusal('run_checks')).toMatch(new RegExp(`already running .*pid ${mcp.pid}`));
  write({ answer: 'two\n' });
  letGo();
  expect(await first).toContain('answer changed while the check "slow" ran');
  expect(receipts()).toEqual(before);
});

test('cancelling ends the check and its descendants, and gives no receipt', async () => {
  const { mcp, pids, letGo } = await openSlow();
  const before = receipts();
  const cancel = new AbortController();
  const call = mcp.attempt('run_checks', {}, { signal: cancel.signal });
  const family = await pids();
  cancel.abort();
  await expect(call).rejects.toThrow();
  await until('the run is cleared away', () => callers().length === 0);
  expect(family.filter(isAlive)).toEqual([]);
  expect(receipts()).toEqual(before);
  letGo();
  expect(await mcp.call('run_checks')).toMatchObject({ passed: true });
});

test('a check ends with a server that is killed, and the next run removes what was left', async () => {
  const { repository, mcp, pids, letGo } = await openSlow();
  const call = mcp.attempt('run_checks');
  const family = await pids();
  process.kill(mcp.pid, 'SIGKILL');
  await expect(call).rejects.toThrow();
  await until('the check has ended', () => !family.some(isAlive));
  expect(callers()).toHaveLength(1);
  letGo();
  const next = await TestMcp.connect(foundry, repository.path);
  expect(await next.call('run_checks')).toMatchObject({ passed: true });
  expect(callers()).toEqual([]);
});

test('output is redacted and bounded, and the whole log lies beside the receipt', async () => {
  const command = 'yes | head -c 100000000; echo "key $SHOP_API_KEY" >&2; exit 1';
  const secret = 'a-secret-of-the-shop-1234';
  const loud = { name: 'loud', command, required: false, environment: ['SHOP_API_KEY'] };
  const { mcp } = await open(defining(loud, { name: 'test', command: 'true' }), { SHOP_API_KEY: secret });
  const { ref, passed, checks } = await mcp.call('run_checks');
  expect(passed).toBe(true);
  expect(checks[0].output).toMatch(/\nkey \S/);
  expect(checks[0].output).not.toContain(secret);
  expect(checks[0].output.length).toBeLessThan(40_000);
  const folder = join(foundry.home, 'evidence', ref.replace('receipt:', ''));
  expect(statSync(join(folder, 'loud.stdout.log')).size).toBe(100_000_000);
});

test('a project that cannot be checked is told what it lacks', async () => {
  const folder = scratchFolder();
  const mcp = await TestMcp.connect(foundry, folder);
  expect(await mcp.refusal('run_checks')).toContain('run `git init`');
  const repository = TestRepository.create(folder);
  expect(await mcp.refusal('run_checks')).toContain('make a first commit');
  repository.commit({ answer: '' });
  writeFiles(folder, defining({ name: 'test', command: 'true' }));
  expect(await mcp.refusal('run_checks')).toContain(
    'no required check on main; commit a .foundry/project.json',
  );
  repository.commit(defining({ name: 'test', command: 'true', required: false }));
  expect(await mcp.refusal('run_checks')).toContain(`make one in ${PROJECT_FILE} required`);
});

test('uncommitted work in a submodule is refused, and a sparse checkout is named by its whole tree', async () => {
  const { repository, write, mcp } = await open({
    ...defining({ name: 'test', command: 'true' }),
    'far/a': 'a',
  });
  repository.git('sparse-checkout', 'set', '--sparse-index', '.foundry');
  expect((await mcp.call('run_checks')).tree).toBe(repository.git('rev-parse', 'HEAD^{tree}'));
  repository.git('sparse-checkout', 'disable');
  TestRepository.create(join(repository.path, 'inner'), { file: 'one' });
  repository.git('add', 'inner');
  expect(await mcp.call('run_checks')).toMatchObject({ passed: true });
  write({ 'inner/file': 'two' });
  expect(await mcp.refusal('run_checks')).toContain('uncommitted changes in the submodule inner');
  rmSync(join(repository.path, 'inner'), { recursive: true });
  expect(await mcp.call('run_checks')).toMatchObject({ passed: true });
});

test("with --remote, the registry's checks run here and the daemon keeps the receipt", async () => {
  const daemon = await TestFoundry.prepare();
  const repository = TestRepository.create(join(scratchFolder(), 'folder'), { answer: 'broken\n' });
  const checks = [{ name: 'test', command: 'grep -q fixed answer' }];
  const entry = {
    name: 'shop',
    path: repository.path,
    stack: 'other',
    agent: 'none',
    repo: '',
    branch: 'main',
  };
  daemon.write('registry.json', { version: 2, projects: [{ ...entry, checks }] });
  await daemon.up();
  const home = scratchFolder();
  const env = { FOUNDRY_HOME: home, FOUNDRY_TOKEN: daemon.read('token').trim() };
  const mcp = await TestMcp.connect(daemon, repository.path, ['--remote'], env);
  const loop_id = await openLoop(mcp);
  writeFiles(repository.path, { answer: 'fixed\n' });
  const { ref } = await mcp.call('run_checks');
  expect(await mcp.call('mark_open_loop_resolved', { loop_id, evidence_refs: [ref] })).toMatchObject({
    grade: 'verified',
  });
  expect(namesIn(join(daemon.home, 'evidence'))).toEqual([ref.replace('receipt:', '')]);
  expect(readdirSync(home)).toEqual(['locks']);
  expect(namesIn(join(home, 'locks/attended'))).toEqual([]);
});
