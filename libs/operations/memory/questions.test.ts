import { beforeAll, expect, test } from '@jest/globals';
import { RECORD_KINDS } from '#domain/memory/records';
import { scratchFolder } from '#test/scratch';
import { fillShopMemory } from '#test/shop-memory/fill';
import { HELD_OUT, type Question, TUNING } from '#test/shop-memory/questions';
import { openLocalContext } from '../context';
import { readCalls } from './reads';

const context = openLocalContext({ FOUNDRY_HOME: scratchFolder() });
let ids: Map<string, string>;

beforeAll(async () => {
  ids = await fillShopMemory((decide) => context.memory.change('shop', { action: 'test' }, decide), 1000);
});

/** The questions whose record is not among the first five. The event that states it does not count. */
async function missed(questions: Question[]): Promise<string[]> {
  const misses = [];
  for (const [text, answer] of questions) {
    const id = ids.get(answer) ?? '';
    const query = text.replace('{id}', id).replace('{short}', id.slice(0, -10));
    const hits = await readCalls.search_memory.run(context, { query, limit: 5 }, {});
    if (!hits.some(({ ref_id }) => ref_id === id)) misses.push(text);
  }
  return misses;
}

test('the memory has 1,000 records, and the questions ask for every written one', async () => {
  const records = await context.memory.read('shop', (view) => RECORD_KINDS.flatMap((kind) => view.all(kind)));
  expect(records?.filter(({ kind }) => kind !== 'project')).toHaveLength(1000);
  const answers = new Set([...HELD_OUT, ...TUNING].flatMap(([, answer]) => ids.get(answer) ?? []));
  expect([HELD_OUT.length, TUNING.length, answers.size]).toEqual([50, 110, 80]);
});

// The aim is 45. This holds what the ranking reaches, so that it does not fall back.
test('at least 27 of the 50 held-out questions find their record', async () => {
  const misses = await missed(HELD_OUT);
  expect(misses.slice(23)).toEqual([]);
});

test('at least 99 of the 110 tuning questions find their record', async () => {
  const misses = await missed(TUNING);
  expect(misses.slice(11)).toEqual([]);
});
