import { expect, test } from '@jest/globals';
import { completeThroughCrashes } from '#test/crashing-campaign';
import { TestFoundry } from '#test/foundry';
import { addMission, missionProject, step } from '#test/mission';
import { inCheckout } from '#test/processes';
import { until } from '#test/wait';

test('a three-cycle campaign completes with every service killed between every two blocks', async () => {
  const crashes = await completeThroughCrashes(/"type":"step_ended"/);
  console.log(`every service was killed ${crashes} times`);
  expect(crashes).toBeGreaterThan(50);
}, 1_800_000);

test('it also does with every service killed after each change to it or to an item', async () => {
  expect(await completeThroughCrashes(/^no journal line/)).toBeGreaterThanOrEqual(14);
}, 300_000);

test('a plan over two projects runs once, in order, with every service killed after each change to it or to an item', async () => {
  const foundry = await TestFoundry.start();
  foundry.write('pacing.json', { max_running: 4, max_per_repository: 2 });
  const [api, web] = [await missionProject(foundry), await missionProject(foundry)];
  const plan = [step('client', api), step('port', web), step('page', web, 'client', 'port')];
  const name = await addMission(foundry, [api, web], [plan]);
  await foundry.cli(['down']);
  const preload = `--require "${inCheckout('test/support/crash-after-write.cjs')}"`;
  await foundry.up({ env: { NODE_OPTIONS: preload, CRASH_AFTER: '^no journal line' } });
  await foundry.client.advanceCampaign({ name }).catch(() => {});

  const isOver = () => api.payloads('campaign_completed').length > 0;
  for (let crashes = 0; !isOver(); crashes = foundry.read('crashes').length)
    await until('the plan gets further', () => isOver() || foundry.read('crashes').length > crashes);
  expect(foundry.read('crashes').length).toBeGreaterThanOrEqual(10);
  expect(JSON.parse(foundry.read('campaigns.json')).campaigns).toMatchObject([
    { cycles_completed: 3, cycles_landed: 3 },
  ]);
  expect([api.launches, web.launches, web.repository.git('log', '-2', '--format=%s', 'main')]).toEqual([
    ['formation', 'execute', 'review', 'formation'],
    ['execute', 'review', 'execute', 'review'],
    'Add page\nAdd port',
  ]);
}, 600_000);
