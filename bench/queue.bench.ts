import { expect, test } from '@jest/globals';
import { say } from '#test/chaos/run';
import { TestFoundry } from '#test/foundry';
import { RELEASED } from '#test/processes';
import { DryRuns, inFlight } from './dry-runs';
import { compare, timed } from './measure';

const TIMEOUT_MS = 1_800_000;
const MOST_TIMES_RELEASED = 1.25;

const start = (program?: string) => TestFoundry.start({ program, env: { FOUNDRY_WORKER_CONCURRENCY: '50' } });

/** Does the same work in this build and in the last release, by turns, and gives the ratio of their times. */
async function againstRelease(
  what: string,
  { projects, ...rounds }: { projects: number; rounds: number; warmUp?: number },
  work: (runs: DryRuns) => Promise<void>,
): Promise<number> {
  const [own, released] = [await start(), await start(RELEASED)];
  const [ownRuns, releasedRuns] = [await DryRuns.open(own, projects), await DryRuns.open(released, projects)];
  const ratio = await compare(`${what}, and the same in the last release`, {
    ...rounds,
    own: () => work(ownRuns),
    baseline: () => work(releasedRuns),
  });
  await Promise.all([own.cli(['down']), released.cli(['down'])]);
  return ratio;
}

test(
  'a dry run takes at most 1.25 times as long as in the last release',
  async () => {
    const ratio = await againstRelease('a dry run', { projects: 1, rounds: 300, warmUp: 700 }, (runs) =>
      runs.run(),
    );
    expect(ratio).toBeLessThanOrEqual(MOST_TIMES_RELEASED);
  },
  TIMEOUT_MS,
);

test(
  'with 50 in flight, dry runs take at most 1.25 times as long as in the last release',
  async () => {
    const ratio = await againstRelease('1,000 dry runs', { projects: 50, rounds: 3 }, (runs) =>
      inFlight(50, 1000, (line) => runs.run(`p${line}`)),
    );
    expect(ratio).toBeLessThanOrEqual(MOST_TIMES_RELEASED);
  },
  TIMEOUT_MS,
);

test(
  'admitting and draining 5,000 dry runs takes at most 15 times as long as 500',
  async () => {
    const foundry = await start();
    const runs = await DryRuns.open(foundry, 10);
    async function drain(count: number): Promise<number> {
      const ids: string[] = [];
      await foundry.client.pausePacing({ operator_origin: 'bench' });
      const [ms] = await timed(async () => {
        await inFlight(10, count, async (line) => ids.push(await runs.submit(`p${line}`)));
        await foundry.client.resumePacing({ operator_origin: 'bench' });
        await Promise.all(ids.map((id) => runs.ended(id)));
      });
      return ms;
    }
    await drain(300);
    const [before, many, after] = [await drain(500), await drain(5000), await drain(500)];
    const ratio = many / ((before + after) / 2);
    say(
      `5,000 queued dry runs: ${many.toFixed(0)} ms against ${before.toFixed(0)} and ${after.toFixed(0)} ms for 500, ${ratio.toFixed(1)} times`,
    );
    expect(ratio).toBeLessThanOrEqual(15);
  },
  TIMEOUT_MS,
);
