import { expect, test } from '@jest/globals';
import { TestFleet } from '#test/fleet';
import { laneOf, redisOf } from '#test/lanes';
import { FIX, TestProject } from '#test/project';
import { until } from '#test/wait';

const execute = `pause work; ${FIX}; touch "$FOUNDRY_WORK_ITEM"`;

test('a job is fetched once, in the order of the ledger, while its run goes only to its workers', async () => {
  const fleet = await TestFleet.start();
  const { foundry } = fleet;
  const { lane, reaches } = laneOf(foundry);
  const redis = redisOf(foundry);
  const [bystander, first] = await Promise.all([
    fleet.serve('worker'),
    fleet.serve('worker', ['--labels', 'gpu']),
    fleet.serve('scheduler'),
  ]);
  await foundry.cli(['pacing', 'set', '--lane', 'interactive', '--starts-per-hour', '1']);
  await foundry.json(['pacing', 'pause']);
  const project = await TestProject.create(foundry, { execute, registry: { labels: ['gpu'] } });
  const ahead = await project.submit({ worker_labels: ['absent'] });
  const id = await project.submit();
  await reaches(id, 'waiting');
  await foundry.json(['pacing', 'resume']);
  await project.pausedAt('work');
  await reaches(id, 'active');

  const second = await fleet.serve('worker', ['--labels', 'gpu']);
  await first.kill('SIGKILL');
  await until('the run is taken over', () => fleet.claimsOf(id).length === 2);
  await until(
    "the dead worker's queue is gone",
    async () => (await redis.keys(`*${first.id}*`)).length === 0,
  );
  project.release('work');
  await reaches(id, 'completed');

  const jobsSentTo = async (worker: string) =>
    (await redis.xrange(`bull:worker-${worker}:events`, '-', '+')).filter(
      ([, [, event]]) => event === 'added',
    );
  expect(await jobsSentTo(bystander.id)).toEqual([]);
  expect(await jobsSentTo(second.id)).not.toEqual([]);
  expect((await lane.getJob(`${id}-1`))?.attemptsStarted).toBe(1);
  expect((await lane.getJob(`${ahead}-1`))?.attemptsStarted).toBe(0);
  // BullMQ has counted the one start, and not the takeover.
  expect(await redis.get('bull:interactive:limiter')).toBe('1');
  await fleet.stop();
});

test('after a flush every open item has its job again, whatever the caps, and another scheduler goes on', async () => {
  const fleet = await TestFleet.start();
  const { foundry } = fleet;
  const { lane, reaches } = laneOf(foundry);
  await Promise.all([fleet.serve('worker'), fleet.serve('scheduler')]);
  const failing = await TestProject.create(foundry, { execute: 'exit 1' });
  const failed = await failing.run();
  const project = await TestProject.create(foundry, { execute });
  const [running, waiting] = [await project.submit(), await project.submit()];
  await project.pausedAt('work');
  foundry.write('pacing.json', { lanes: { interactive: { max_running: 1, starts_per_hour: 1 } } });
  await until('the caps are set', () => lane.getGlobalRateLimit());

  await fleet.flushRedis();
  await Promise.all([reaches(failed.id, 'failed'), reaches(running, 'active'), reaches(waiting, 'waiting')]);
  await until('the caps are set again', () => lane.getGlobalRateLimit());
  expect(await lane.getGlobalConcurrency()).toBe(1);
  expect((await lane.getJob(`${failed.id}-1`))?.failedReason).toBe(failed.reason);

  await fleet.scheduler.kill('SIGKILL');
  project.release('work');
  await Promise.all([reaches(running, 'completed'), reaches(waiting, 'completed')]);
  expect(project.launches).toEqual(['execute', 'review', 'execute', 'review']);
  await fleet.stop();
});

test('a stopped run whose worker is gone is settled by a worker without its labels', async () => {
  const fleet = await TestFleet.start();
  const [suited] = await Promise.all([fleet.serve('worker', ['--labels', 'gpu']), fleet.serve('worker')]);
  const project = await TestProject.create(fleet.foundry, {
    execute: `${FIX}; pause work`,
    registry: { labels: ['gpu'] },
  });
  const id = await project.submit();
  await project.pausedAt('work');
  await suited.kill('SIGKILL');
  expect(await fleet.foundry.json(['queue', 'stop', id])).toMatchObject({ state: 'preserved' });
  await fleet.stop();
});
