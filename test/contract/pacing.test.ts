import { describe, expect, test } from '@jest/globals';
import { ContractServer } from '#test/contract';
import { anItem } from '#test/records';

const server = new ContractServer();
const operator_origin = 'host desk';
const at = (second: number) => `2026-03-02T10:00:0${second}Z`;
const pacing = async () => (await server.client.getPacing({})).pacing;
const pause = async (...lanes: string[]) =>
  (await server.client.pausePacing({ lanes, operator_origin })).pacing?.paused_lanes;
const resume = async (...lanes: string[]) =>
  (await server.client.resumePacing({ lanes, operator_origin })).pacing?.paused_lanes;
const ALL = ['interactive', 'campaign', 'maintenance'];

describe('GetPacing', () => {
  test('lists running items oldest first, then waiting ones by priority with their reasons, then held ones', async () => {
    const project = (name: string, repo: string) => ({ name, path: `/srv/${name}`, branch: 'main', repo });
    server.foundry.write('registry.json', {
      version: 2,
      projects: [project('kiln', 'acme/kiln'), project('fork', 'acme/kiln'), project('anvil', '')],
    });
    server.foundry.write('pacing.json', { max_running: 9 });
    server.foundry.write('pacing-state.json', { version: 1, paused: ['maintenance'] });
    server.seed(
      anItem('held', { state: 'held', reason: 'held by operator', submitted_at: at(0) }),
      anItem('paused', { project: 'p', lane: 'maintenance', submitted_at: at(0) }),
      anItem('busy', { project: 'fork', submitted_at: at(3) }),
      anItem('later', { project: 'l', submitted_at: at(2), not_before: '2099-01-01T00:00:00Z' }),
      anItem('after', { project: 'a', submitted_at: at(2), depends_on: ['held'] }),
      anItem('ready', { project: 'r', lane: 'campaign', submitted_at: at(1) }),
      anItem('newer', { project: 'anvil', state: 'running', started_at: at(5) }),
      anItem('older', { state: 'running', started_at: at(4) }),
      anItem('done', { state: 'failed' }),
    );
    const status = await pacing();
    expect(status).toMatchObject({
      max_running: 9,
      running: 2,
      paused_lanes: ['maintenance'],
      running_items: [
        { id: 'older', repository: 'acme/kiln', since: at(4) },
        { id: 'newer', repository: '/srv/anvil' },
      ],
    });
    expect(status?.waiting_items.map(({ id, reason }) => `${id}: ${reason}`)).toEqual([
      'after: waits on held',
      'later: not before 2099-01-01T00:00:00Z',
      'busy: repository busy: older',
      'paused: lane paused',
      'ready: ready',
      'held: held by operator',
    ]);
    expect(status?.waiting_items[0]).toMatchObject({ repository: 'a', since: at(2) });
  });

  test('takes unreadable limits for the defaults, and unreadable pauses for all lanes', async () => {
    server.foundry.write('pacing.json', '{"max_running": "many", "daily_usd": 5}');
    server.foundry.write('pacing-state.json', '{"paused": 7}');
    expect(await pacing()).toMatchObject({
      max_running: 2,
      daily_usd: 5,
      paused_lanes: ALL,
      problems: [expect.stringContaining('max_running'), expect.stringContaining('paused')],
    });
  });
});

test('Pause and Resume change the named lanes, in their fixed order, through a restart', async () => {
  server.foundry.write('pacing-state.json', { version: 1, paused: [], theirs: 1 });
  server.seed(anItem('a', { state: 'running' }));
  const ledger = server.foundry.read('work-items.json');
  expect([
    await pause('maintenance', 'interactive'),
    await resume('interactive'),
    await pause('all'),
    await resume(),
    await pause(),
    await resume('campaign'),
  ]).toEqual([['interactive', 'maintenance'], ['maintenance'], ALL, [], ALL, ['interactive', 'maintenance']]);
  await server.restart();
  expect((await pacing())?.paused_lanes).toEqual(['interactive', 'maintenance']);
  expect(server.stored('pacing-state.json')).toEqual({
    version: 1,
    paused: ['interactive', 'maintenance'],
    theirs: 1,
  });
  expect(server.foundry.read('work-items.json')).toBe(ledger);
});

describe.each([
  ['pausePacing', 'pacing_paused'],
  ['resumePacing', 'pacing_resumed'],
] as const)('%s', (rpc, event_type) => {
  const call =
    (request = {}) =>
    () =>
      server.client[rpc]({ operator_origin, ...request });

  test('emits for `system`, on Watch and in the log, even when nothing changes', async () => {
    await call()();
    for await (const event of server.client.watch({}, { onHeader: call() })) {
      expect(event).toMatchObject({ event_type, project: 'system' });
      break;
    }
    expect(server.foundry.events({ event_type })).toHaveLength(2);
  });

  test.each([{ lanes: ['campaign', 'fast'] }, { operator_origin: ' ' }])('refuses %j', (request) =>
    server.expectRefusal('INVALID_ARGUMENT', call(request)),
  );

  test.each(['makeUnsavable', 'makeUnreadable'] as const)(
    'after %s is INTERNAL and emits nothing',
    (fault) => {
      server.foundry.write('pacing-state.json', { version: 1, paused: ['campaign'] });
      server[fault]('pacing-state.json');
      return server.expectRefusal('INTERNAL', call());
    },
  );

  test('never overwrites a malformed file', () => {
    server.foundry.write('pacing-state.json', '{"paused": [');
    return server.expectRefusal('FAILED_PRECONDITION', call());
  });
});

describe('SetPacing', () => {
  const set = (...changes: { name: string; lane?: string; value?: number }[]) =>
    server.foundry.extensions.setPacing({ changes, operator_origin });

  test("sets and removes limits, and keeps the owner's comments and keys", async () => {
    server.foundry.write(
      'pacing.json',
      '{\n  // the laptop\n  "max_running": 3,\n  "daily_usd": 5,\n  "theirs": 1\n}',
    );
    const answer = await set(
      { name: 'max_running', value: 4 },
      { name: 'daily_usd' },
      { name: 'starts_per_hour', lane: 'campaign', value: 6 },
      { name: 'max_running', lane: 'maintenance' },
    );
    expect(answer.pacing).toMatchObject({
      max_running: 4,
      daily_usd: undefined,
      lanes: [{}, { starts_per_hour: 6 }, { max_running: undefined }],
    });
    expect(server.foundry.read('pacing.json')).toMatch(/the laptop[\s\S]*"theirs": 1/);
  });

  test.each([
    { name: 'max_running', value: 1.5 },
    { name: 'max_per_repository', value: 0 },
    { name: 'speed', value: 1 },
    { name: 'daily_usd', lane: 'campaign', value: 1 },
    { name: 'daily_usd', value: Number.NaN },
  ])('refuses %j', (change) =>
    server.expectRefusal('INVALID_ARGUMENT', () => set({ name: 'daily_tokens', value: 5 }, change)),
  );
});
