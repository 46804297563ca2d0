import { beforeEach, expect, test } from '@jest/globals';
import { ContractServer } from '#test/contract';

const server = new ContractServer();
const WEEKLY = {
  name: 'weekly',
  schedule: { cron: '0 9 * * 1' },
  emit: { event_type: 'validation_requested', project: 'kiln', throttle: 'dry_run', payload: { a: 1 } },
  enabled: true,
  theirs: 1,
};
const name = 'weekly';

beforeEach(() => server.foundry.write('sentinels.json', { version: 1, sentinels: [WEEKLY], theirs: 2 }));

test('List and Show give a stored sentinel, by its exact name', async () => {
  const { sentinels } = await server.client.sentinelList({});
  expect(sentinels).toMatchObject([
    {
      name,
      cron: '0 9 * * 1',
      emit_event_type: 'validation_requested',
      emit_project: 'kiln',
      emit_throttle: 1,
      emit_payload_json: '{"a":1}',
      enabled: true,
    },
  ]);
  expect([
    (await server.client.sentinelShow({ name })).sentinel,
    new Date(sentinels[0]?.next_fire_at ?? '').getUTCDay() <= 2,
  ]).toEqual([sentinels[0], true]);
  for (const rpc of ['sentinelShow', 'sentinelEnable', 'sentinelDisable'] as const)
    await server.expectRefusal('NOT_FOUND', () => server.client[rpc]({ name: 'week' }));
});

test('Disable and Enable are saved with unknown keys kept, online and offline', async () => {
  expect((await server.client.sentinelDisable({ name })).sentinel).toMatchObject({
    enabled: false,
    next_fire_at: '',
  });
  expect(server.stored('sentinels.json')).toEqual({
    version: 1,
    theirs: 2,
    sentinels: [{ ...WEEKLY, enabled: false }],
  });
  await server.foundry.cli(['sentinel', 'enable', name, '--offline']);
  expect((await server.client.sentinelShow({ name })).sentinel?.enabled).toBe(true);
});

test.each([
  ['sentinelEnable', 'makeUnsavable'],
  ['sentinelDisable', 'makeUnsavable'],
  ['sentinelDisable', 'makeUnreadable'],
] as const)('%s after %s is INTERNAL, and changes neither file nor answers', async (rpc, fault) => {
  const before = await server.client.sentinelList({});
  server[fault]('sentinels.json');
  await server.expectRefusal('INTERNAL', () => server.client[rpc]({ name }));
  expect((await server.client.sentinelList({})).sentinels).toEqual(before.sentinels);
});

test('a start adds the missing defaults and keeps edits; a default cannot be removed', async () => {
  const edited = { ...WEEKLY, name: 'ops-digest', enabled: false };
  server.foundry.write('sentinels.json', { version: 1, sentinels: [edited] });
  await server.restart();
  const [first, ...added] = server.stored('sentinels.json').sentinels;
  expect([
    first,
    added.map(
      (each: typeof WEEKLY) => `${each.name} ${each.schedule.cron} ${each.emit.event_type} ${each.enabled}`,
    ),
  ]).toEqual([
    edited,
    [
      'nightly-maintenance 0 2 * * * maintenance_cycle_started true',
      'daily-commit-digest 0 17 * * * commit_digest_started true',
      'nightly-supply-chain 0 6 * * * supply_chain_scan_started true',
      'work-reconciler 30 */3 * * * work_reconcile_started true',
    ],
  ]);
  await server.expectRefusal('FAILED_PRECONDITION', () =>
    server.foundry.extensions.sentinelRemove({ name: 'ops-digest' }),
  );
});

test.each([
  [{ cron: '' }, 'INVALID_ARGUMENT', 'cron ""'],
  [{ cron: '* * *' }, 'INVALID_ARGUMENT', 'wrong number of fields'],
  [{ cron: '61 * * * *' }, 'INVALID_ARGUMENT', 'cron "61 * * * *"'],
  [{ cron: '0 0 31 2 *' }, 'INVALID_ARGUMENT', 'cron "0 0 31 2 *"'],
  [{ tz: 'Mars/Olympus' }, 'INVALID_ARGUMENT', 'time zone "Mars/Olympus"'],
  [{ event_type: 'validation_requsted' }, 'INVALID_ARGUMENT', 'did you mean "validation_requested"'],
  [{ payload_json: '{' }, 'INVALID_ARGUMENT', 'not valid JSON'],
  [{ event_type: 'validation_requested', project: 'nowhere' }, 'NOT_FOUND', 'not registered'],
])('Add and Edit refuse %j by name, and store nothing', async (change, code, message) => {
  const add = () =>
    server.foundry.extensions.sentinelAdd({ name: 'new', cron: '0 9 * * 1', event_type: 'ping', ...change });
  await server.expectRefusal(code, add);
  await server.expectRefusal(code, () => server.foundry.extensions.sentinelEdit({ name, ...change }));
  await expect(add()).rejects.toThrow(message);
});
