// Agents that a command launches itself obey the same caps and holds as queued work.
import { expect, test } from '@jest/globals';
import { TestAdapter } from '#test/adapter';
import { TestFoundry } from '#test/foundry';
import { isAlive } from '#test/processes';
import { JOURNEY, TestProduct } from '#test/product';
import { resultFile, TestProject } from '#test/project';
import { scratchFolder, writeFiles } from '#test/scratch';
import { until } from '#test/wait';

const COSTLY = { usage: { cost_usd: 10 } };

function providerRun(adapter: TestAdapter, definition?: object) {
  const root = scratchFolder();
  writeFiles(root, {
    '.foundry/providers.json': JSON.stringify({ adapters: [adapter.definition(definition)] }),
  });
  return ['provider', 'run', '--adapter', 'scripted', '--prompt', 'ask', '--project', root];
}

test('past the daily cap, neither a provider task nor a product launches, with no daemon', async () => {
  const foundry = await TestFoundry.prepare();
  foundry.write('pacing.json', { daily_usd: 1 });
  const adapter = new TestAdapter({ ask: COSTLY });
  const product = await TestProduct.create(foundry, {
    'Research: sources': { ...JOURNEY['Research: sources'], ...COSTLY },
  });

  // Its first turn spends the cap, so its second does not start.
  expect(await product.json('run')).toMatchObject({
    success: false,
    message: expect.stringContaining('daily budget spent'),
  });
  const refused = await foundry.cli(providerRun(adapter));
  expect([refused.code, refused.stderr]).toEqual([
    1,
    expect.stringMatching(/daily budget spent.*foundry pacing set/),
  ]);
  expect([product.adapter.turns, adapter.turns]).toEqual([['Research: sources'], []]);

  foundry.write('pacing.json', { daily_usd: 100 });
  expect((await product.json('run')).success).toBe(true);
  expect((await foundry.json(providerRun(adapter))).status).toBe('completed');
  expect(product.adapter.turns).toEqual(['Research: sources', 'Research: findings']);
  await foundry.up();
  expect((await foundry.json(['spend'])).total).toMatchObject({ sessions: 3, usd: 20 });
});

test('a provider that is held launches nothing for a command either', async () => {
  const foundry = await TestFoundry.start();
  const project = await TestProject.create(foundry, {
    execute: resultFile({ error: { kind: 'quota', message: 'used up' } }),
  });
  await project.submit();
  await until('the provider is held', () => foundry.events({ event_type: 'provider_held' }).length);
  const args = [
    'provider',
    'run',
    '--adapter',
    project.name,
    '--prompt',
    'ask',
    '--project',
    scratchFolder(),
  ];
  expect((await foundry.cli(args)).stderr).toMatch(/held until .*used up.*pacing resume --provider/);
  expect(project.launches).toEqual(['execute']);
});

test('an adapter that streams its usage is ended at the cap of its request', async () => {
  const foundry = await TestFoundry.prepare();
  const adapter = new TestAdapter({
    ask: { progress: { type: 'progress', usage: { api_dollars: 2 } }, hold: true },
  });
  const api = ['--billing', 'api', '--confirmed', '--allow-api', '--max-api-dollars', '1'];
  expect(await foundry.json([...providerRun(adapter, { billing_modes: ['api'] }), ...api])).toMatchObject({
    status: 'budget_exceeded',
    stop_confirmed: true,
    spend: { usd: 2 },
  });
  expect(isAlive((await adapter.reached('ask')).pid)).toBe(false);
});
