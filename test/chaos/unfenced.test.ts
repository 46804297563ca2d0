import { expect, test } from '@jest/globals';
import { countsOf } from '#test/chaos/checker';
import { mutantBuild } from '#test/chaos/mutant';
import { runChaos, say } from '#test/chaos/run';

/** A worker no longer notices that its claim is void. */
const NO_EPOCHS = { 'this.history.epoch !== this.claimedEpoch': 'false' };
/** Each worker has session folders of its own, so the lock on another's no longer keeps it from launching. */
const NO_SESSION_FENCE = {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is source text
  '(`${this.history.label}-${name}`)': '(`${this.history.label}-${name}-${process.pid}`)',
};

test('with fencing removed, the checker reports violations', async () => {
  const program = mutantBuild({ ...NO_EPOCHS, ...NO_SESSION_FENCE });
  const weights = { 'freeze worker': 3, 'kill worker': 1, 'flush redis': 1 };
  const { violations } = await runChaos({ seed: 1, faults: 100, weights, program });
  say(JSON.stringify(countsOf(violations), null, 2));
  expect(Object.values(violations).flat()).not.toEqual([]);
}, 600_000);
