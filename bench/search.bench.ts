import { expect, test } from '@jest/globals';
import { HOUR_MS } from '#domain/pacing/limits';
import { timestamp } from '#domain/time';
import { launchBrowser } from '#test/browser';
import { say } from '#test/chaos/run';
import { signIn } from '#test/dashboard';
import { TestFoundry } from '#test/foundry';
import { until } from '#test/wait';
import { historicId, writeLongHistory } from './long-history';
import { median, timed } from './measure';

const ROUNDS = 5;
const OLD_DAY = new Date(Date.now() - 1000 * 86_400_000).toISOString().slice(0, 10);
const NEWEST = 'Change number 99999:';

/** No two in a row have the same words, since the last search is remembered. */
const SEARCHES = {
  'a rare word': ['q=number+1234:', 'Change number 1234:'],
  'no match': ['q=quince', 'Nothing fits'],
  'a word that every item has': ['q=landed', NEWEST],
  'an earlier attempt alone': [`q=${historicId(70)}`, '2 attempts'],
  'common words, in one project long ago': [`q=the+parser&project=project7&to=${OLD_DAY}`, 'Change number'],
  'only routine work': ['q=validate', 'Nothing fits'],
  'no words': ['', NEWEST],
} as const;

test('with 100,000 items, a search shows within a second, also the first after a start', async () => {
  const foundry = await TestFoundry.prepare();
  await writeLongHistory(foundry);
  await foundry.up();
  // A real log is indexed as it grows. Months are indexed in order, and this one ends in the last hour.
  const lastMonth = timestamp(Date.now() - HOUR_MS).slice(0, 7);
  await until('the log is indexed', () =>
    foundry.read('event-index/coverage.json').includes(`"${lastMonth}"`),
  );
  await foundry.cli(['down']);
  await foundry.up();
  const { page } = await signIn(await launchBrowser(), foundry);
  await page.getByText('Under way').first().waitFor();

  const times = new Map<string, number[]>();
  for (let round = 0; round < ROUNDS; round++)
    for (const [what, [query, text]] of Object.entries(SEARCHES)) {
      await page.goto('about:blank');
      // The browser's own clock, from the start of the navigation to the frame that has the text.
      await page.goto(`/queue?${query}`, { waitUntil: 'commit' });
      const shown = await page.waitForFunction(
        (words) => document.querySelector('.work')?.textContent?.includes(words) && performance.now(),
        text,
      );
      const name = times.size === 0 ? `the first search, for ${what}` : what;
      times.set(name, [...(times.get(name) ?? []), Number(await shown.jsonValue())]);
    }
  for (const [what, each] of times)
    say(`${what}: median ${median(each).toFixed(0)} ms, slowest ${Math.max(...each).toFixed(0)} ms`);

  await page.goto('about:blank');
  let isSearching = true;
  const search = foundry.client
    .listWorkItems({ text: 'e', page_size: 50, one_for_each_lineage: true })
    .finally(() => {
      isSearching = false;
    });
  const waits: number[] = [];
  while (isSearching) waits.push((await timed(() => foundry.client.getPacing({})))[0]);
  await search;
  say(`other calls during a search: slowest of ${waits.length}, ${Math.max(...waits).toFixed(0)} ms`);

  expect(Math.max(...[...times.values()].flat())).toBeLessThanOrEqual(1000);
  expect(Math.max(...waits)).toBeLessThanOrEqual(250);
}, 600_000);
