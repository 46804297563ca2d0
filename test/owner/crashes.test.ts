import { expect, test } from '@jest/globals';
import { actThroughCrashes } from '#test/owner';

// `make chaos` does the same after every part of every step.
test('land, undo and say survive every service being killed around each launch and each move of trunk', async () => {
  expect(await actThroughCrashes(/"name":"(agent-\d-\w+|commit-0|move-0)"/)).toBeGreaterThanOrEqual(8);
}, 600_000);
