import { expect, test } from '@jest/globals';
import { HOUR_MS } from '#domain/pacing/limits';
import { timestamp } from '#domain/time';
import { TestFoundry } from '#test/foundry';
import { launch, RELEASED } from '#test/processes';
import { until } from '#test/wait';
import { DryRuns, inFlight } from './dry-runs';
import { historicId, writeLongHistory } from './long-history';
import { compare } from './measure';

const PAGE_SIZE = 50;

test('after 100,000 items and 1,000,000 events, calls and the start take at most twice as long', async () => {
  const [old, young] = [await TestFoundry.prepare(), await TestFoundry.prepare()];
  await writeLongHistory(old);
  const homes = [];
  for (const foundry of [old, young]) {
    await foundry.up();
    const runs = await DryRuns.open(foundry, 1);
    // A page's worth, so that both have the same to send.
    await inFlight(1, PAGE_SIZE, () => runs.run());
    const { client } = foundry;
    const id = foundry === old ? historicId(12_345) : `${(await client.listWorkItems({})).items[0]?.id}`;
    homes.push({ runs, client, id });
  }
  // Months are indexed in order, and the history ends in this one or the one before.
  const lastMonth = timestamp(Date.now() - HOUR_MS).slice(0, 7);
  await until('the log is indexed', () => old.read('event-index/coverage.json').includes(`"${lastMonth}"`));
  type Home = (typeof homes)[number];
  const [long, short] = homes as [Home, Home];
  const calls: Record<string, (home: Home) => unknown> = {
    GetWorkItem: ({ client, id }) => client.getWorkItem({ id }),
    ListWorkItems: ({ client }) => client.listWorkItems({ page_size: PAGE_SIZE }),
    ListWorkItemEvents: async ({ client, id }) =>
      expect((await client.listWorkItemEvents({ id })).events).toHaveLength(3),
    GetPacing: ({ client }) => client.getPacing({}),
  };

  const ratios: Record<string, number> = {};
  for (const [name, call] of Object.entries(calls))
    ratios[name] = await compare(name, {
      rounds: 300,
      warmUp: 50,
      own: () => call(long),
      baseline: () => call(short),
    });
  for (const { client } of homes) await client.pausePacing({ operator_origin: 'bench' });
  ratios.Emit = await compare('Emit', {
    rounds: 60,
    warmUp: 10,
    own: () => long.runs.submit(),
    baseline: () => short.runs.submit(),
  });
  for (const foundry of [old, young]) await foundry.cli(['down']);
  const upAndDown = (foundry: TestFoundry) => async () => {
    await foundry.up();
    await foundry.cli(['queue']);
    await foundry.cli(['down']);
  };
  ratios.start = await compare('up, a first list, and down', {
    rounds: 7,
    own: upAndDown(old),
    baseline: upAndDown(young),
  });
  expect(Object.entries(ratios).filter(([, ratio]) => ratio > 2)).toEqual([]);
}, 900_000);

test('foundry queue takes at most 1.6 times as long as in the last release', async () => {
  const listing = async (program?: string) => {
    const foundry = await TestFoundry.start({ program });
    const runs = await DryRuns.open(foundry, 1);
    await inFlight(1, 20, () => runs.run());
    return async () => expect((await foundry.cli(['queue'])).code).toBe(0);
  };
  const [own, baseline] = [await listing(), await listing(RELEASED)];
  const ratio = await compare('foundry queue, and in the last release', { rounds: 41, own, baseline });
  expect(ratio).toBeLessThanOrEqual(1.6);
});

test('foundry --version takes at most 1.5 times as long as an empty Node', async () => {
  const foundry = await TestFoundry.prepare();
  const own = async () => expect((await foundry.cli(['--version'])).code).toBe(0);
  const baseline = () => launch(process.execPath, ['-e', '0'], { env: foundry.env }).finished;
  const ratio = await compare('foundry --version, and node -e 0', { rounds: 41, own, baseline });
  expect(ratio).toBeLessThanOrEqual(1.5);
});
