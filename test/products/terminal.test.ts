import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { TestAdapter } from '#test/adapter';
import { TestFoundry } from '#test/foundry';
import { isAlive } from '#test/processes';
import { IDEA, JOURNEY, PLAN, SOURCES, TestProduct } from '#test/product';
import { CTRL_C, CTRL_D, inPseudoTerminal, TAB, UP } from '#test/pseudo-terminal';
import { writeFiles } from '#test/scratch';
import { until } from '#test/wait';

async function opened(foundry: TestFoundry) {
  const terminal = inPseudoTerminal(foundry);
  await terminal.shows('foundry> ');
  return terminal;
}

test('slash commands take an idea to a product, and approve only what was shown', async () => {
  const foundry = await TestFoundry.prepare();
  const adapter = new TestAdapter(JOURNEY);
  const terminal = await opened(foundry);
  await terminal.enter('/run', 'no product is selected');
  await terminal.enter(
    `/new "Word count" --idea "${IDEA}; $HOME isn't \`x\`" --adapter scripted --providers ${adapter.registry()}`,
    'Next: /run',
  );
  expect(foundry.read('products/word-count/docs/product/idea.md')).toContain("; $HOME isn't `x`");
  await terminal.enter('/run', 'Next: /review');
  await terminal.enter('/approve', 'read it with /review first');
  await terminal.enter('/review', 'Revision: ');
  writeFiles(foundry.home, {
    'products/word-count/docs/specs/product.md': `${PLAN}\n\u001b]0;title\u0007Edited.\n`,
  });
  await terminal.enter('/approve', 'stale');
  await terminal.enter('/review', 'Edited.');
  expect(terminal.raw()).not.toContain('\u001b]0;');
  await terminal.enter('/approve', 'Approved the Plan.');
  await terminal.enter('/configure --role build=frontend', 'pending  frontend');
  await terminal.enter('/run', 'Next: /review');
  await terminal.enter('/review\r/approve\r/run', 'Next: foundry registry add');
  await terminal.enter('/projects', 'word-count  completed');
  await terminal.enter('/roles', 'quality-gate');
  await terminal.enter('/providers', 'scripted  agent-runtime');
  await terminal.enter('/recover', 'needs no recovery');
  terminal.press('/exit\r');
  expect(await terminal.exited).toBe(0);
});

test('it answers during a run, which /stop, Ctrl+C and leaving each end', async () => {
  const foundry = await TestFoundry.prepare();
  const product = await TestProduct.create(foundry, {
    'Research: sources': { output: SOURCES, hold: true, child: true },
  });
  const terminal = await opened(foundry);
  await terminal.enter(`/use ${product.slug}`, 'Next: /run');

  for (const [index, keys] of ['/stop\r', CTRL_C, CTRL_D].entries()) {
    terminal.press('/run\r');
    const { pid, child = 0 } = await product.adapter.reached('Research: sources', index + 1);
    await terminal.enter('/projects', `${product.slug}  running`);
    await terminal.enter('/run', 'is running; wait, or /stop it');
    terminal.press(keys);
    await terminal.shows('Research was stopped');
    expect([isAlive(pid), isAlive(child)]).toEqual([false, false]);
  }
  expect(await terminal.exited).toBe(0);
  expect(await product.json('status')).toMatchObject({ status: 'interrupted' });
});

test.each([[[]], [['run']]])('closing the window of foundry %j stops its run in order', async (verb) => {
  const foundry = await TestFoundry.prepare();
  const product = await TestProduct.create(foundry, { 'Research: sources': { hold: true } });
  const terminal = inPseudoTerminal(foundry, verb.length > 0 ? [...verb, product.slug] : []);
  if (verb.length === 0)
    await terminal.shows('foundry> ').then(() => terminal.press(`/use ${product.slug}\r/run\r`));
  await product.adapter.reached('Research: sources');
  terminal.hangUp();
  await until('the run has ended', async () => (await product.json('status')).status !== 'running');
  expect(await product.json('status')).toMatchObject({ status: 'interrupted' });
});

test('it completes and remembers commands, runs no free text, and shows the queue', async () => {
  const foundry = await TestFoundry.prepare();
  const product = await TestProduct.create(foundry);
  const terminal = await opened(foundry);
  await terminal.enter('touch made-by-text', 'never run or sent to a model');
  await terminal.enter('/rn', 'did you mean "/run"');
  await terminal.enter('/new x --idea two words --adapter claude', 'put quotes around');
  await terminal.enter('/queue', 'foundry up');
  await foundry.up();
  await terminal.enter('/queue', (await foundry.cli(['queue'])).lastLine);
  await terminal.enter('/campaigns', (await foundry.cli(['campaign', 'list'])).lastLine);
  await terminal.enter('/help', 'Stop any run, and leave');
  terminal.press(`/not this${CTRL_C}/use wo`);
  await terminal.shows('/use wo');
  terminal.press(TAB);
  await terminal.shows(product.slug.slice(2));
  await terminal.enter('', 'Next: /run');
  terminal.press(CTRL_D);
  await terminal.exited;

  const again = await opened(foundry);
  again.press(UP);
  await again.shows(`/use ${product.slug}`);
  expect(foundry.read('terminal-history.json')).not.toContain('made-by-text');
  expect(existsSync(join(foundry.folder, 'made-by-text'))).toBe(false);
  expect(product.adapter.seen).toEqual([]);
});
