import { expect, test } from '@jest/globals';
import { TestFleet } from '#test/fleet';
import { laneOf } from '#test/lanes';
import { inCheckout, RELEASED } from '#test/processes';
import { FIX, TestProject } from '#test/project';

test('the jobs that the last release left in Redis come to show their items as they are', async () => {
  const fleet = await TestFleet.start({ program: RELEASED });
  const { foundry } = fleet;
  const { lane, reaches } = laneOf(foundry);
  await fleet.serve('worker');
  foundry.write('pacing.json', { lanes: { interactive: { starts_per_hour: 3 } } });
  const failed = await (await TestProject.create(foundry, { execute: 'exit 1' })).run();
  const project = await TestProject.create(foundry, {
    execute: `pause work; ${FIX}; touch "$FOUNDRY_WORK_ITEM"`,
  });
  const [running, waiting] = [await project.submit(), await project.submit()];
  await project.pausedAt('work');
  await Promise.all([reaches(failed.id, 'completed'), reaches(waiting, 'delayed')]);
  for (const member of fleet.members) if (member !== fleet.redis) await member.stop();

  foundry.program = inCheckout('bin/foundry');
  await foundry.up();
  await Promise.all([reaches(failed.id, 'failed'), reaches(running, 'active'), reaches(waiting, 'waiting')]);
  project.release('work');
  expect((await foundry.settled(waiting)).state).toBe('landed');
  await reaches(running, 'completed');
  expect(project.launches).toEqual(['execute', 'review', 'execute', 'review']);
  expect(await lane.getDelayedCount()).toBe(0);
  await foundry.cli(['down']);
});
