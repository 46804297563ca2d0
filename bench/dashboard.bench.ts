import { expect, test } from '@jest/globals';
import { launchBrowser } from '#test/browser';
import { say } from '#test/chaos/run';
import { signIn } from '#test/dashboard';
import { TestFoundry } from '#test/foundry';
import { FIX, TestProject } from '#test/project';
import { historicId, writeLongHistory } from './long-history';
import { median } from './measure';

const ROUNDS = 5;

test('with 100,000 items, a 50 MB transcript and a change of 5,000 files, each page is usable within a second', async () => {
  const foundry = await TestFoundry.prepare();
  await writeLongHistory(foundry);
  await foundry.up();
  const project = await TestProject.create(foundry, {
    execute: `yes 'A line of what an agent said, of an ordinary length' | head -c 50000000; echo; echo The last line; ${FIX}`,
  });
  const { id } = await project.run({ prompt: 'The newest task' });
  const paths = Array.from({ length: 5000 }, (_none, n) => `src/part${n % 50}/file${n}.ts`);
  const lines = (n: number) =>
    Array.from({ length: 40 }, (_none, line) => `export const value${line} = ${n * line};\n`);
  const wide = await TestProject.create(foundry, {
    files: Object.fromEntries(paths.map((path, n) => [path, lines(n).join('')])),
    execute: `${FIX}; find src -name '*.ts' -exec sed -i 's/const value7 /const renamed /' {} +`,
  });
  const review = await wide.run({ prompt: 'Rename a value', needs_approval: true });
  const definition = {
    name: 'long',
    project: project.name,
    mission: 'Go on',
    done_evidence: [{ kind: 'review', statement: 'Done' }],
  };
  await foundry.client.addCampaign({ definition_json: JSON.stringify(definition) });
  const { page } = await signIn(await launchBrowser(), foundry);
  const pages = {
    '/': 'The newest task',
    '/queue': 'The newest task',
    [`/items/${id}`]: 'Checks passed',
    [`/items/${review.id}/review`]: '5,001 files.*const renamed',
    [`/items/${id}/transcript`]: 'The last line',
    [`/items/${historicId(7)}`]: 'landed on main',
    '/campaigns/long': 'Nothing has happened yet',
    '/spend': 'project\\d',
    '/queues/queue/interactive?status=completed': 'The newest task',
  };

  const slowest: number[] = [];
  for (const [path, text] of Object.entries(pages)) {
    const times: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      await page.goto('about:blank');
      // The browser's own clock, from the start of the navigation to the frame that has the text.
      await page.goto(path, { waitUntil: 'commit' });
      const shown = await page.waitForFunction(
        (words) =>
          new RegExp(words, 'is').test(document.querySelector('main')?.textContent ?? '') &&
          performance.now(),
        text,
      );
      times.push(Number(await shown.jsonValue()));
    }
    slowest.push(Math.max(...times));
    say(`${path}: median ${median(times).toFixed(0)} ms, slowest ${Math.max(...times).toFixed(0)} ms`);
  }
  expect(Math.max(...slowest)).toBeLessThanOrEqual(1000);
}, 600_000);
