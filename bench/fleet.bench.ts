import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { say } from '#test/chaos/run';
import { TestFleet } from '#test/fleet';
import { canMakeNamespaces, ON_ANOTHER_MACHINE, outerPid } from '#test/namespaces';
import { FIX, TestProject, verdict } from '#test/project';
import { until } from '#test/wait';

const BATCH = 40;
const ROUNDS = 10;
const TIMEOUT_MS = 900_000;

/** Seconds from releasing a batch, on as many repositories, to its last settlement. */
async function batchSeconds(workers: number): Promise<number> {
  const fleet = await TestFleet.start();
  const { foundry } = fleet;
  foundry.write('pacing.json', { max_running: 100 });
  await Promise.all(Array.from({ length: workers }, () => fleet.serve('worker', ['--concurrency', '1'])));
  await foundry.client.pausePacing({ operator_origin: 'bench' });
  const agent = { execute: `sleep 2; ${FIX}`, review: `sleep 2; ${verdict({ verdict: 'complete' })}` };
  for (let count = 0; count < BATCH; count++) await (await TestProject.create(foundry, agent)).submit();
  const began = Date.now();
  await foundry.client.resumePacing({ operator_origin: 'bench' });
  // It looks seldom and takes the times from the items, so as not to compete for the cores that it measures.
  while (/"state": "(queued|running)"/.test(foundry.read('work-items.json'))) await sleep(500);
  const { items } = await foundry.client.listWorkItems({ state: 'landed' });
  expect(items).toHaveLength(BATCH);
  await fleet.stop();
  return (Math.max(...items.map(({ settled_at = '' }) => Date.parse(settled_at))) - began) / 1000;
}

test(
  'four workers finish a batch at least 3.5 times as fast as one',
  async () => {
    const [one, four] = [await batchSeconds(1), await batchSeconds(4)];
    say(
      `${BATCH} tasks: 1 worker ${one.toFixed(1)} s, 4 workers ${four.toFixed(1)} s, ${(one / four).toFixed(2)} times as fast`,
    );
    expect(one / four).toBeGreaterThanOrEqual(3.5);
  },
  TIMEOUT_MS,
);

const elsewhere = canMakeNamespaces ? ON_ANOTHER_MACHINE : [];

test.each([
  ['killed, on the same machine', 'SIGKILL', [], 3],
  ['killed, on another machine', 'SIGKILL', elsewhere, 15],
  ['gone silent with its locks held, on another machine', 'SIGSTOP', elsewhere, 15],
] as const)(
  'a run is taken over from a worker that is %s',
  async (how, signal, under, targetSeconds) => {
    const fleet = await TestFleet.start();
    const seconds: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const doomed = await fleet.serve('worker', [], { under: [...under] });
      const project = await TestProject.create(fleet.foundry, { execute: `pause work; ${FIX}` });
      const id = await project.submit();
      await project.pausedAt('work');
      const { pid = 0 } = (await fleet.foundry.extensions.listWorkers({})).workers[0] ?? {};
      const heir = await fleet.serve('worker');
      const victim = under.length > 0 ? outerPid(doomed.pid, pid) : pid;
      const began = Date.now();
      process.kill(victim, signal);
      const claim = await until('the takeover', () =>
        fleet.claimsOf(id).find(({ worker }) => worker === heir.id),
      );
      seconds.push((Date.parse(claim.at) - began) / 1000);
      project.release('work');
      expect([(await fleet.foundry.settled(id)).state, project.launches]).toEqual([
        'landed',
        ['execute', 'review'],
      ]);
      await Promise.all([doomed.stop('SIGKILL'), heir.stop()]);
    }
    await fleet.stop();
    seconds.sort((a, b) => a - b);
    say(
      `takeover from a worker that is ${how}: median ${seconds[ROUNDS / 2]} s, longest ${seconds.at(-1)} s`,
    );
    expect(seconds.at(-1)).toBeLessThanOrEqual(targetSeconds);
  },
  TIMEOUT_MS,
);
