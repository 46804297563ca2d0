import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { timestamp } from '#domain/time';
import { isTerminal, STATES, type WorkItem } from '#domain/work-items/work-item';
import { anEvent, anItem, NOW, testStores } from '#test/records';
import type { Ledger } from './ledger';

const put = (ledger: Ledger, item: WorkItem, events = [anEvent()]) =>
  ledger.update((draft) => draft.apply({ item, events }));
const byId = (items: WorkItem[]) => items.toSorted((a, b) => a.id.localeCompare(b.id));
const landed = (n: number) => anItem(`wi_${n}`, { state: 'landed', settled_at: timestamp(NOW + n) });

test('concurrent writers lose nothing, and a refused change spoils no other', async () => {
  const { ledger, home, log } = testStores();
  const other = testStores(home).ledger;
  const refused = ledger.update((draft) => {
    draft.apply({ item: anItem('refused'), events: [anEvent()] });
    throw new Error('no');
  });
  const writes = Array.from({ length: 40 }, (_, n) => put(n % 2 ? ledger : other, anItem(`wi_${n}`)));
  await Promise.all([expect(refused).rejects.toThrow('no'), ...writes]);
  expect([ledger.read((view) => view.all().length), [...log.read()].length]).toEqual([40, 40]);
});

test('events that could not be logged stay with the change, and are logged later, once and in order', async () => {
  const { ledger, home, log } = testStores();
  const events = [anEvent(), anEvent()];
  writeFileSync(home.events, 'a file where the folder should be');
  for (const [n, event] of events.entries()) await put(ledger, anItem(`wi_${n}`), [event]);
  rmSync(home.events);
  await Promise.all([testStores(home).ledger.deliverOutbox(), ledger.deliverOutbox()]);
  expect([...log.read()].map(({ event }) => event)).toEqual(events);
});

test.each([
  ['{"items": [', 'is malformed'],
  ['{"items": [{"id": "wi_1"}]}', 'items[0] has no "project"'],
  ['{"version": 2, "items": []}', 'format version 2'],
])('the ledger %s is refused and never overwritten', async (text, message) => {
  const { ledger, home, log } = testStores();
  writeFileSync(home.ledger, text);
  await expect(put(ledger, anItem('wi_2'))).rejects.toMatchObject({
    code: 'FAILED_PRECONDITION',
    message: expect.stringContaining(message),
  });
  expect([readFileSync(home.ledger, 'utf8'), [...log.read()]]).toEqual([text, []]);
});

test('the head stays small as history grows, and every item can still be read', async () => {
  const { ledger, home } = testStores();
  for (let batch = 0; batch < 30; batch++) {
    await Promise.all(Array.from({ length: 60 }, (_, n) => put(ledger, landed(batch * 60 + n), [])));
  }
  const head = JSON.parse(readFileSync(home.ledger, 'utf8'));
  expect(statSync(home.ledger).size).toBeLessThan(40_000);
  expect(head.items.at(-1).id).toBe('wi_1799');
  expect(head.segments.length).toBeLessThan(15);
  expect(readdirSync(join(home.root, 'work-items.segments'))).toHaveLength(head.segments.length);
  expect(
    testStores(home).ledger.read((view) => [view.all().length, view.get('wi_7'), view.get('wi_x')]),
  ).toEqual([1800, landed(7), undefined]);
});

test('through any run of changes and spills, it reads like a plain map', async () => {
  const change = fc.tuple(fc.nat(399), fc.constantFrom(...STATES));
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(change, { minLength: 60, maxLength: 250 }), { minLength: 6, maxLength: 12 }),
      async (batches) => {
        const { ledger, home } = testStores();
        const reader = testStores(home).ledger;
        const model = new Map<string, WorkItem>();
        for (const batch of batches) {
          const items = batch.map(([n, state]) => anItem(`wi_${n}`, { state }));
          await Promise.all(items.map((item) => put(ledger, item, [])));
          for (const item of items) model.set(item.id, item);
          const expected = byId([...model.values()]);
          reader.read((view) => {
            expect(byId(view.all())).toEqual(expected);
            expect(byId(view.unfinished())).toEqual(expected.filter((item) => !isTerminal(item)));
            expect(expected.map(({ id }) => view.get(id))).toEqual(expected);
          });
        }
        expect(JSON.parse(readFileSync(home.ledger, 'utf8')).segments.length).toBeGreaterThan(0);
      },
    ),
    { seed: 1, numRuns: 8 },
  );
});
