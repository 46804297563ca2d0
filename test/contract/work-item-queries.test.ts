import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import type { WorkItem } from '#domain/work-items/work-item';
import type { ListWorkItemsRequest } from '#proto/foundry';
import { lockFile } from '#stores/files/lock';
import { ContractServer } from '#test/contract';
import { anEvent, anItem } from '#test/records';
import { until } from '#test/wait';

const server = new ContractServer();
const at = (second: number | string) => `2026-03-02T10:00:0${second}Z`;
const ids = async (filter: Partial<ListWorkItemsRequest> = {}) =>
  (await server.client.listWorkItems(filter)).items.map(({ id }) => id);

// Within each group the other times run the opposite way, so that only the right one gives this order.
const ORDERED: WorkItem[] = [
  anItem('r2', { state: 'running', started_at: at(1), submitted_at: at(9) }),
  anItem('r0', { state: 'running', started_at: '2026-03-02T10:00:02+00:00', submitted_at: at(5) }),
  anItem('r1', { state: 'running', started_at: at(2), submitted_at: at(0) }),
  anItem('w3', { state: 'held', submitted_at: at('1.000000001'), lane: 'maintenance' }),
  anItem('w2', { state: 'queued', submitted_at: at('1.000000002'), project: 'anvil' }),
  anItem('w0', {
    state: 'submitted',
    submitted_at: at(2),
    source: { kind: 'campaign', ref: 'csv', cycle: 2 },
  }),
  anItem('w1', { state: 'queued', submitted_at: at(2) }),
  anItem('o2', { state: 'failed', settled_at: at(5), source: { kind: 'campaign', ref: 'csv' } }),
  anItem('o0', { state: 'needs_decision', settled_at: at(4), source: { kind: 'sentinel', ref: 'csv' } }),
  anItem('o1', { state: 'preserved', settled_at: at(4), project: 'anvil' }),
  anItem('t2', { state: 'cancelled', settled_at: at(9) }),
  anItem('t0', { state: 'landed', settled_at: at(8) }),
  anItem('t1', { state: 'landed', settled_at: at(8) }),
];

describe('ListWorkItems', () => {
  test.each([
    ['reversed', ORDERED.toReversed()],
    ['sorted by id', ORDERED.toSorted((a, b) => a.id.localeCompare(b.id))],
  ])('has one order, with the file %s', async (_how, items) => {
    server.seed(...items);
    expect(await ids()).toEqual(ORDERED.map(({ id }) => id));
  });

  test.each([
    [{ state: 'queued' }, ['w2', 'w1']],
    [{ state: 'landed' }, ['t0', 't1']],
    [{ project: 'anvil' }, ['w2', 'o1']],
    [{ project: 'anv' }, []],
    [{ source_kind: 'campaign', source_ref: 'csv' }, ['w0', 'o2']],
    [{ project: 'anvil', state: 'preserved' }, ['o1']],
  ])('filters by %j in the same order', async (filter, expected) => {
    server.seed(...ORDERED.toReversed());
    expect(await ids(filter)).toEqual(expected);
  });

  test('pages without skipping an item when an earlier one goes', async () => {
    server.seed(...ORDERED);
    const first = await server.client.listWorkItems({ page_size: 5 });
    server.seed(...ORDERED.slice(1));
    const rest = await server.client.listWorkItems({ page_size: 8, page_token: first.next_page_token });
    expect([[...first.items, ...rest.items].map(({ id }) => id), rest.next_page_token]).toEqual([
      ORDERED.map(({ id }) => id),
      '',
    ]);
  });

  test.each([
    { state: 'done' },
    { source_kind: 'robot', source_ref: 'r' },
    { source_kind: 'campaign' },
    { source_ref: 'csv' },
    { page_token: 'junk' },
  ])('refuses %j', (filter) => server.expectRefusal('INVALID_ARGUMENT', () => ids(filter)));

  test('of a missing or empty ledger is empty, and creates no file', async () => {
    expect([await ids(), existsSync(join(server.foundry.home, 'work-items.json'))]).toEqual([[], false]);
    server.seed();
    expect(await ids()).toEqual([]);
  });
});

describe('GetWorkItem', () => {
  test('tells what was not recorded from what is empty or false', async () => {
    const disposition = { verdict: '', worktree_removed: false };
    server.seed(
      anItem('a', {
        state: 'preserved',
        disposition,
        source: { kind: 'campaign', ref: 'csv', cycle: 0 },
        resumes: 'b',
        depends_on: ['c'],
      }),
    );
    expect(await server.foundry.item('a')).toMatchObject({
      ...disposition,
      landed_commit: undefined,
      started_at: undefined,
      operator_action: undefined,
      source: { cycle: 0 },
      resumes: 'b',
      depends_on: ['c'],
    });
  });

  test.each([
    ['missing', () => {}],
    ['empty', () => server.seed()],
    ['holding only a longer id', () => server.seed(anItem('wi_1234567'))],
  ])('is NOT_FOUND in a ledger that is %s', async (_how, seed) => {
    seed();
    await server.expectRefusal('NOT_FOUND', () => server.foundry.item('wi_12345'));
    await server.expectRefusal('NOT_FOUND', () => server.client.listWorkItemEvents({ id: 'wi_12345' }));
  });
});

const READS = {
  ListWorkItems: () => ids(),
  GetWorkItem: () => server.foundry.item('a'),
  ListWorkItemEvents: () => server.client.listWorkItemEvents({ id: 'a' }),
  GetPacing: () => server.client.getPacing({}),
};

describe.each(Object.entries(READS))('%s', (_name, read) => {
  test('is FAILED_PRECONDITION on a malformed ledger and INTERNAL on an unreadable one, with nothing cached', async () => {
    server.seed(anItem('a'));
    await read();
    server.foundry.write('work-items.json', '{"items": [');
    await server.expectRefusal('FAILED_PRECONDITION', read);
    server.makeUnreadable('work-items.json');
    await server.expectRefusal('INTERNAL', read);
  });

  test('answers while a writer holds the lock, and writes nothing', async () => {
    server.seed(anItem('a'));
    const lock = await lockFile(join(server.foundry.home, 'work-items.lock'));
    await server.expectRefusal('OK', read).finally(lock.release);
  });
});

describe('ListWorkItemEvents', () => {
  const line = (id: string, event_type: string, occurred_at: string, item_id = 'wi_a') =>
    JSON.stringify(
      anEvent({
        id,
        event_type,
        occurred_at,
        trace_id: 'shared',
        payload: { item_id, state: 'queued', reason: id, note: 'wi_a' },
      }),
    );
  const events = async (page = {}) =>
    (await server.client.listWorkItemEvents({ id: 'wi_a', ...page })).events;

  test('selects by exact item id from every month, in order of time and then of the log, past malformed lines', async () => {
    server.seed(anItem('wi_a'));
    server.foundry.write(
      'events/2019-01.jsonl',
      `${[line('z', 'work_item_held', at(2)), line('first', 'work_item_submitted', '2019-01-01T00:00:00Z')].join('\n')}\n`,
    );
    const glued = line('glued', 'work_item_started', at(3)).repeat(2);
    const lines = [
      line('y', 'work_item_released', at(2)),
      'not JSON',
      glued,
      line('other', 'work_item_started', at(1), 'wi_ab'),
      line('type', 'task_reviewed', at(1)),
      line('x', 'work_item_cancelled', at(2)),
    ];
    server.foundry.write('events/2026-03.jsonl', lines.join('\n'));

    expect((await events()).map(({ id }) => id)).toEqual(['first', 'z', 'y', 'x']);
    expect((await events())[1]).toEqual({
      id: 'z',
      event_type: 'work_item_held',
      occurred_at: at(2),
      state: 'queued',
      reason: 'z',
      trace_id: 'shared',
    });
    await until('the daemon warns', () => server.log.includes('skipped a malformed line'));
    const { next_page_token } = await server.client.listWorkItemEvents({ id: 'wi_a', page_size: 3 });
    expect((await events({ page_token: next_page_token })).map(({ id }) => id)).toEqual(['x']);
  });

  test('is empty without a log, and INTERNAL when the log cannot be read', async () => {
    server.seed(anItem('wi_a'));
    expect(await events()).toEqual([]);
    server.makeUnreadable('events/2026-03.jsonl');
    await expect(events()).rejects.toMatchObject({ code: 13 });
    server.remove('events');
    server.foundry.write('events', 'a file');
    await expect(events()).rejects.toMatchObject({ code: 13 });
  });
});

test('a 50 MB single-file ledger opens as it is, and its first write splits it with nothing lost', async () => {
  const states = ['landed', 'landed', 'cancelled', 'landed', 'failed'] as const;
  const items = Array.from({ length: 50_000 }, (_, n) => ({
    ...anItem(`wi_${n}`, {
      state: states[n % 5],
      objective: `${n} é`.padEnd(820, '.'),
      settled_at: new Date(n * 1000).toISOString(),
      pending_root: undefined,
    }),
    ci: { run: n },
  }));
  server.foundry.write('work-items.json', { version: 1, items: [...items, anItem('waiting')], theirs: true });
  const size = () => statSync(join(server.foundry.home, 'work-items.json')).size;
  expect(size()).toBeGreaterThan(50_000_000);
  const order = await ids();

  await server.client.holdWorkItem({ id: 'waiting', operator_origin: 'test' });
  expect(size()).toBeLessThan(100_000);
  await server.restart();
  expect((await ids()).join()).toBe(order.join());

  const head = server.stored('work-items.json');
  const spilled = head.segments.flatMap(({ file }: { file: string }) =>
    server.foundry.read(`work-items.segments/${file}`).trimEnd().split('\n').slice(1),
  );
  const kept = new Set([...spilled, ...head.items.map((item: object) => JSON.stringify(item))]);
  expect([head.theirs, kept.size, items.filter((item) => !kept.has(JSON.stringify(item))).length]).toEqual([
    true,
    50_001,
    0,
  ]);
});
