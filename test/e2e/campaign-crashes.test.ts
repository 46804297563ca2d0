import { expect, test } from '@jest/globals';
import { completeThroughCrashes } from '#test/crashing-campaign';

test('a three-cycle campaign completes with every service killed after each change to it or to an item', async () => {
  expect(await completeThroughCrashes(/^no journal line/)).toBeGreaterThanOrEqual(14);
}, 300_000);
