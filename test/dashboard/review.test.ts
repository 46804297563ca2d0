import { beforeAll, expect, test } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import { launchBrowser } from '#test/browser';
import { examine, PHONE, press, signIn, staleTab, startWithHttp } from '#test/dashboard';
import type { TestFoundry } from '#test/foundry';
import { attestationOf } from '#test/owner';
import { blank } from '#test/png';
import { FIX, resultFile, TestProject, verdict } from '#test/project';
import { until } from '#test/wait';

const MARKUP = '<img src=x onerror=alert(1)>';
const costs = (cost_usd: number) =>
  resultFile({ usage: { input_tokens: 9000, output_tokens: 400, cost_usd } });
const SUM = 'export function sum(items: number[]) {\n  let total = 0;\n  return total;\n}\n';

let foundry: TestFoundry;
let browser: Browser;
beforeAll(async () => {
  [{ foundry }, browser] = await Promise.all([startWithHttp(), launchBrowser()]);
});

const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true });
const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const fileCard = (page: Page, path: string) =>
  page.locator('details.file', { has: page.locator('summary code').getByText(path, { exact: true }) });
const successorOf = async (id: string) =>
  (await foundry.client.listWorkItems({ source_kind: 'work_item', source_ref: id })).items;

/** As git counts them, in the words of the page's heading. */
function totalsOf({ repository }: TestProject, from: string, to: string): string {
  const rows = repository.git('diff', '--numstat', '-M', from, to).split('\n');
  const sum = (column: number) =>
    rows.reduce((total, row) => total + (Number(row.split('\t')[column]) || 0), 0).toLocaleString('en');
  return `${rows.length} files +${sum(0)} −${sum(1)}`;
}

test('work is read, sent back with comments, approved as shown, and undone, on a phone', async () => {
  const project = await TestProject.create(foundry, {
    config: { checks: [{ name: 'test', command: 'test -f src/sum.ts' }] },
    files: {
      'src/sum.ts': SUM,
      'test/sum.test.ts': 'expect(sum([])).toBe(0);\n',
      'logo.png': await blank(20, 10).png().toBuffer(),
    },
    execute: `${FIX}; ${costs(0.42)}
if [ $TURN = 1 ]; then
  sed -i.bak 's/let total = 0/const total = items.length/' src/sum.ts; rm src/*.bak
  echo 'expect(sum([1])).toBe(1);' >> test/sum.test.ts
  cp "$NOTES/logo.png" logo.png; git mv other.txt 'café [1].txt'; echo '${MARKUP}' > '${MARKUP}.txt'
  echo 'I made sum count its items.'
else echo '// Adds them up.' >> src/sum.ts; echo 'I followed the comments.'; fi`,
    review: `echo "Read in round $TURN."; ${verdict({ verdict: 'complete' })}`,
  });
  await blank(40, 30).png().toFile(`${project.notes}/logo.png`);
  const first = await project.run({ prompt: 'Mend the sum\n\nIt gives 0.', needs_approval: true });
  const path = `/items/${first.id}/review`;
  const { page, problems } = await signIn(browser, foundry, PHONE);
  await page.goto(path);

  const heading = region(page, 'Changes').getByRole('heading');
  expect(await heading.innerText()).toBe(totalsOf(project, 'main', first.preservation_ref ?? ''));
  expect(await region(page, 'The work').innerText()).toMatch(/It gives 0\.[\s\S]*I made sum count its items/);
  expect(await region(page, 'Verdict').innerText()).toMatch(/complete\s+Read in round 1/);
  await fileCard(page, 'café [1].txt').getByText('renamed from other.txt').waitFor();
  await fileCard(page, 'test/sum.test.ts').getByText('changed test').waitFor();
  await fileCard(page, `${MARKUP}.txt`).locator('td').getByText(MARKUP).waitFor();
  await fileCard(page, 'logo.png').scrollIntoViewIfNeeded();
  const widths = () =>
    page.evaluate<string>(
      "[...document.querySelectorAll('main img')].map((image) => image.naturalWidth).join()",
    );
  await until('both images are shown', async () => (await widths()) === '20,40');

  await page.getByLabel('Filter the files').fill('sum.ts');
  await press(page.getByRole('list', { name: 'Changed files' }).getByRole('button', { name: /^sum\.ts/ }));
  await fileCard(page, 'src/sum.ts').locator('.token.keyword', { hasText: 'const' }).waitFor();
  await press(button(page, 'Comment on src/sum.ts:2'));
  await page.keyboard.type('This counts. It should add.');
  await press(button(page, 'Comment on src/sum.ts, removed line 2'));
  await page.keyboard.type('Keep this.');
  await page.getByLabel('A note for the agent').fill('Nearly.');
  await page.reload();
  await press(button(page, 'Approve and land'));
  await page.getByRole('alert').getByText('Approving would drop what you wrote').waitFor();
  await press(button(page, 'Dismiss'));
  await press(button(page, 'Split'));
  await fileCard(page, 'src/sum.ts').locator('table.diff-split').waitFor();
  const findings = await examine(page, 'review');
  await press(button(page, 'Unified'));

  const stale = await staleTab(page, path, 'Read in round 1');
  await page.bringToFront();
  await press(button(page, 'Send 2 comments back'));
  await region(page, 'Verdict').getByText('Read in round 2').waitFor();
  const [sentBack, ...others] = await successorOf(first.id);
  const second = await foundry.settled(sentBack?.id ?? '');
  expect(others).toEqual([]);
  expect(project.note('prompt-execute-2').replace(/^\s+/gm, '')).toContain(
    'Nearly.\nsrc/sum.ts:2\n> const total = items.length;\nThis counts. It should add.\nsrc/sum.ts, removed line 2\n> let total = 0;\nKeep this.',
  );
  await stale.getByLabel('A note for the agent').fill('');
  await press(button(stale, 'Approve and land'));
  await stale.getByRole('alert').getByText(second.id).waitFor();
  await stale.close();

  // The owner adds to the work's branch after the page has shown it.
  const { repository } = project;
  await region(page, 'Changes')
    .getByText(second.revision?.slice(0, 10) ?? '')
    .waitFor();
  repository.git('switch', '--quiet', second.preservation_ref ?? '');
  const edited = repository.commit({ 'unseen.txt': 'unseen\n' });
  repository.git('switch', '--quiet', 'main');
  await press(button(page, 'Approve and land'));
  await page
    .getByRole('alert')
    .getByText(/is at revision/)
    .waitFor();
  await fileCard(page, 'unseen.txt').waitFor();
  expect(await successorOf(second.id)).toEqual([]);
  await press(button(page, 'Approve and land'));
  await button(page, 'Undo this commit').waitFor();
  const tree = repository.git('rev-parse', `${edited}^{tree}`);
  expect(repository.git('rev-parse', 'main^{tree}')).toBe(tree);
  expect((await attestationOf(foundry, project)).approval).toMatchObject({ tree });
  expect(await heading.innerText()).toBe(totalsOf(project, 'main^', 'main'));

  const [landing] = await successorOf(second.id);
  const shown = await foundry.json(['queue', 'show', landing?.id ?? '']);
  await page.goto(`/items/${first.id}`);
  expect(await region(page, 'Attempt 1').innerText()).toMatch(
    /\$0\.42[\s\S]*carried on[\s\S]*Read in round 1/,
  );
  expect(await region(page, 'Attempt 2').innerText()).toMatch(
    /Your note[\s\S]*Keep this\.[\s\S]*Read in round 2/,
  );
  expect(await region(page, 'Approval').innerText()).toContain('landed');
  expect(shown.lineage_spend.usd).toBe(0.84);
  await page.locator('.page-head').getByText('$0.84').waitFor();
  findings.push(...(await examine(page, 'lineage')));
  await press(region(page, 'Attempt 1').getByRole('link', { name: 'Its changes' }));
  await page.getByText('This is not the latest attempt').waitFor();
  expect(await heading.innerText()).toMatch(/^6 files/);

  await page.goto(`/items/${first.id}/diff`);
  await page.getByLabel('Why you undo it').fill('It broke the shop');
  await press(button(page, 'Undo this commit'));
  await page.locator('.page-head').getByText('undone').waitFor();
  expect(repository.git('rev-parse', 'main^{tree}')).toBe(
    repository.git('rev-parse', `${project.firstCommit}^{tree}`),
  );
  expect(repository.git('rev-list', '--count', 'main')).toBe('3');
  expect([project.launches.length, ...findings, ...problems]).toEqual([4]);
});

test('a running task is steered and metered live, and shows every round of its checks', async () => {
  const project = await TestProject.create(foundry, {
    config: {
      checks: [
        {
          name: 'test',
          command:
            'printf "\\033[32m%s\\033[0m\\n" "$(cat other.txt)"; [ "$(cat other.txt)" = other ] || $NOTES/pause queue; ! grep -q clash other.txt',
          retries: 0,
        },
      ],
    },
    execute: `if [ $TURN = 1 ]; then
  printf '\\033[1mone\\033[0m <script>alert(2)</script>\\n'; pause 1; echo two >&2; pause 2; echo three; ${FIX}; pause never
else ${costs(0.17)}; pause 3; fi`,
  });
  const id = await project.submit({ prompt: 'Take your time' });
  const { page, problems } = await signIn(browser, foundry, PHONE);
  await page.goto(`/items/${id}/transcript`);
  const log = page.getByRole('log');
  await log.getByText('one <script>alert(2)</script>', { exact: true }).waitFor();
  project.release('1');
  await log.getByText('two').waitFor();
  project.release('2');
  await log.getByText('three').waitFor();
  const findings = await examine(page, 'transcript');

  await page.getByLabel('A message for the agent').fill('Make it maroon');
  await press(page.getByRole('link', { name: 'Review' }));
  await fileCard(page, 'app.txt').locator('.diff-code-insert', { hasText: 'fixed' }).waitFor();
  await page.goBack();
  await press(button(page, 'Send'));
  await project.pausedAt('3');
  await page
    .locator('.page-head')
    .getByText(/\$0\.17.*9,400 tokens|9,400 tokens.*\$0\.17/)
    .waitFor();
  expect((await foundry.item(id)).messages).toEqual(['Make it maroon']);
  expect(project.note('prompt-execute-2')).toContain('Make it maroon');

  project.repository.commit({ 'other.txt': 'moved\n' });
  project.release('3');
  await page.getByText('merge queue, place 1').waitFor();
  project.release('queue');
  const { receipt = '' } = await foundry.settled(id);
  await page.reload();
  await log.getByText('review with').waitFor();
  expect(await log.innerText()).toMatch(/one <script>.*\ntwo\nthree/);

  await press(page.getByRole('link', { name: 'Checks' }));
  expect(project.repository.git('log', '-1', '--format=%B')).toContain(receipt);
  await press(region(page, 'Round 2').locator('summary'));
  expect(await region(page, 'Round 2').innerText()).toMatch(
    new RegExp(`merge queue passed: test\\s+this tree landed[\\s\\S]*${receipt}[\\s\\S]*\\nmoved$`),
  );
  expect(await region(page, 'Round 1').innerText()).not.toMatch(/landed/);
  findings.push(...(await examine(page, 'checks')));
  expect([...findings, ...problems]).toEqual([]);
});

test('a recheck that failed is shown as failed, and every file of a large change opens', async () => {
  const project = await TestProject.create(foundry, {
    config: {
      repairs: 0,
      checks: [{ name: 'test', command: '! { test -e clash.txt && test -e big1.txt; }', retries: 0 }],
    },
    execute:
      'for n in 1 2 3 4 5; do yes "of file $n" | head -2000 | grep -n . > big$n.txt; done; n=100; while [ $n -lt 210 ]; do echo $n > small$n.txt; n=$((n+1)); done; pause work',
  });
  const item = await project.runWhile(() => project.repository.commit({ 'clash.txt': 'clash\n' }));
  const { page, problems } = await signIn(browser, foundry);
  await page.goto(`/items/${item.id}/review`);
  await page.getByRole('heading', { name: '115 files +10,110 −0' }).waitFor();
  expect((await foundry.cli(['queue', 'diff', item.id, '--stat'])).stdout).toContain(
    '115 files changed, 10110 insertions',
  );
  await region(page, 'Verdict').getByText('Checks in the merge queue failed: test').waitFor();
  await press(fileCard(page, 'big5.txt').locator('summary'));
  await page.getByText('2000:of file 5').waitFor();
  await press(button(page, 'Next files'));
  await fileCard(page, 'small144.txt').scrollIntoViewIfNeeded();
  await fileCard(page, 'small144.txt').locator('.diff-code-insert').waitFor();
  await page.keyboard.press('[');
  await fileCard(page, 'small119.txt').locator('.diff-code-insert').waitFor();
  expect(problems).toEqual([]);
});

test('no line is hidden, and no words are dropped between the pages', async () => {
  const project = await TestProject.create(foundry, {
    execute: `${FIX}; printf '// a\\rdiff --git b\\nrun();\\n' > a.js; printf '//\\000\\nrunToo();\\n' > b.js`,
  });
  const { id } = await project.run({ prompt: 'Hide it', needs_approval: true });
  const { page, problems } = await signIn(browser, foundry, PHONE);
  const tab = (name: string) => press(page.locator('.tabs').getByRole('link', { name }));
  await page.goto(`/items/${id}`);
  await press(button(page, 'Close'));
  await press(button(page, 'Reopen Hide it'));
  const note = page.getByLabel('A note for the agent');
  await note.fill('Nearly.');
  await tab('Review');
  await fileCard(page, 'a.js').locator('td', { hasText: 'run();' }).waitFor();
  await press(button(page, 'Show it as text'));
  await fileCard(page, 'b.js').locator('td', { hasText: 'runToo();' }).waitFor();
  expect(await note.inputValue()).toBe('Nearly.');
  await press(button(page, 'Comment on a.js:2'));
  await page.keyboard.type('Drop this.');
  await tab('Overview');
  await press(button(page, 'Send back'));
  await page.getByRole('alert').getByText('You have not sent what you wrote').waitFor();
  await foundry.cli(['pacing', 'pause']);
  await tab('Review');
  await press(button(page, 'Send 1 comment back'));
  await button(page, 'Send to the agent').waitFor();
  const [{ id: next = '' } = {}] = await successorOf(id);

  await tab('Overview');
  const message = page.getByLabel('A message for the agent');
  await message.fill('Go on');
  // The answer is slow, and the next words are typed meanwhile.
  await page.route('**/sayToWorkItem', (route) => message.fill('Go on!').then(() => route.continue()), {
    times: 1,
  });
  await press(button(page, 'Send'));
  await page.getByText('The agent gets your message').waitFor();
  await page.locator('form[aria-busy=false]').waitFor();
  expect(await message.inputValue()).toBe('Go on!');
  await message.fill('Go on');
  await press(button(page, 'Send'));
  await until('it is heard again', async () => (await foundry.item(next)).messages.length === 2);

  const { from_tree, tree } = await foundry.extensions.listChangedFiles({ work_item_id: id });
  for (const wrong of ['path=a.js&status=%3F', 'path=..%2Fa.js', 'path=a%00', 'path=']) {
    const path = `/api/items/${id}/file-diff?from_tree=${from_tree}&tree=${tree}&${wrong}`;
    expect((await page.request.get(path)).status()).toBe(400);
  }
  await foundry.client.cancelWorkItem({ id: next, operator_origin: 'test' });
  await foundry.cli(['pacing', 'resume']);
  expect(problems).toEqual([]);
});

test('an item that is being resumed is not closed behind its successor: its page shows that, stops it, and closes both', async () => {
  const project = await TestProject.create(foundry, { execute: `${FIX}; [ $TURN = 1 ] || pause again` });
  const { id } = await project.run({ needs_approval: true });
  const { page, problems } = await signIn(browser, foundry, PHONE);
  const tab = await staleTab(page, `/items/${id}`, 'Attempt 1');
  const successor = (await foundry.json(['queue', 'resume', id])).id;
  await project.pausedAt('again');
  await press(button(tab, 'Close'));
  await tab.getByRole('alert').getByText(successor).waitFor();
  await press(tab.getByRole('button', { name: /^Stop/ }));
  await tab.locator('.page-head').getByText('stopped').waitFor();
  await press(button(tab, 'Close'));
  await tab.getByText(/^Closed:/).waitFor();
  const { items } = await foundry.client.listWorkItems({ project: project.name });
  expect([...items.map(({ state }) => state), ...problems]).toEqual(['cancelled', 'cancelled']);
});
