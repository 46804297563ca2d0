import { renameSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { noticeOf, pathOf } from '#domain/notifications/notice';
import { launchBrowser } from '#test/browser';
import { examine, PHONE, press, signIn, staleTab, startWithHttp } from '#test/dashboard';
import { APPRAISE, addExample, FORGE } from '#test/flows';
import type { TestFoundry } from '#test/foundry';
import { GET, startServer } from '#test/network';
import { CHECK, FIX, resultFile, TestProject } from '#test/project';
import { until } from '#test/wait';

const COSTS = resultFile({ usage: { input_tokens: 9000, output_tokens: 400, cost_usd: 0.5 } });
const LONG_QUESTION = `Which database? ${'Each has its price, and --force is no answer. '.repeat(10)}`;
const ask = (finding: string) =>
  `echo '${JSON.stringify({ finding, options: ['SQLite', 'Postgres'] })}' > .foundry/blocker.json`;

/** It does what the objective's first word says. */
const execute = `${COSTS}
case "$(grep -m1 -oE '^(Add|Ask|Fail) .*' "$PROMPT")" in
  Add*) echo x > "$FOUNDRY_WORK_ITEM.txt"; echo 'I added one file.';;
  Ask*) if grep -q 'Version 16' "$PROMPT"; then ${ask('Which port?')}; else ${ask(LONG_QUESTION)}; fi;;
esac`;

let foundry: TestFoundry;
let page: Page;
let problems: string[];
let app: TestProject;
beforeAll(async () => {
  const [started, browser] = await Promise.all([
    startWithHttp({ HTTP_PROXY: (await startServer()).url }),
    launchBrowser(),
  ]);
  foundry = started.foundry;
  foundry.write('pacing.json', { max_running: 4, max_per_repository: 4 });
  app = await TestProject.create(foundry, { execute, files: { 'app.txt': 'fixed\n' } });
  ({ page, problems } = await signIn(browser, foundry, PHONE));
});

const card = (name: string | RegExp, on = page) => on.getByRole('article', { name });
const button = (name: string | RegExp, label: string, on = page) =>
  card(name, on).getByRole('button', { name: label, exact: true });
const told = (text: string | RegExp, on = page) => on.getByLabel('Notices').getByText(text).waitFor();
const becomes = (id: string, state: string) =>
  until(`${id} is ${state}`, async () => (await foundry.item(id)).state === state);
const links = (type: string) =>
  foundry.events({}).flatMap((event) => {
    const notice = noticeOf(event);
    return notice?.type === type ? pathOf(notice) : [];
  });

/** Presses a button once the press before it is over. */
async function act(name: string | RegExp, label: string, on = page): Promise<void> {
  await on.locator('button[aria-disabled=true]:visible').first().waitFor({ state: 'detached' });
  await press(button(name, label, on));
}

test('a night is reported as the CLI reports it, and cleared by pointer, by keyboard and in bulk', async () => {
  await page.getByText('Nothing needs you.').waitFor();
  const [landed, pear, plum, question, failure] = await Promise.all([
    app.run({ prompt: 'Add apple' }),
    app.run({ prompt: 'Add pear', needs_approval: true }),
    app.run({ prompt: 'Add plum', needs_approval: true }),
    app.run({ prompt: 'Ask me' }),
    app.run({ prompt: 'Fail <b>now</b>' }),
  ]);
  await page.getByText('4 decisions need you.').waitFor();
  const report = await foundry.json(['report']);
  const figures = [report.landed.length, report.needs_owner.length, report.under_way.length];
  await page.getByRole('region', { name: 'Under way' }).waitFor({ state: 'detached' });
  expect(await page.locator('.figures dd').allTextContents()).toEqual([
    ...figures.map(String),
    expect.stringContaining(`$${report.spend.usd.toFixed(2)}`),
  ]);
  expect(await page.getByRole('link', { name: 'Add apple' }).getAttribute('href')).toBe(
    `/items/${landed.id}/review`,
  );
  expect(links('decision')).toEqual(
    expect.arrayContaining([`/items/${pear.id}/review`, `/items/${question.id}`]),
  );
  expect((await page.getByRole('article').first().getByRole('heading').boundingBox())?.y).toBeLessThan(600);
  await card('Add pear').getByText('I added one file.').waitFor();
  await card('Add pear').getByText('+1 −0').waitFor();
  await card('Ask me').getByText('--force is no answer').waitFor();
  expect(await examine(page, 'inbox')).toEqual([]);

  const stale = await staleTab(page, '/', 'Which database?');
  await page.bringToFront();
  await card('Ask me').getByRole('link', { name: 'Ask me' }).focus();
  await page.keyboard.type('2rVersion 16.');
  await page.reload();
  await card('Ask me').getByLabel('A note for the agent').press('Control+Enter');
  await card('Ask me').getByText('Which port?').waitFor();
  expect(app.note('prompt-execute-6')).toMatch(/Postgres\s+Version 16\./);
  await card('Ask me').getByText('2 attempts').waitFor();
  await card('Ask me').getByText('$1.00').waitFor();
  await card('Ask me', stale).getByLabel('A note for the agent').fill('SQLite after all');
  await act('Ask me', 'Resume', stale);
  await told(/since you looked, \w+ has been resumed/, stale);
  await stale.getByText('Which port?').waitFor();
  const notes = await card('Ask me', stale).getByLabel('A note for the agent').all();
  expect((await Promise.all(notes.map((note) => note.inputValue()))).sort()).toEqual([
    '',
    'SQLite after all',
  ]);
  await stale.close();

  await act('Fail', 'Close');
  await told('Closed: Fail <b>now</b>');
  expect((await foundry.json(['report'])).needs_owner).toHaveLength(3);
  await press(page.getByRole('button', { name: 'Undo' }));
  await becomes(failure.id, 'failed');

  await act('Add pear', 'Approve and land');
  await becomes(pear.id, 'landed');
  expect(app.repository.filesAt()).toContain(`${pear.id}.txt`);
  await card('Add pear').waitFor({ state: 'detached' });

  await page.keyboard.type('kkjx');
  await page.getByText('1 of 3').waitFor();
  await page.getByLabel('Select all 3').check();
  await page.mouse.move(0, 0);
  await page.keyboard.press('a');
  await told(/Approved 1 of 3\. Refused: .*Ask me.*does not await approval.*Fail/);
  await becomes(plum.id, 'landed');
  await page.getByText('2 of 2').waitFor();
  expect(await examine(page, 'inbox with a selection')).toEqual([]);
  await press(page.getByRole('button', { name: 'Close the selected' }));
  await page.getByText('Nothing needs you.').waitFor();
  expect((await foundry.item(question.id)).state).toBe('cancelled');
  await page.locator('button[aria-disabled=false]', { hasText: 'Undo' }).waitFor();
  await page.keyboard.press('z');
  await told('Reopened 2 of 2.');
  expect((await foundry.item(question.id)).state).toBe('needs_decision');
  await foundry.cli(['queue', 'close', '--project', app.name, '--reason', 'Done']);
  await press(page.getByRole('button', { name: 'Mark as seen' }));
  await page.getByText('Nothing new has landed.').waitFor();
  expect(problems).toEqual([]);
});

test('whatever stops work is there, as in the report, and is settled in place', async () => {
  const create = TestProject.create.bind(TestProject, foundry);
  const [limited, red, sandboxed, gone, costly] = await Promise.all([
    create({
      execute: `if [ $TURN = 1 ]; then ${resultFile({ error: { kind: 'quota', message: 'No credit' } })}; else ${FIX}; fi`,
    }),
    create({ config: { checks: [{ name: 'test', command: 'test -e $NOTES/mended', retries: 0 }] } }),
    create({
      registry: { sandbox: true },
      config: {
        checks: [{ ...CHECK, command: `$NOTES/get http://assets.example.test/ && ${CHECK.command}` }],
      },
    }),
    create({}),
    create({ execute: `${COSTS}; ${FIX}` }),
  ]);
  sandboxed.setNote('get', GET);
  const ids = await Promise.all([
    limited.submit(),
    red.submit(),
    sandboxed.submit({ prompt: 'Download' }),
    costly.submit({ prompt: 'Overspend', max_usd: 0.25 }),
  ]);
  await Promise.all(ids.slice(1).map((id) => foundry.settled(id)));
  await card(`${limited.name} has reached its quota`).waitFor();
  await foundry.cli(['pacing', 'set', '--daily-usd', '0.1']);
  await foundry.cli(['pacing', 'pause', '--lane', 'interactive']);
  await foundry.extensions.sentinelAdd({
    name: 'lost',
    cron: '0 3 1 7 *',
    event_type: 'validation_requested',
    project: gone.name,
  });
  await foundry.client.registryRemove({ name: gone.name });
  renameSync(app.repository.path, `${app.repository.path}-moved`);
  const titles = await until('the checkout is missed', async () => {
    const { stops } = await foundry.json(['report']);
    return stops.length === 6 && stops.map(({ title }: { title: string }) => title);
  });
  await page.reload();
  await page.getByText('2 decisions need you. 6 things stop work.').waitFor();
  expect((await page.locator('article h3').allTextContents()).slice(0, 6)).toEqual(titles);
  expect(await page.locator('main').innerText()).not.toMatch(/ --[a-z]/);
  await until('the cap is notified', () => links('hold').length === 3);
  expect(links('hold').sort()).toEqual(['/', '/', `/projects/${red.name}`]);
  expect(await examine(page, 'inbox with stops')).toEqual([]);

  renameSync(`${app.repository.path}-moved`, app.repository.path);
  red.setNote('mended');
  await card('daily cap').getByLabel('Dollars a day').fill('100');
  await card('Overspend').getByText('Another agent, reviewer or limit').click();
  await card('Overspend').getByLabel('Reviewer').fill(red.name);
  await card('Overspend').getByLabel('Dollars in all').fill('5');
  for (const [name, label, answer] of [
    ['Download', 'Allow assets.example.test', 'may now reach'],
    ['daily cap', 'Raise the cap', 'The cap is raised'],
    ['is red', 'Validate now', 'Checking the trunk'],
    ['lane is paused', 'Resume the lane', 'lane goes on'],
    ['quota', 'Try it now', 'may launch again'],
    ['Overspend', 'Resume', 'Queued again'],
    ['sentinel', 'Disable it', 'Disabled lost'],
  ] as const) {
    await act(name, label);
    await told(answer);
  }
  for (const id of ids) await becomes(id, 'landed');
  await page.getByText('Nothing needs you.').waitFor();
  expect((await foundry.json(['pacing', 'show'])).daily_usd).toBe(100);
  expect([
    red.payloads('validation_requested').filter(({ operator_origin }) => operator_origin === 'dashboard')
      .length,
    costly.launches,
    red.launches.filter((role) => role === 'review').length,
  ]).toEqual([1, ['execute', 'execute'], 2]);
  expect(problems).toEqual([]);
});

test('a selection is resumed and closed by key, each item with the limit that its card proposes', async () => {
  const costly = await TestProject.create(foundry, { execute: `${COSTS}; ${FIX}` });
  const [spent, failed] = await Promise.all([
    costly.run({ prompt: 'Spend too much', max_usd: 0.25 }),
    app.run({ prompt: 'Fail again' }),
  ]);
  async function selectAndPress(name: string, key: string): Promise<void> {
    await page.reload();
    await card(name).getByRole('link', { name }).focus();
    await page.keyboard.press('x');
    await page.getByText(/^1 of \d$/).waitFor();
    await page.keyboard.type(key.repeat(2));
  }
  await selectAndPress('Fail again', 'e');
  await becomes(failed.id, 'cancelled');
  await selectAndPress('Spend too much', 's');
  await until('its agent runs again', () => costly.launches.length === 2);
  await foundry.settled(spent.id);
  await foundry.cli(['queue', 'close', '--project', costly.name, '--reason', 'Done']);
  expect(problems).toEqual([]);
});

test('a flow is approved in the Inbox, and a close and a cancel are taken back', async () => {
  const flow = await TestProject.create(foundry, {
    execute: FORGE,
    plan: APPRAISE,
    config: { checks: [{ name: 'summary', command: 'test -f GUIDES.md' }] },
  });
  await addExample(foundry, flow.repository);
  flow.release('work');
  const [, { id }] = await Promise.all([
    flow.run({ prompt: 'Write a guide', flow_run: { flow: 'guide' } }),
    app.run({ prompt: 'Add fig', needs_approval: true }),
  ]);
  await act('Write a guide', 'Ask for changes');
  await told('Write your feedback or your reason first.');
  await act('Write a guide', 'Approve');
  await until('the guide lands', () => flow.repository.filesAt().includes('guides/sums.md'));

  await foundry.cli(['pacing', 'pause']);
  const successor = (await foundry.json(['queue', 'resume', id])).id;
  await foundry.client.closeWorkItem({ id, reason: 'no', operator_origin: 'test', stop_successor: true });
  expect(await foundry.json(['queue', 'reopen', id])).toMatchObject({ state: 'needs_decision', successor });
  await page.goto('/queue');
  await press(page.getByRole('button', { name: 'Cancel Add fig' }));
  await becomes(successor, 'cancelled');
  await press(page.getByRole('button', { name: 'Undo' }));
  await becomes(successor, 'queued');
  expect(problems).toEqual([]);
});
