import { expect, test } from '@jest/globals';
import { TestFleet } from '#test/fleet';
import { isAlive } from '#test/processes';
import { FIX, TestProject } from '#test/project';
import { until } from '#test/wait';

const execute = `pause work; ${FIX}`;

test('projects and tasks wait for a worker with their labels, and say so', async () => {
  const fleet = await TestFleet.start();
  const { foundry } = fleet;
  await Promise.all([fleet.serve('worker'), fleet.serve('worker', ['--labels', 'gpu'])]);
  const project = await TestProject.create(foundry);
  expect((await foundry.cli(['registry', 'edit', project.name, '--labels', 'GPU'])).stdout).toMatch(
    /Labels: +gpu/,
  );
  const task = foundry.launch(['task', project.name, 'Fix the app', '--labels', 'os=mac']);
  await until('it says why it waits', () =>
    task.output.stdout.includes('waiting: no worker has the labels gpu, os=mac'),
  );

  await fleet.serve('worker', ['--labels', 'gpu,os=mac', '--lanes', 'campaign']);
  await until('the reason changes', () => task.output.stdout.includes('serves the interactive lane'));
  const suited = await fleet.serve('worker', [], { env: { FOUNDRY_WORKER_LABELS: 'os=mac, gpu' } });
  expect((await task.finished).code).toBe(0);
  const id = /wi_\w+/.exec(task.output.stdout)?.[0] ?? '';
  expect(fleet.claimsOf(id).map(({ worker }) => worker)).toEqual([suited.id]);
  expect(await foundry.item(id)).toMatchObject({ worker: suited.id, labels: ['os=mac'] });
  await fleet.stop();
});

test('each worker keeps to its concurrency, `workers` shows who runs what, and SIGTERM hands work over', async () => {
  const fleet = await TestFleet.start();
  const { foundry } = fleet;
  foundry.write('pacing.json', { max_running: 10 });
  const workers = await Promise.all([1, 2].map(() => fleet.serve('worker', ['--concurrency', '1'])));
  const projects: TestProject[] = [];
  const ids: string[] = [];
  for (let count = 0; count < 3; count++) {
    const project = await TestProject.create(foundry, { execute });
    projects.push(project);
    ids.push(await project.submit());
    if (count < 2) await project.pausedAt('work');
  }
  const [first = '', second = '', third = ''] = ids;
  expect(await foundry.item(third)).toMatchObject({ state: 'queued', reason: 'workers at capacity 2/2' });
  const [leaving, staying] = [await fleet.holderOf(first), await fleet.holderOf(second)];
  expect(new Set([leaving, staying])).toEqual(new Set(workers));
  expect((await foundry.cli(['workers'])).stdout).toMatch(
    new RegExp(`${leaving.id} +alive +1/1 .*\n  ${first} `),
  );

  // The other worker is full, but no cap delays a takeover.
  expect(await leaving.stop()).toBe(0);
  await until('the run is handed over', () => fleet.claimsOf(first).at(-1)?.worker === staying.id);
  expect(await foundry.json(['workers'])).toMatchObject({
    workers: [{ id: staying.id, pid: staying.pid, concurrency: 1, items: [{ id: first }, { id: second }] }],
    unattended: [],
  });
  expect(projects.flatMap(({ agentPids }) => agentPids.map(isAlive))).toEqual([true, true]);
  for (const project of projects) project.release('work');
  for (const id of ids) expect((await foundry.settled(id)).state).toBe('landed');
  expect(projects.map(({ launches }) => launches.join())).toEqual(Array(3).fill('execute,review'));
  await fleet.stop();
});

test('with no worker nothing is shown as running, and a run whose worker is gone says what it waits for', async () => {
  const fleet = await TestFleet.start();
  const { foundry } = fleet;
  const project = await TestProject.create(foundry, { execute, registry: { labels: ['gpu'] } });
  const id = await project.submit();
  expect((await foundry.cli(['status'])).stderr).toContain('no worker is alive');
  expect(await foundry.json(['health'])).toMatchObject({
    ok: false,
    checks: [{ ok: true }, { ok: false }, { ok: true }, { ok: true }],
  });
  const [suited] = await Promise.all([fleet.serve('worker', ['--labels', 'gpu']), fleet.serve('worker')]);
  await project.pausedAt('work');
  await suited.kill('SIGKILL');
  expect(await foundry.item(id)).toMatchObject({
    state: 'running',
    reason: 'its worker is gone, and no worker has the label gpu',
  });
  expect((await foundry.cli(['workers'])).stdout).toContain(`1 item to be taken over:\n  ${id}`);
  suited.spawn();
  project.release('work');
  expect((await foundry.settled(id)).state).toBe('landed');
  await fleet.stop();
});

test('two APIs and two schedulers admit each request once and keep the cap', async () => {
  const fleet = await TestFleet.start();
  const { foundry } = fleet;
  const [second] = await Promise.all([
    fleet.serveSecondApi(),
    ...['scheduler', 'worker', 'worker'].map((name) => fleet.serve(name)),
  ]);
  const projects = [
    await TestProject.create(foundry),
    await TestProject.create(foundry),
    await TestProject.create(foundry),
  ];

  const pairs = await Promise.all(
    Array.from({ length: 30 }, (_, index) => {
      const request = {
        event_type: 'execution_requested',
        project: projects[index % 3]?.name,
        payload_json: '{"prompt":"Fix the app"}',
        throttle: 1,
        idempotency_key: `request-${index}`,
      };
      return Promise.all([foundry.client.emit(request), second.emit(request)]);
    }),
  );
  for (const [a, b] of pairs) {
    expect([a.work_item_id, a.duplicate]).toEqual([b.work_item_id, !b.duplicate]);
    expect((await foundry.settled(a.work_item_id)).state).toBe('landed');
  }
  await fleet.stop();
  const changes = foundry
    .events()
    .flatMap(({ event_type }) => ({ work_item_started: 1, work_item_settled: -1 })[event_type] ?? []);
  expect(changes).toHaveLength(60);
  expect(
    Math.max(...changes.map((_, index) => changes.slice(0, index).reduce((sum, change) => sum + change, 0))),
  ).toBe(2);
});

test('a worker that cannot reach Redis holds no item up', async () => {
  const fleet = await TestFleet.start();
  const env = { FOUNDRY_REDIS_URL: `unix://${fleet.foundry.folder}/absent.sock` };
  const cutOff = await fleet.serve('worker', [], { env });
  const project = await TestProject.create(fleet.foundry);
  const id = await project.submit();
  const healthy = await fleet.serve('worker');
  expect(await fleet.foundry.settled(id)).toMatchObject({ state: 'landed', worker: healthy.id });
  await until('it is listed as silent', async () =>
    (await fleet.foundry.extensions.listWorkers({})).workers.some(
      (each) => each.id === cutOff.id && each.state === 'silent',
    ),
  );
  await fleet.stop('SIGKILL');
});

test('a check leads its own process group, and may signal it', async () => {
  const fleet = await TestFleet.start();
  await fleet.serve('worker');
  const command = ['bash', '-c', `set -e; sleep 600 & trap 'trap "" TERM; kill -- -$$' EXIT; echo ok`];
  const project = await TestProject.create(fleet.foundry, {
    config: { checks: [{ name: 'test', command }] },
  });
  expect((await project.run()).state).toBe('landed');
  await fleet.stop();
});

test('bad worker flags are refused by name', async () => {
  const fleet = await TestFleet.start();
  const refusals = await Promise.all(
    [
      ['worker', '--lanes', 'campain'],
      ['worker', '--concurrency', '0'],
      ['worker', '--labels', 'two words'],
      ['api', '--labels', 'gpu'],
    ].map((args) => fleet.foundry.cli(['serve', ...args])),
  );
  expect(refusals.map(({ code, stderr }) => [code, stderr])).toEqual(
    ['did you mean "campaign"', 'from 1 to 256', 'is not a label', 'only for a worker'].map((text) => [
      2,
      expect.stringContaining(text),
    ]),
  );
  await fleet.stop();
});
