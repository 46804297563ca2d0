import { appRoutes } from '@bull-board/api/dist/routes.js';
import { beforeAll, expect, test } from '@jest/globals';
import { startWithHttp } from '#test/dashboard';
import { laneOf, redisOf } from '#test/lanes';
import { FIX, resultFile, TestProject, verdict } from '#test/project';
import { until } from '#test/wait';

let site: Awaited<ReturnType<typeof startWithHttp>>;
let jobs: ReturnType<typeof laneOf>;
beforeAll(async () => {
  site = await startWithHttp();
  jobs = laneOf(site.foundry);
});

const LANE = '/queues/api/queues/interactive';
const read = async (path: string) => (await site.withToken(LANE + path)).json();
async function write(path: string, method = 'PUT') {
  const response = await site.withToken(path, { method });
  return response.ok ? response.status : `${response.status} ${(await response.json()).message}`;
}
const act = (action: string, id: string) => write(`${LANE}/${id}-1/${action}`);

test('removing a waiting job cancels its item, and other jobs name the command to use', async () => {
  const project = await TestProject.create(site.foundry, { execute: `pause work; ${FIX}` });
  const [running, waiting] = [await project.submit(), await project.submit()];
  await Promise.all([jobs.reaches(running, 'active'), jobs.reaches(waiting, 'waiting')]);
  expect(await read(`/${waiting}-1`)).toMatchObject({
    status: 'waiting',
    job: { progress: { step: `repository busy: ${running}` } },
  });
  expect(await read('/workers')).toMatchObject({
    workers: [{ name: (await site.foundry.item(running)).worker }],
  });

  expect(await act('clean', running)).toMatch(/^409 .*`foundry queue stop`/);
  expect(await act('clean', waiting)).toBe(204);
  expect(await site.foundry.item(waiting)).toMatchObject({
    state: 'cancelled',
    operator_action: { origin: 'Bull Board' },
  });
  await jobs.reaches(waiting, 'unknown');
  project.release('work');
  await jobs.reaches(running, 'completed');
  for (const action of ['clean', 'retry'])
    expect(await act(action, running)).toMatch(/^409 .*`foundry queue /);
  expect(await act('clean', 'wi_absent')).toMatch(/^409 .*`foundry queue`/);
});

test("a failed item is a failed job with its reason and the ledger's times, and removing it closes the item", async () => {
  const item = await (await TestProject.create(site.foundry, { execute: 'exit 1' })).run();
  await jobs.reaches(item.id, 'failed');
  await redisOf(site.foundry).flushall();
  await jobs.reaches(item.id, 'failed');
  const [timestamp, processedOn, finishedOn] = [item.submitted_at, item.started_at, item.settled_at].map(
    (time) => Date.parse(time ?? ''),
  );
  expect([item.state, await read(`/${item.id}-1`)]).toMatchObject([
    'failed',
    {
      status: 'failed',
      job: { failedReason: item.reason, timestamp, processedOn, finishedOn, processedBy: item.worker },
    },
  ]);

  expect(await act('retry', item.id)).toMatch(/^409 `foundry queue resume .*give a --note/);
  expect(await act('clean', item.id)).toBe(204);
  expect((await site.foundry.item(item.id)).state).toBe('cancelled');
  await jobs.reaches(item.id, 'unknown');
});

test('retrying a failed job resumes its item, whose job completes when that lands', async () => {
  const project = await TestProject.create(site.foundry, {
    review: verdict({ verdict: 'defect', diagnosis: 'no' }),
  });
  const { id } = await project.run();
  await jobs.reaches(id, 'failed');
  project.script({});
  expect(await act('retry', id)).toBe(204);
  await jobs.reaches(id, 'completed');
  const { items } = await site.foundry.client.listWorkItems({ project: project.name });
  expect(items.filter(({ resumes }) => resumes === id)).toMatchObject([{ state: 'landed' }]);
});

test('an item that goes back to the queue has one job, which waits', async () => {
  const execute = resultFile({ error: { kind: 'auth', message: 'signed out' } });
  const id = await (await TestProject.create(site.foundry, { execute })).submit();
  await jobs.reaches(id, 'waiting', 2);
  await until('the earlier job is gone', async () => !(await jobs.lane.getJob(`${id}-1`)));
  expect(await act('clean', id)).toMatch(/^409 this job is not the current one/);
});

test('every other write of Bull Board is refused with a command', async () => {
  const writes = appRoutes.api.filter(
    ({ method, route }) => method !== 'get' && !/\/(pause|resume|:jobId\/(retry|clean))$/.test(`${route}`),
  );
  expect(writes.length).toBeGreaterThan(10);
  for (const { method, route } of writes) {
    const path = `/queues${route}`.replace(':queueName', 'interactive').replace(/:\w+/, 'failed');
    expect(`${route} ${await write(path, `${method}`.toUpperCase())}`).toMatch(/ 409 .*; use `foundry \w+/);
  }
});
