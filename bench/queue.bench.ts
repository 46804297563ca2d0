import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Queue } from 'bullmq';
import { privateSocket } from '#lanes/redis';
import { replaceFile } from '#stores/files/atomic';
import { appendLines } from '#stores/files/lines';
import { resolveHome } from '#stores/home';
import { say } from '#test/chaos/run';
import { TestFoundry } from '#test/foundry';
import { inCheckout } from '#test/processes';
import { atEnd } from '#test/scratch';
import { DryRuns, inFlight } from './dry-runs';
import { compare, timed } from './measure';

const TIMEOUT_MS = 1_800_000;
/** Admission, the start, the run's events, and the settlement. */
const LOG_APPENDS = 4;

const start = () => TestFoundry.start({ env: { FOUNDRY_WORKER_CONCURRENCY: '50' } });

/** Gives the way to run one no-op job on the home's own Redis, in another process. */
async function noOpJobs(foundry: TestFoundry): Promise<() => Promise<void>> {
  const path = privateSocket(resolveHome(foundry.env));
  const worker = fork(inCheckout('bench/no-op-worker.mjs'), [path], { execArgv: [] });
  const queue = new Queue('no-op', { connection: { path }, defaultJobOptions: { removeOnComplete: 200 } });
  atEnd(() => queue.close().finally(() => worker.kill('SIGKILL')));
  await once(worker, 'message');
  const waiting = new Map<unknown, () => void>();
  worker.on('message', (id) => waiting.get(id)?.());
  let count = 0;
  return async () => {
    const jobId = `job-${++count}`;
    await Promise.all([
      new Promise<void>((resolve) => waiting.set(jobId, resolve)),
      queue.add('no-op', {}, { jobId }),
    ]);
    waiting.delete(jobId);
  };
}

test(
  'a dry run takes at most twice its floor',
  async () => {
    const foundry = await start();
    const [runs, job, { client }] = [await DryRuns.open(foundry, 1), await noOpJobs(foundry), foundry];
    await runs.run();
    const lines = foundry.events({ project: 'p0' }).map((event) => JSON.stringify(event));
    await inFlight(1, 175, () => runs.run());
    const ledger = foundry.read('work-items.json');
    async function floor() {
      await client.span({});
      await job();
      for (let count = 0; count < 3; count++) replaceFile(join(foundry.folder, 'ledger.json'), ledger);
      for (let part = 0; part < LOG_APPENDS; part++)
        appendLines(
          join(foundry.folder, 'log.jsonl'),
          lines.filter((_line, place) => place % LOG_APPENDS === part),
        );
    }
    expect(
      await compare('a dry run, and its floor', {
        rounds: 300,
        warmUp: 700,
        own: () => runs.run(),
        baseline: floor,
      }),
    ).toBeLessThanOrEqual(2);
  },
  TIMEOUT_MS,
);

test(
  'with 50 in flight, dry runs reach a fifth of the rate of no-op jobs',
  async () => {
    const foundry = await start();
    const [runs, job] = [await DryRuns.open(foundry, 50), await noOpJobs(foundry)];
    const ratio = await compare('1,000 dry runs, and 1,000 no-op jobs', {
      rounds: 3,
      own: () => inFlight(50, 1000, (line) => runs.run(`p${line}`)),
      baseline: () => inFlight(50, 1000, job),
    });
    expect(ratio).toBeLessThanOrEqual(5);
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
