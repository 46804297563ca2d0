// The pinned CLIs as a product's specialists, against a scripted model.
import { expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { startModelServer } from '#test/model-server';
import { PINNED_AGENTS, pinnedProgram } from '#test/pinned-agents';
import { PLAN, TestProduct } from '#test/product';

test.each(PINNED_AGENTS)('$kind writes the Plan', async ({ kind, key, env, shell }) => {
  const write = `mkdir -p docs/specs && printf '${PLAN.replaceAll('\n', '\\n')}' > docs/specs/product.md`;
  const model = await startModelServer(({ afterTool }) =>
    afterTool ? { content: 'Written.' } : { toolCalls: [shell(write)] },
  );
  const foundry = await TestFoundry.prepare({ env: { ...env(model.url), [key]: 'dummy' } });
  foundry.defineProvider(kind, { command: [pinnedProgram(kind)], env: [key], billing_modes: ['local'] });
  const product = await TestProduct.create(foundry);
  await product.reach('scope');
  await product.json('configure', '--adapter', kind);

  expect(await product.json('run')).toMatchObject({ success: true, status: 'awaiting_approval' });

  expect((await product.json('review')).content).toBe(PLAN);
  expect(model.requests[0]?.text).toContain('Your role: planner');
});

test('under a subscription, a listed API key does not reach Claude Code', async () => {
  const model = await startModelServer(() => ({ content: 'Billed by use.' }));
  const foundry = await TestFoundry.prepare({
    env: { ...PINNED_AGENTS[0]?.env(model.url), ANTHROPIC_API_KEY: 'dummy' },
  });
  foundry.defineProvider('claude', { command: [pinnedProgram('claude')], env: ['ANTHROPIC_API_KEY'] });
  const ask = (...flags: string[]) =>
    foundry.cli(['provider', 'run', '--adapter', 'claude', '--prompt', 'Hi', '--confirmed', ...flags]);

  expect(await ask('--billing', 'subscription')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('shows no login'),
  });
  expect(model.requests).toEqual([]);
  expect(await ask('--billing', 'api', '--allow-api', '--max-api-dollars', '1')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Billed by use.'),
  });
});
