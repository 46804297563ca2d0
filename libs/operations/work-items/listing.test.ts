import { readdirSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { timestamp } from '#domain/time';
import { listOrder } from '#domain/work-items/order';
import { isSettled, type WorkItem } from '#domain/work-items/work-item';
import { searchFolderOf } from '#stores/work-items/segments';
import { anItem } from '#test/records';
import { scratchFolder } from '#test/scratch';
import { type Context, openLocalContext } from '../context';
import { type ItemFilter, listWorkItems } from './listing';

const ALL = { project: '', state: '', source_kind: '', source_ref: '', page_size: 0, page_token: '' };
const open = (home = scratchFolder()) => openLocalContext({ FOUNDRY_HOME: home });
const add = (context: Context, items: WorkItem[]) =>
  context.ledger.update((draft) => {
    for (const item of items) draft.add({ item, events: [] });
  });
const landed = (id: string, at: number, fields: Partial<WorkItem> = {}) =>
  anItem(id, { state: 'landed', settled_at: timestamp(at), ...fields });
/** Enough newer items to push those before them into a segment. */
const FILLING = Array.from({ length: 50 }, (_, n) => landed(`wi_fill_${n}`, 1000 + n, { project: 'other' }));
const costing = (usd: number) =>
  ({ sessions: 1, input_tokens: 0, output_tokens: 0, usd, basis: 'provider_reported' }) as const;

async function everyPage(context: Context, filter: Partial<ItemFilter>) {
  const items = [];
  let page_token = '';
  do {
    const page = await listWorkItems(context, { ...ALL, ...filter, page_token });
    items.push(...page.items);
    page_token = page.next_page_token;
  } while (page_token !== '');
  return items;
}
const idsFor = async (context: Context, filter: Partial<ItemFilter>) =>
  (await everyPage(context, filter)).map(({ id }) => id);

const ITEM = fc.record({
  project: fc.constantFrom('a', 'b'),
  state: fc.constantFrom('landed', 'landed', 'cancelled', 'failed'),
  kind: fc.constantFrom('task', 'task', 'workflow'),
  objective: fc.constantFrom('pear', 'plum', 'pear\nplum'),
  source: fc.constantFrom(undefined, { kind: 'sentinel', ref: 'nightly' } as const),
  // Few times, so that ties fall across pages and segments.
  settled_at: fc.integer({ min: 1, max: 40 }).map(timestamp),
  resumesBack: fc.option(fc.integer({ min: 1, max: 120 }), { freq: 2 }),
});
const FILTER = fc.record({
  project: fc.constantFrom('', 'a'),
  states: fc.constantFrom<string[]>([], [], ['cancelled'], ['failed'], ['failed', 'landed']),
  text: fc.constantFrom('', 'pear', 'plum pear'),
  source_ref: fc.constantFrom('', '', 'nightly'),
  since: fc.constantFrom('', timestamp(10)),
  until: fc.constantFrom('', timestamp(30)),
  one_for_each_lineage: fc.boolean(),
  without_routine: fc.boolean(),
  page_size: fc.integer({ min: 3, max: 60 }),
});

test('pages that are sifted from segments add up to what a plain look at every item finds, in its order', async () => {
  const batches = fc.array(fc.array(ITEM, { minLength: 60, maxLength: 160 }), { minLength: 3, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(batches, fc.array(FILTER, { minLength: 8, maxLength: 8 }), async (given, filters) => {
      const context = open();
      const made: WorkItem[] = [];
      const lineageOf = new Map<string, string[]>();
      for (const [number, batch] of given.entries()) {
        const items = batch.map(({ resumesBack, ...fields }, place) => {
          const parent = resumesBack ? made.at(-resumesBack)?.id : undefined;
          const lineage = lineageOf.get(parent ?? '') ?? [];
          const id = `wi_${number}_${place}`;
          const item = anItem(id, { ...fields, resumes: parent, earlier: [...lineage] });
          lineageOf.set(id, lineage);
          lineage.push(id);
          made.push(item);
          return item;
        });
        await add(context, items);
        await context.ledger.update((draft) => {
          const moved = draft.get(`wi_${number - 2}_0`);
          const change = { state: 'cancelled', objective: 'fig', settled_at: timestamp(41) } as const;
          if (moved) draft.apply({ item: { ...moved, ...change }, events: [] });
        });
      }
      const all = context.ledger.read((ledger) => ledger.all().sort(listOrder));
      const byId = new Map(all.map((item) => [item.id, item]));

      for (const filter of filters) {
        const isWanted = (item: WorkItem) => {
          const ids = filter.one_for_each_lineage ? (lineageOf.get(item.id) ?? []) : [item.id];
          const attempts = ids.flatMap((id) => byId.get(id) ?? []);
          const last = (state: string) => attempts.findLast((each) => each.state === state);
          const { settled_at = '' } = item;
          return (
            item === (last('failed') ?? last('landed') ?? last('cancelled')) &&
            [item.project, ''].includes(filter.project) &&
            (filter.states.length === 0 || filter.states.includes(item.state)) &&
            attempts.some(({ objective }) =>
              filter.text.split(' ').every((word) => objective.includes(word)),
            ) &&
            (!filter.source_ref || attempts.some(({ source }) => source)) &&
            settled_at >= filter.since &&
            (!filter.until || settled_at <= filter.until) &&
            !(filter.without_routine && item.kind === 'workflow' && item.state !== 'failed')
          );
        };
        expect(await idsFor(context, { ...filter, source_kind: filter.source_ref && 'sentinel' })).toEqual(
          all.filter(isWanted).map(({ id }) => id),
        );
      }
    }),
    { seed: 11, numRuns: 10 },
  );
});

test('a lineage is one row with all its attempts and their cost, also when only its first attempt matches', async () => {
  const context = open();
  const source = { kind: 'campaign', ref: 'orchard' } as const;
  await add(context, [
    landed('wi_first', 1, { state: 'cancelled', reason: 'the pears bruise', source, spend: costing(1) }),
    landed('wi_second', 2, { resumes: 'wi_first', spend: costing(2) }),
    landed('wi_third', 3, { state: 'cancelled', resumes: 'wi_second', spend: costing(4) }),
    ...FILLING,
  ]);
  for (const filter of [
    { text: 'bruise' },
    { source_kind: 'campaign', source_ref: 'orchard' },
    { project: 'kiln' },
  ])
    expect(await everyPage(context, { ...filter, one_for_each_lineage: true, page_size: 1 })).toMatchObject([
      { id: 'wi_second', lineage_attempts: 3, lineage_spend: { usd: 7 } },
    ]);
});

test('what has not settled is after every time', async () => {
  const context = open();
  await add(context, [anItem('wi_waiting'), landed('wi_landed', 5)]);
  const settled = async (filter: Partial<ItemFilter>) => (await everyPage(context, filter)).map(isSettled);
  expect([await settled({ since: timestamp(6) }), await settled({ until: '2999-01-01' })]).toEqual([
    [false],
    [true],
  ]);
});

test.each([
  ['CAFÉ creme', true],
  ['cafe\u0301 "quoted"\tc:\\temp', true],
  ['日本語 ﬁnal wi_sou', true],
  ['café absent', false],
  ['objective', false],
  ['interactive', false],
])('a search for %j takes it as plain words, in history as in the head', async (text, isFound) => {
  const context = open();
  const words = { objective: 'Café\r\nCrème "quoted" C:\\temp', accounts: { account: '日本語の final' } };
  await add(context, [landed('wi_sought_old', 1, words), ...FILLING, landed('wi_sought_new', 2000, words)]);
  expect(await idsFor(context, { text })).toEqual(isFound ? ['wi_sought_new', 'wi_sought_old'] : []);
});

test.each<[string, (folder: string, file: string) => void]>([
  ['missing, as a release left it', (folder) => rmSync(folder, { recursive: true })],
  ['cut short', (_folder, file) => truncateSync(file, statSync(file).size - 200)],
  ['empty', (_folder, file) => truncateSync(file)],
  [
    'not writable',
    (folder) => {
      rmSync(folder, { recursive: true });
      writeFileSync(folder, 'a file where the folder should be');
    },
  ],
])('history is searched when its search file is %s', async (_how, damage) => {
  const home = scratchFolder();
  const writer = open(home);
  await add(writer, [
    landed('wi_first', 1, { objective: 'Pear' }),
    landed('wi_next', 2, { resumes: 'wi_first' }),
    ...FILLING,
  ]);
  const folder = searchFolderOf(writer.home.ledger);
  damage(folder, join(folder, readdirSync(folder)[0] ?? ''));
  for (const filter of [{ project: 'kiln' }, { text: 'pear' }])
    expect(await idsFor(open(home), { ...filter, one_for_each_lineage: true })).toEqual(['wi_next']);
});

test('missing search files are written ahead of a search, and those of no segment are removed', async () => {
  const context = open();
  await add(context, FILLING);
  const folder = searchFolderOf(context.home.ledger);
  const [file = ''] = readdirSync(folder);
  rmSync(join(folder, file));
  writeFileSync(join(folder, 'history-gone.jsonl.index'), '');
  await context.ledger.prepareSearch();
  expect(readdirSync(folder)).toEqual([file]);
});
