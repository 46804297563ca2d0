import { appendFileSync, chmodSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { policyHashOf } from '#domain/scoped/roles/role';
import { TestFoundry } from '#test/foundry';
import { LEGACY_FILES } from '#test/legacy-workspace';
import { inCheckout } from '#test/processes';
import { TestRepository } from '#test/repository';
import { TestWorkspace } from '#test/scoped';
import { WorkClient } from '#test/scoped-client';
import { filesIn, writeFiles } from '#test/scratch';

let foundry: TestFoundry;
let count = 0;
beforeAll(async () => {
  foundry = await TestFoundry.prepare();
});

function project(files: Record<string, string> = {}) {
  const parent = join(foundry.folder, `parent${++count}`);
  const repository = TestRepository.create(join(parent, 'app'));
  writeFiles(repository.path, files);
  const run = (args: string, env = {}) => foundry.cli(args.split(' '), { cwd: repository.path, env });
  /** The one line of a refusal, having seen that nothing changed. */
  async function refusal(args: string, env = {}): Promise<string> {
    const before = filesIn(parent);
    const { code, stderr } = await run(args, env);
    expect([code === 0, stderr.trim().split('\n').length]).toEqual([false, 1]);
    const unlocked = (all: object) => Object.entries(all).filter(([path]) => !path.endsWith('guard.lock'));
    expect(unlocked(filesIn(parent))).toEqual(unlocked(before));
    return stderr;
  }
  return {
    parent,
    path: repository.path,
    repository,
    run,
    refusal,
    json: async (args: string) => JSON.parse((await run(`${args} --json`)).stdout),
  };
}

test("init adopts what Foundry's other parts left, even before the first commit, and is harmless twice", async () => {
  const own = {
    '.foundry/project.json': '{"checks":[]} // mine',
    '.foundry/trace/a': '',
    '.foundry/blocker.json': '{}',
    '.foundry/.snapshots/b': '',
  };
  const { path, run, refusal, json } = project(own);
  await run('connect opencode --apply');
  expect(await refusal('work context')).toContain('run `foundry init');
  expect((await json('init')).written).toEqual(['.foundry/roles.json', '.foundry/runtime.json']);
  expect([filesIn(path), (await json('init')).written]).toEqual([expect.objectContaining(own), []]);
  expect((await json('work context')).next_action.kind).toBe('start');
  writeFiles(path, { '.foundry/runtime.json': '{"version":2}' });
  for (const args of ['work context', 'init --update'])
    expect(await refusal(args)).toContain('upgrade Foundry');
});

test('init refuses what it does not know, a legacy workspace, a link, and the home', async () => {
  expect(await project({ '.foundry/notes.txt': '' }).refusal('init')).toContain(
    'notes.txt, which Foundry does not know',
  );
  expect(await project({ '.foundry/project.json': '{' }).refusal('init')).toContain('line 1');
  for (const args of ['init', 'init --recover', 'init --update'])
    expect(await project(LEGACY_FILES).refusal(args)).toContain('foundry migrate');
  const linked = project({ 'elsewhere/a': '' });
  symlinkSync('elsewhere', join(linked.path, '.foundry'));
  expect(await linked.refusal('init')).toContain('symlink');
  const { path, refusal } = project();
  expect(await refusal('init', { FOUNDRY_HOME: join(path, '.foundry') })).toContain('never a workspace');
});

test("init --update renews the built-in roles, and keeps the owner's edits, additions and deletions", async () => {
  const { path, json } = project();
  await json('init');
  const read = (name: string) => JSON.parse(`${filesIn(path)[`.foundry/${name}.json`]}`);
  const [old, edited, deleted, newer, ...rest] = read('roles').roles;
  const [outdated, mine] = [
    { ...old, instructions: 'As an earlier release had it.' },
    { ...edited, instructions: 'Mine.' },
  ];
  const own = { ...mine, name: 'own' };
  writeFiles(path, {
    '.foundry/roles.json': JSON.stringify({ roles: [outdated, mine, own, ...rest] }),
    '.foundry/runtime.json': JSON.stringify({
      version: 1,
      roles: { ...read('runtime').roles, [old.name]: policyHashOf(outdated), [newer.name]: undefined },
    }),
  });
  await json('init --update');
  expect(read('roles').roles).toEqual([newer, old, mine, own, ...rest]);
  expect(read('roles').roles).not.toContainEqual(deleted);
});

test('a migration previews, backs up privately, archives, and imports no approval or completion', async () => {
  const { parent, path, json, refusal } = project({
    ...LEGACY_FILES,
    '.foundry/products.json': '{"products":[]}',
  });
  for (const args of ['migrate', 'migrate --dry-run --apply', 'migrate --dry-run --recover'])
    expect(await refusal(args)).toContain('--apply');
  const before = filesIn(parent);
  const planned = await json('migrate --dry-run');
  expect([planned.archived.length, filesIn(parent)]).toEqual([3, before]);
  const { backup, archived } = await json('migrate --apply');
  expect([archived, statSync(backup).mode & 0o777]).toEqual([planned.archived, 0o700]);
  expect(filesIn(backup)).toMatchObject(LEGACY_FILES);
  expect(filesIn(path)).toMatchObject({
    '.foundry/state/legacy/products.json': '{"products":[]}',
    '.foundry/project.json': LEGACY_FILES['.foundry/project.json'],
  });
  expect(await json('work status')).toEqual({ active_run: null, last_completed_run: null, runs: [] });
  expect((await json('migrate --apply')).status).toBe('already_current');
});

test.each([
  ['.foundry/state/runs/first/state.json', '{"status":"building"}', 'an active run'],
  ['.foundry/state/runs/first/state.json', '{"status":', 'is malformed'],
  ['.foundry/state/runs/first/state.json', '{"schema_version":2}', 'future format'],
  ['.foundry/project.json', '{"schema_version":2}', 'format version 2'],
  ['.foundry/install.json', '{"version":"0.9.0"}', 'only 0.2.0'],
  ['.foundry/state/run.lock', '', 'is a lock'],
  ['.foundry/state/providers/t1/task.json', '{"status":"running"}', 'provider task that is running'],
  ['.foundry/state/providers/t1/task.json', '{"status":"unknown"}', 'provider task that is unknown'],
  ['docs/link.md', undefined, 'is a symlink'],
])('a migration refuses %s as %j', async (file, text, cause) => {
  const { path, refusal } = project({ ...LEGACY_FILES, ...(text !== undefined && { [file]: text }) });
  if (text === undefined) symlinkSync('plan.md', join(path, file));
  expect(await refusal('migrate --apply')).toMatch(new RegExp(`${file} .*${cause}`));
});

test("recovery refuses changed owner's files and a backup that it cannot trust", async () => {
  const { parent, path, run, refusal } = project(LEGACY_FILES);
  const NODE_OPTIONS = `--require "${inCheckout('test/support/crash-at-step.cjs')}"`;
  await run('migrate --apply', {
    NODE_OPTIONS,
    CRASH_IN: join(path, '.foundry/roles.json'),
    CRASH_AT_STEP: '1',
  });
  const backup = join(parent, `${readdirSync(parent).find((name) => name !== 'app')}`);
  for (const args of ['migrate --apply', 'init --recover'])
    expect(await refusal(args)).toContain('migrate --apply --recover');
  for (const [folder, cause] of [
    [path, 'docs/plan.md has changed'],
    [backup, "backup's copy of docs/plan.md"],
  ] as const) {
    appendFileSync(join(folder, 'docs/plan.md'), 'more');
    expect(await refusal('migrate --apply --recover')).toContain(cause);
    writeFiles(folder, { 'docs/plan.md': LEGACY_FILES['docs/plan.md'] });
  }
  chmodSync(backup, 0o755);
  expect(await refusal('migrate --apply --recover')).toContain('not trusted');
  chmodSync(backup, 0o700);
  expect((await run('migrate --apply --recover')).code).toBe(0);
});

test("setup saves exactly the reviewed proposal after the owner's checks, runs nothing, and waits for active work", async () => {
  const own = '{\n  // Ours\n  "checks": [\n    { "name": "lint", "command": "true" } // keep\n  ]\n}\n';
  const { path, repository, json, refusal } = project({ 'spec.md': '# Spec' });
  await json('init');
  const empty = await json('setup --dry-run');
  expect(await refusal(`setup --apply --revision ${empty.revision}`)).toContain('no test or build script');
  const scripts = (test: string) => ({
    'package.json': JSON.stringify({ scripts: { test, lint: 'touch ran', build: 'touch ran' } }),
  });
  writeFiles(path, { '.foundry/project.json': own, ...scripts('touch ran') });
  const stale = await json('setup --dry-run');
  writeFiles(path, scripts('touch ran again'));
  expect(await refusal(`setup --apply --revision ${stale.revision}`)).toContain('stale');

  const client = await WorkClient.connect(new TestWorkspace(foundry, repository));
  const { revision, checks } = await client.mcp.call('foundry_setup');
  expect(checks.map(({ name }: { name: string }) => name).sort()).toEqual(['build', 'test']);
  await json('work start change --spec spec.md');
  expect(await client.refusal('apply_setup', { revision })).toContain('is under way');
  await json('work abandon');
  await client.change('apply_setup', { revision });
  expect((await json('setup --dry-run')).existing).toMatchObject([
    { command: 'true' },
    { inputs: ['package.json'] },
    {},
  ]);
  expect([filesIn(path)['.foundry/project.json'], filesIn(path).ran]).toEqual([
    expect.stringMatching(/\/\/ Ours.*\/\/ keep/s),
    undefined,
  ]);
  rmSync(join(path, 'package.json'));
  await json('work start change --spec spec.md');
  expect(await refusal('work verify')).toContain('the input package.json');
});
