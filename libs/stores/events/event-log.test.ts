import { expect, test } from '@jest/globals';
import { anEvent, NOW, testStores } from '#test/records';
import { writeFiles } from '#test/scratch';
import type { EventLog } from './event-log';

const idsIn = (log: EventLog, from = {}) => [...log.read(from)].map(({ event }) => event.id);

test('a torn last line costs only that line', async () => {
  const { log, home, warnings } = testStores();
  const [whole, torn, next] = [anEvent(), anEvent(), anEvent()];
  writeFiles(home.events, {
    '2030-01.jsonl': `${JSON.stringify(whole)}\n${JSON.stringify(torn).slice(0, 60)}`,
  });
  await log.deliver(log.outboxFor([next]));
  expect(idsIn(log)).toEqual([whole.id, next.id]);
  expect(warnings).toHaveLength(1);
});

test.each([
  ['in the middle of a line', 60],
  ['just before a newline', undefined],
])('a delivery that broke off %s is finished with each event once', async (_where, cut) => {
  const { log, home } = testStores();
  const events = [anEvent(), anEvent(), anEvent()];
  const outbox = log.outboxFor(events);
  writeFiles(home.events, {
    '2030-01.jsonl': `${JSON.stringify(events[0])}\n${JSON.stringify(events[1]).slice(0, cut)}`,
  });
  await Promise.all([log.deliver(outbox), testStores(home).log.deliver(outbox)]);
  expect(idsIn(log)).toEqual(events.map(({ id }) => id));
});

test('a cursor sees a late event of last month, and goes on into the next', async () => {
  const { log } = testStores();
  await log.deliver(log.outboxFor([anEvent(), anEvent({ occurred_at: '2029-06-01T00:00:00Z' })]));
  const cursor = log.end(NOW);
  const later = ['2029-12-31T23:59:59Z', '2030-01-16T00:00:00Z', '2030-02-01T00:00:00Z'].map((occurred_at) =>
    anEvent({ occurred_at }),
  );
  await log.deliver(log.outboxFor(later));
  expect(idsIn(log, cursor)).toEqual(later.map(({ id }) => id));
});
