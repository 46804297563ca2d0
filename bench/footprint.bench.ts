import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { say } from '#test/chaos/run';
import { TestFoundry } from '#test/foundry';
import { inCheckout, parentOf, RELEASED } from '#test/processes';
import { FIX, TestProject } from '#test/project';
import { DryRuns, inFlight } from './dry-runs';

const SETTLE_MS = 45_000;
/** V8 follows a busy spell with a few collections, the last up to two minutes after it. They are no idle load. */
const SETTLE_AFTER_WORK_MS = 135_000;
const WATCH_MS = 30_000;
const COLLECT_MS = 5000;
const TICK_MS = 10;

const megabytes = (pid: number, file: string, field: string) =>
  Number(
    new RegExp(`^${field}: *\\s(\\d+)`, 'm').exec(
      readFileSync(`/proc/${pid}/${file}`, 'utf8').replace(/[ \t]+/g, ' '),
    )?.[1],
  ) / 1024;

function ticksOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ') ?? [];
  return Number(fields[11]) + Number(fields[12]);
}

async function idle(foundry: TestFoundry, when: string, settleMs = SETTLE_MS) {
  const services = (['api', 'worker', 'scheduler', 'redis'] as const).map((name) => foundry.pidOf(name));
  const pids = [parentOf(foundry.pidOf('api')), ...services];
  const sum = (values: number[]) => values.reduce((total, value) => total + value);
  await sleep(settleMs);
  const before = sum(pids.map(ticksOf));
  await sleep(WATCH_MS);
  const percent = ((sum(pids.map(ticksOf)) - before) * TICK_MS * 100) / WATCH_MS;
  const sizes = pids.map((pid) => megabytes(pid, 'smaps_rollup', 'Pss'));
  say(
    `idle ${when}: ${sum(sizes).toFixed(0)} MB (${sizes.map(Math.round).join(' + ')}), ${percent.toFixed(2)}% of a core`,
  );
  return { size: sum(sizes), percent, pids };
}

/** V8 decides by its own rules whether to shrink an idle heap, so growth is judged after a full collection. */
async function sizeInUse(foundry: TestFoundry, pids: number[]): Promise<number> {
  for (const name of ['api', 'worker', 'scheduler'] as const) process.kill(foundry.pidOf(name), 'SIGUSR2');
  await sleep(COLLECT_MS);
  const size = pids.reduce((total, pid) => total + megabytes(pid, 'smaps_rollup', 'Pss'), 0);
  say(`  after a collection: ${size.toFixed(0)} MB`);
  return size;
}

test("an idle Foundry takes under 1% of a core and 1.6 times the last release's memory, which stops growing", async () => {
  // One after the other, since processes that share Node's pages would each count for less.
  const released = await TestFoundry.start({ program: RELEASED });
  const baseline = await idle(released, 'in the last release');
  await released.cli(['down']);
  const preload = `--require ${inCheckout('bench/collect-on-signal.cjs')}`;
  const foundry = await TestFoundry.start({ env: { NODE_OPTIONS: preload } });
  const fresh = await idle(foundry, 'at first');
  const runs = await DryRuns.open(foundry, 10);
  const after = async (total: string) => {
    await inFlight(10, 10_000, (line) => runs.run(`p${line}`));
    const { percent, pids } = await idle(foundry, `after ${total} dry runs`, SETTLE_AFTER_WORK_MS);
    return { percent, size: await sizeInUse(foundry, pids) };
  };
  const [used, usedTwice] = [await after('10,000'), await after('20,000')];

  expect(fresh.size).toBeLessThan(250);
  expect(fresh.size / baseline.size).toBeLessThanOrEqual(1.6);
  expect(Math.max(fresh.percent, used.percent, usedTwice.percent)).toBeLessThan(1);
  expect(usedTwice.size / used.size).toBeLessThanOrEqual(1.05);
}, 1_800_000);

test('an agent and a check that print 1 GB each grow the worker by under 50 MB', async () => {
  const foundry = await TestFoundry.start();
  await (await TestProject.create(foundry)).run();
  const flood = 'yes "A line of output, of an ordinary length" | head -c 1000000000';
  const project = await TestProject.create(foundry, {
    execute: `${flood}; ${FIX}`,
    config: { checks: [{ name: 'test', command: flood }] },
  });
  const worker = foundry.pidOf('worker');
  // This resets the peak that the kernel has noted.
  writeFileSync(`/proc/${worker}/clear_refs`, '5');
  const before = megabytes(worker, 'status', 'VmRSS');

  expect(await project.run()).toMatchObject({ state: 'landed' });

  const growth = megabytes(worker, 'status', 'VmHWM') - before;
  say(`2 GB of output: the worker's peak is ${growth.toFixed(0)} MB above its ${before.toFixed(0)} MB`);
  expect(growth).toBeLessThan(50);
}, 900_000);
