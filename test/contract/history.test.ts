import { describe, expect, test } from '@jest/globals';
import type { HistoryRequest } from '#proto/foundry';
import { ContractServer } from '#test/contract';
import { anEvent, anItem } from '#test/records';

const server = new ContractServer();
const block = (success: boolean) => ({
  block_name: 'Resolve Gates',
  trigger_event_id: 'e',
  summary: 's',
  success,
  duration_ms: 3,
  trigger_payload: { a: 1 },
  emitted_event_ids: [],
  emitted_payloads: [],
  theirs: 1,
});

function storeTrace(
  day: string,
  id: string,
  fields: object = {},
  blocks = [block(true)],
  ...later: object[]
) {
  const events = [anEvent({ id, trace_id: 'trc_old', span_id: undefined, ...fields }), ...later];
  server.foundry.write(`traces/${day}/${id}.json`, {
    events,
    block_executions: blocks,
    total_duration_ms: 4,
  });
}

const history = async (request: Partial<HistoryRequest>) =>
  (await server.client.history(request)).days.map(({ date, traces }) => [
    date,
    ...traces.map(({ event_id }) => event_id),
  ]);

describe('History', () => {
  test('gives one date, or recent UTC days newest first, for one project or all', async () => {
    const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);
    const [recent, earlier, old] = [daysAgo(1), daysAgo(3), daysAgo(30)];
    storeTrace(earlier, 'a');
    storeTrace(recent, 'b', { occurred_at: '2030-01-01T00:00:00Z' });
    storeTrace(recent, 'c', { occurred_at: '2030-01-02T00:00:00Z', project: 'anvil' });
    storeTrace(old, 'd');
    server.foundry.write(`traces/${recent}/damaged.json`, '{');

    expect(await history({ recent_days: 7 })).toEqual([
      [recent, 'c', 'b'],
      [earlier, 'a'],
    ]);
    expect(await history({ recent_days: 0 })).toEqual([]);
    expect(await history({ recent_days: 7, project: 'anvil' })).toEqual([[recent, 'c']]);
    expect(await history({ date: old, recent_days: 7 })).toEqual([[old, 'd']]);
  });

  test('judges a trace by its blocks, unless an event speaks for the whole', async () => {
    const ending = (success: boolean) =>
      anEvent({ event_type: 'project_maintenance_completed', payload: { success } });
    storeTrace('2026-03-02', 'a');
    storeTrace('2026-03-02', 'b', {}, [block(true), block(false)]);
    storeTrace('2026-03-02', 'c', {}, [block(false)], ending(true));
    storeTrace('2026-03-02', 'd', {}, [block(true)], ending(false));
    const traces = (await server.client.history({ date: '2026-03-02' })).days[0]?.traces;
    expect(traces?.map(({ success }) => success)).toEqual([true, false, true, false]);
    expect(traces?.[0]).toEqual({
      event_id: 'a',
      event_type: 'something_happened',
      project: 'kiln',
      success: true,
      total_duration_ms: 4,
      trace_id: 'trc_old',
    });
  });

  test.each(['yesterday', '2026-02-30', '../..'])('refuses the date %s', (date) =>
    server.expectRefusal('INVALID_ARGUMENT', () => history({ date })),
  );
});

test('Trace reads a stored trace of any age, and finds none for an unknown id', async () => {
  storeTrace('2019-01-01', 'old-id', { throttle: 'dry_run' });
  expect(await server.client.trace({ event_id: 'old-id' })).toMatchObject({
    found: true,
    total_duration_ms: 4,
    events: [{ event_id: 'old-id', throttle: 1, span_id: '' }],
    block_executions: [
      { raw_output: '', exit_code: 0, trigger_payload_json: '{"a":1}', audit_artifacts: [] },
    ],
  });
  expect((await server.client.trace({ event_id: 'old' })).found).toBe(false);
});

test('Span of an unknown id is not found, with nothing in it', async () => {
  expect(await server.client.span({ span_id: 'f'.repeat(16) })).toEqual({
    found: false,
    events: [],
    block_executions: [],
    total_duration_ms: 0,
    trace_id: '',
  });
});

describe('Emit', () => {
  const task = { event_type: 'execution_requested', project: 'kiln', payload_json: '{"prompt":"x"}' };
  const register = () => server.client.registryAdd({ name: 'kiln', path: '/srv/kiln', stack: 'other' });

  test('keeps the trace, spans and source that it is given', async () => {
    await register();
    const given = {
      trace_id: 'a'.repeat(32),
      span_id: 'b'.repeat(16),
      parent_span_id: 'c'.repeat(16),
      source: { kind: 'campaign', ref: 'csv', cycle: 3 },
    };
    const { event_id, work_item_id } = await server.client.emit({ ...task, ...given });
    expect(server.foundry.events()).toMatchObject([
      { id: event_id, ...given },
      { event_type: 'work_item_submitted', payload: { source: given.source } },
    ]);
    expect(await server.foundry.item(work_item_id)).toMatchObject({
      lane: 'campaign',
      trace_id: given.trace_id,
      source: given.source,
    });
  });

  test('of a root that cannot be saved is INTERNAL, and logs nothing', async () => {
    await register();
    server.seed(anItem('a'));
    server.makeUnsavable('work-items.json');
    await server.expectRefusal('INTERNAL', () => server.client.emit(task));
  });

  test.each([
    ['a task', task, 2],
    ['a plain event', { ...task, event_type: 'something_happened' }, 1],
  ])(
    'of %s with one key 20 times has one effect, and the key serves no other request',
    async (what, request, logged) => {
      await register();
      const keyed = { ...request, idempotency_key: what };
      const answers = await Promise.all(Array.from({ length: 20 }, () => server.client.emit(keyed)));
      expect([
        new Set(answers.map(({ event_id }) => event_id)).size,
        answers.filter(({ duplicate }) => !duplicate).length,
      ]).toEqual([1, 1]);
      expect(server.foundry.events()).toHaveLength(logged);
      await server.expectRefusal('ALREADY_EXISTS', () =>
        server.client.emit({ ...keyed, payload_json: '{"prompt":"y"}' }),
      );
      for (const change of [
        { throttle: 1 },
        { event_type: request === task ? 'something_happened' : task.event_type },
      ]) {
        await server.expectRefusal('ALREADY_EXISTS', () => server.client.emit({ ...keyed, ...change }));
      }
    },
  );
});

test('a Watch that misses 1,000 events and a restart gets each once, in order', async () => {
  const emit = (n: number) =>
    server.client.emit({ event_type: 'counted', project: 'kiln', payload_json: String(n) });
  let cursor = '';
  for await (const event of server.client.watch({}, { onHeader: () => emit(0) })) {
    cursor = event.cursor;
    break;
  }
  for (let n = 1; n <= 1000; n++) await emit(n);
  await server.restart();

  const seen: number[] = [];
  for await (const { payload_json } of server.client.watch({ cursor }, { onHeader: () => emit(1001) })) {
    if (seen.push(Number(payload_json)) && payload_json === '1001') break;
  }
  expect(seen).toEqual(Array.from({ length: 1001 }, (_, index) => index + 1));
});
