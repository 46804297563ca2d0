import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from '@jest/globals';
import { ContractServer } from '#test/contract';
import { freePort } from '#test/processes';
import { anEvent, anItem } from '#test/records';
import { scratchFolder, writeFiles } from '#test/scratch';

const server = new ContractServer();
const ID = `wi_abcd${'0'.repeat(20)}`;
const ADD = [
  'registry',
  'add',
  '--name',
  'anvil',
  '--path',
  '/srv/anvil',
  '--stack',
  'go',
  '--agent',
  'codex',
  '--repo',
  '',
  '--branch',
  'main',
];
const READS = [
  ['registry', 'list'],
  ['registry', 'show', 'kiln'],
  ['queue'],
  ['queue', 'open'],
  ['queue', 'show', 'abcd'],
  ['pacing', 'show'],
  ['history', '2026-03-02'],
];
const WRITES = [
  ADD,
  ['registry', 'edit', 'anvil', '--push', 'true', '--skip', 'later'],
  ['registry', 'remove', 'kiln'],
];

beforeEach(() => {
  server.foundry.write('registry.json', {
    version: 2,
    projects: [{ name: 'kiln', path: '/srv/kiln', stack: 'rust', agent: 'codex', repo: '', branch: 'main' }],
  });
  server.seed(anItem(ID, { state: 'failed' }), anItem('wi_waiting'));
  server.foundry.write('traces/2026-03-02/e.json', {
    events: [anEvent({ id: 'e' })],
    block_executions: [],
    total_duration_ms: 1,
  });
});

const unreachable = async () => ({ FOUNDRY_DAEMON_ADDR: `http://127.0.0.1:${await freePort()}` });

test.each(READS)('`%s %s` gives the same answer offline as online', async (...args) => {
  const online = await server.foundry.cli([...args, '--json']);
  const offline = await server.foundry.cli(['--offline', ...args, '--json'], { env: await unreachable() });
  expect([offline.code, JSON.parse(offline.stdout)]).toEqual([0, JSON.parse(online.stdout)]);
});

test("online commands neither read nor create the client's stores", async () => {
  const [absent, spoilt] = [join(scratchFolder(), 'home'), scratchFolder()];
  const files = {
    'registry.json': '{',
    'work-items.json': '{',
    'pacing-state.json': '{',
    traces: 'a file',
    events: 'a file',
  };
  writeFiles(spoilt, files);
  const FOUNDRY_TOKEN = server.foundry.read('token');
  for (const [index, args] of [...READS, ...READS, ...WRITES].entries()) {
    const { code, stderr } = await server.foundry.cli([...args, '--json'], {
      env: { FOUNDRY_TOKEN, FOUNDRY_HOME: index % 2 ? absent : spoilt },
    });
    expect([args, code, stderr]).toEqual([args, 0, '']);
  }
  expect([existsSync(absent), readdirSync(spoilt)]).toEqual([false, Object.keys(files).sort()]);
});

test('with no daemon nothing falls back to the files; the offline form is offered, and works', async () => {
  const env = await unreachable();
  for (const args of WRITES) {
    const before = server.foundry.read('registry.json');
    const { code, stderr } = await server.foundry.cli(args, { env });
    expect([code, stderr, server.foundry.read('registry.json')]).toEqual([
      1,
      expect.stringMatching(/not reachable.* foundry registry .* --offline\n$/),
      before,
    ]);
    expect((await server.foundry.cli([...args, '--offline'], { env })).code).toBe(0);
  }
  await server.foundry.cli(['registry', 'edit', 'anvil', '--skip', '', '--audit', '--offline']);
  expect((await server.client.registryList({})).projects).toMatchObject([
    { name: 'anvil', push: true, audit: true, skip: '' },
  ]);
});

test.each([
  ['queue', 'close', ID, '--reason', 'r'],
  ['queue', 'cancel', ID],
  ['queue', 'hold', ID],
  ['queue', 'release', ID],
  ['queue', 'resume', ID],
  ['pacing', 'pause'],
  ['pacing', 'resume'],
  ['pacing', 'drain'],
  ['task', 'kiln', 'x'],
  ['trace', 'e'],
])('`%s %s` refuses --offline', (...args) =>
  server.expectRefusal('OK', async () => {
    expect(await server.foundry.cli([...args, '--offline'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('has no --offline form'),
    });
  }),
);

test('offline, a missing ledger is empty and a malformed one is an error', async () => {
  server.remove('work-items.json');
  expect(await server.foundry.json(['queue', '--offline'])).toEqual({ items: [], escalated_campaigns: [] });
  server.foundry.write('work-items.json', '{');
  expect(await server.foundry.cli(['queue', '--offline'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is malformed'),
  });
});

test('`registry init` works only offline, and leaves a registry that exists', async () => {
  const before = server.foundry.read('registry.json');
  expect([
    (await server.foundry.json(['registry', 'init', '--offline'])).created,
    server.foundry.read('registry.json'),
  ]).toEqual([false, before]);
  server.remove('registry.json');
  expect([
    (await server.foundry.cli(['registry', 'init'])).code,
    server.foundry.read('registry.json'),
  ]).toEqual([1, '']);
  await server.foundry.cli(['registry', 'init', '--offline']);
  expect(server.stored('registry.json')).toEqual({ version: 2, projects: [] });
});

test('an id may be cut short while it stays unique, and --source belongs to the lists alone', async () => {
  server.seed(anItem(ID), anItem(`wi_abcd${'1'.repeat(20)}`));
  const answers = await Promise.all(
    [
      ['hold', 'abcd0'],
      ['show', 'wi_abcd'],
      ['show', 'a'],
      ['show', ID, '--source', 'operator:desk'],
    ].map((args) => server.foundry.cli(['queue', ...args])),
  );
  expect(answers.map(({ code, stdout, stderr }) => `${code} ${stdout}${stderr}`)).toEqual([
    `0 ${ID} is held: held by operator\n`,
    expect.stringMatching(/^1 .*give more of the id/),
    expect.stringMatching(/^1 .*there is no work item "a"/),
    expect.stringMatching(/^1 --source filters only/),
  ]);
});
