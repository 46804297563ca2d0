import { expect, test } from '@jest/globals';
import { actThroughCrashes } from '#test/owner';

test('land, undo and say survive every service being killed after each step', async () => {
  expect(
    await actThroughCrashes(/"type":"step_ended"|"name":"(agent-\d-\w+|move-0)"/),
  ).toBeGreaterThanOrEqual(30);
}, 600_000);
