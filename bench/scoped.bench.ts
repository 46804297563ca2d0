import { statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { say } from '#test/chaos/run';
import { TestFoundry } from '#test/foundry';
import { TestWorkspace } from '#test/scoped';
import { median, timed } from './measure';

const FILES = 50_000;
const ROUNDS = 21;

test('work context costs little more than git status, and sees an edit that kept the size and the time', async () => {
  const workspace = await TestWorkspace.create(await TestFoundry.prepare(), {
    files: { 'app.txt': 'fixed\n' },
    checks: [{ name: 'test', command: 'grep -q fixed app.txt', inputs: ['src'] }],
  });
  const { repository } = workspace;
  const pathOf = (index: number) => `src/module${index % 25}/folder${index % 1000}/file${index}.ts`;
  for (let index = 0; index < FILES; index++)
    workspace.write({ [pathOf(index)]: `export const value = ${index};\n` });
  const edited = join(workspace.path, pathOf(7));
  utimesSync(edited, 1e9, 1e9);
  repository.git('add', '--all');
  repository.git('-c', 'gc.auto=0', 'commit', '--quiet', '--message', 'Grow');
  const [first] = await timed(() => workspace.context());
  await workspace.start();
  await workspace.approve();
  await workspace.work('verify');

  const [status, context]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    status.push((await timed(() => repository.git('status')))[0]);
    const [ms, { evidence }] = await timed(() => workspace.context());
    expect(evidence.status).toBe('current');
    context.push(ms);
  }
  const { size, mtimeMs } = statSync(edited);
  workspace.write({ [pathOf(7)]: 'export const value = 8;\n' });
  utimesSync(edited, 1e9, 1e9);
  expect(statSync(edited)).toMatchObject({ size, mtimeMs });
  const [afterEdit, { evidence }] = await timed(() => workspace.context());

  const [base, own] = [median(status), median(context)];
  say(
    `git status ${base.toFixed(0)} ms; work context ${own.toFixed(0)} ms, ${(own - base).toFixed(0)} ms more`,
  );
  say(`with no cache ${first.toFixed(0)} ms; after an edit ${afterEdit.toFixed(0)} ms`);
  expect(evidence.status).toBe('stale');
  expect(own - base).toBeLessThanOrEqual(400);
}, 600_000);
