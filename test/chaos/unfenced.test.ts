import { expect, test } from '@jest/globals';
import { mutantBuild } from '#test/chaos/mutant';
import { runChaos, say } from '#test/chaos/run';

/** A worker no longer notices that its claim is void. */
const NO_EPOCHS = { 'this.history.epoch !== this.claimedEpoch': 'false' };
/** A worker takes a session that it did not start for a dead one, and leaves its process alone. */
const NO_SESSION_LOCKS = {};

test('with fencing removed, the checker reports violations', async () => {
  const program = mutantBuild({ ...NO_EPOCHS, ...NO_SESSION_LOCKS });
  const weights = { 'freeze worker': 3, 'kill worker': 1, 'flush redis': 1 };
  const { violations, failures } = await runChaos({ seed: 1, faults: 100, weights, program });
  say(JSON.stringify({ violations, failures }, null, 2));
  expect(Object.values(violations).flat()).not.toEqual([]);
}, 600_000);
