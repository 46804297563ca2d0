import { expect, test } from '@jest/globals';
import { say } from '#test/chaos/run';
import { actThroughCrashes } from '#test/owner';

test('land, undo and say survive every service being killed after each part of each step', async () => {
  const crashes = await actThroughCrashes(/"type":"(step_ended|part)"/);
  say(`every service was killed ${crashes} times`);
  expect(crashes).toBeGreaterThan(80);
}, 1_800_000);
