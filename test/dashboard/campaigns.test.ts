import { afterEach, beforeAll, expect, test } from '@jest/globals';
import type { Locator, Page } from 'playwright-core';
import { describeCost, describeSpend } from '#domain/spend/describe';
import type { SpendRow } from '#proto/extensions';
import { launchBrowser } from '#test/browser';
import { examine, PHONE, press, signIn, staleTab, startWithHttp } from '#test/dashboard';
import type { TestFoundry } from '#test/foundry';
import { addMission, campaignIn, missionProject, step } from '#test/mission';
import { FIX, resultFile, TestProject, verdict } from '#test/project';
import { until } from '#test/wait';

const MARKUP = '<img src=x onerror=alert(1)>';
const COSTS = resultFile({ usage: { input_tokens: 9000, output_tokens: 400, cost_usd: 0.42 } });
const PLAN = verdict({ decision: 'advance', objective: 'Store the data', reason: 'red' });
const LONG_QUESTION = `Which database? ${'There is much to weigh here. '.repeat(48)}`.trim();
const asks = (finding: string) =>
  verdict({ verdict: 'blocked_on_decision', finding, options: ['SQLite', 'Postgres'] });

let foundry: TestFoundry;
let page: Page;
let problems: string[];
beforeAll(async () => {
  const [started, browser] = await Promise.all([startWithHttp(), launchBrowser()]);
  foundry = started.foundry;
  ({ page, problems } = await signIn(browser, foundry, PHONE));
});
afterEach(() => expect(problems.splice(0)).toEqual([]));

const button = (name: string, within: Page | Locator = page) =>
  within.getByRole('button', { name, exact: true });
const field = (label: string, within = page) => within.getByLabel(label, { exact: true });
const region = (name: string) => page.getByRole('region', { name, exact: true });
const unfold = (title: string) => page.locator('summary').getByText(title, { exact: true }).click();
const stored = async (name: string) => (await foundry.client.getCampaign({ name })).campaign;
const look = async (name: string) => problems.push(...(await examine(page, name)));

/** Presses once the last press has been dealt with, as a button does nothing until then. */
async function act(name: string, within: Page | Locator = page) {
  await press(button(name, within).and(button(name, within).page().locator('[aria-disabled=false]')));
}

test('a campaign is created, answered, given budget, edited and cancelled, and stale tabs are refused', async () => {
  const name = 'keep 100%/data';
  const address = `/campaigns/${encodeURIComponent(name)}`;
  const project = await TestProject.create(foundry, {
    plan: PLAN,
    execute: `${FIX}; echo $TURN > turn.txt; [ $TURN != 3 ] || pause work; ${COSTS}`,
    review: `if [ $TURN = 1 ]; then ${asks(LONG_QUESTION)}\nelse ${asks('And for the tests?')}\nfi`,
  });
  await page.goto('/campaigns');
  await page.getByRole('link', { name: 'New campaign' }).click();
  await field('Project').selectOption(project.name);
  await button('Add a gate').click();
  const typed = {
    Name: name,
    Mission: `Keep the data ${MARKUP}`,
    Owner: 'owner',
    'Gate 1': 'grep -q fixed app.txt',
    'Gate 2': 'test -f turn.txt',
    'Review statement 1': 'It reads well',
    Dollars: '5',
    'Escalation rules': 'A format would change\nMoney',
    Context: 'other.txt',
    'Reviews it': 'nobody',
  };
  for (const [label, text] of Object.entries(typed)) await field(label).fill(text);
  await field('Gate 2 is optional').check();
  await act('Create and start');
  await page
    .getByRole('alert')
    .getByText(/nobody/)
    .waitFor();
  await page.reload();
  await field('Reviews it').fill(project.name);
  await look('new campaign');
  await act('Create and start');

  await page.getByRole('heading', { name: 'It has a question' }).waitFor();
  await act('Pause');
  await region('Paused').getByText(LONG_QUESTION).waitFor();
  await act('Decide and advance');
  await page.getByRole('alert').getByText('Choose or write your decision first.').waitFor();
  await look('paused campaign');
  const stale = await staleTab(page, address, 'It has a question');
  await field('SQLite').check();
  await act('Decide and advance');
  await page.getByRole('heading', { name: 'And for the tests?' }).waitFor();
  expect(project.note('prompt-formation-2')).toMatch(/SQLite\s+That answers: Which database\?/);

  await stale.getByLabel('Your decision').fill('Meant for the first');
  await act('Decide and advance', stale);
  await stale.getByRole('alert').getByText('has asked something else since').waitFor();
  await stale.getByRole('heading', { name: 'And for the tests?' }).waitFor();
  await stale.locator('details').getByText('Meant for the first').waitFor();
  expect(await stale.getByLabel('Your decision').inputValue()).toBe('');
  await stale.close();
  const resumed = await foundry.cli(['campaign', 'resume', name, '--asked-at', '2020-01-01T00:00:00Z']);
  expect(resumed.stderr).toContain('has asked something else since');

  await page.goto('/');
  const card = page.getByRole('article', { name, exact: true });
  await card.locator('a.title').focus();
  await page.keyboard.type('rIn memory');
  await page.keyboard.press('Escape');
  await card.hover();
  await page.keyboard.press('s');
  await project.pausedAt('work');
  await page.locator('[data-entry=left]').getByRole('heading', { name: 'And for the tests?' }).waitFor();
  await page.mouse.move(0, 0);
  await card.waitFor({ state: 'detached' });

  const staleEdit = await staleTab(page, `${address}/edit`, 'Escalation rules');
  await page.goto(address);
  await unfold('Add budget');
  await field('More dollars').fill('0.1');
  await field('More stalled cycles').fill('2');
  await act('Add');
  await region('Timeline').getByText('stall limit from 3 to 5, cost from $5.00 to $5.10').waitFor();
  await foundry.cli(['campaign', 'raise', name, '--add-cycles', '1']);

  await field('Mission', staleEdit).fill('Keep it all');
  await act('Save', staleEdit);
  await staleEdit.getByRole('alert').getByText('has been changed since you opened it').waitFor();
  expect((await stored(name))?.mission).toBe(typed.Mission);
  problems.push(...(await examine(staleEdit, 'edit campaign')));
  await act('Save', staleEdit);
  await staleEdit.getByText(`Saved ${name}.`).waitFor();
  await staleEdit.close();

  await unfold('Cancel');
  await field('Why it is cancelled').fill('No longer needed');
  await field('Stop what is running, and keep its work').check();
  await look('active campaign');
  await act('Cancel for good');
  await page.getByText(`Cancelled ${name}.`).waitFor();
  await region('Timeline').getByText('No longer needed').waitFor();

  const shown = await foundry.json(['campaign', 'show', name]);
  expect(JSON.parse(shown.definition_json)).toEqual({
    name,
    project: project.name,
    mission: 'Keep it all',
    authorized_by: 'owner',
    done_evidence: [
      { kind: 'gate', command: typed['Gate 1'] },
      { kind: 'gate', command: typed['Gate 2'], required: false },
      { kind: 'review', statement: 'It reads well' },
    ],
    budget: { max_usd: 5.1, max_stalled_cycles: 5, max_cycles: 21 },
    escalation: ['A format would change', 'Money'],
    context_paths: ['other.txt'],
    providers: { review: project.name },
  });
  const actions = ['paused', 'resumed', 'raised', 'raised', 'cancelled'];
  const decisions = ['SQLite', 'In memory', 'Changed mission: edited in the dashboard', 'No longer needed'];
  expect(shown).toMatchObject({
    status: 'cancelled',
    history: actions.map((action) => ({ action })),
    owner_decisions: decisions.map((decision) => ({ decision })),
  });
  await page.getByRole('button', { name: 'Show all' }).click();
  const titles = await region('Timeline').locator('.row-title:not(:has(a))').allTextContents();
  const decision = 'Decision by owner';
  expect(titles).toEqual([
    'Cancelled',
    decision,
    'Budget raised',
    'Budget raised',
    decision,
    'Resumed',
    decision,
    'Paused',
  ]);
  expect(project.repository.trunk).toBe(project.firstCommit);
  expect(project.repository.git('show', `${shown.cycles[2].preservation_ref}:turn.txt`).trim()).toBe('3');
});

test('a campaign gets its missing owner, shows a resumed cycle once with its whole cost, and is completed', async () => {
  const project = await TestProject.create(foundry, {
    plan: PLAN,
    execute: `${FIX}; ${COSTS}`,
    review: `if [ $TURN = 1 ]; then ${asks('Which?')}\nelse ${verdict({ verdict: 'complete' })}\nfi`,
  });
  const name = 'orphan';
  const definition = {
    name,
    project: project.name,
    mission: 'Look',
    done_evidence: [{ kind: 'review', statement: 'Fine' }],
  };
  await foundry.client.addCampaign({ definition_json: JSON.stringify(definition) });
  await page.goto(`/campaigns/${name}`);
  await act('Start');
  await field('Its owner').fill('owner');
  await act('Resume and advance');
  await page.getByRole('heading', { name: 'Which?' }).waitFor();
  const [cycle] = (await foundry.client.listWorkItems({ project: project.name, state: 'needs_decision' }))
    .items;
  const resumed = await foundry.json(['queue', 'resume', `${cycle?.id}`, '--note', 'SQLite']);
  await page.getByText('was answered through its cycle').waitFor();

  const entry = region('Timeline').getByRole('listitem').filter({ hasText: 'Store the data' });
  await entry.getByText('2 attempts').waitFor();
  await entry.getByText('at least $0.84').waitFor();
  await entry.getByText(project.repository.trunk.slice(0, 7)).waitFor();
  await page.getByRole('img', { name: 'Budget burn: unknown, at least $0.84' }).waitFor();
  await unfold('Complete');
  await field('Why it is complete').fill('Shipped');
  await act('Complete for good');
  await region('Timeline').getByText('Shipped').waitFor();
  expect(await foundry.json(['campaign', 'show', name])).toMatchObject({
    status: 'completed',
    lineages: [{ item: resumed.id, state: 'landed', attempts: 2, spend: { usd: 0.84 } }],
  });
  await page.goto('/campaigns');
  await page.getByText('completed').waitFor();
  await look('campaigns');
});

test("Spend has the CLI's figures, says what is unknown, and sets the daily caps", async () => {
  const { name: project } = await TestProject.create(foundry);
  const spent = (hoursAgo: number, usd?: number) => {
    const at = new Date(Date.now() - hoursAgo * 3_600_000).toISOString();
    const cost = { usd, basis: usd ? 'provider_reported' : 'unmeasured' };
    const record = {
      version: 1,
      session: at,
      item: 'by hand',
      project,
      provider: 'old',
      at,
      usage: {},
      cost,
    };
    const file = `spend/${at.slice(0, 10)}.jsonl`;
    foundry.write(file, `${foundry.read(file)}${JSON.stringify(record)}\n`);
    return at.slice(0, 10);
  };
  // The first is within seven days of now, and mostly not within seven days of the calendar.
  spent(7 * 24 - 0.25, 3);
  spent(7 * 24 + 0.25, 40);
  const unknownDay = spent(3 * 24);

  await page.goto('/spend');
  await button('7 days').click();
  for (const by of ['day', 'project', 'provider', 'item']) {
    const { rows, total } = await foundry.json(['spend', '--since', '7d', '--by', by]);
    await page.getByText(`The last 7 days: ${describeSpend(total)}.`).waitFor();
    const costs = (rows as SpendRow[]).map(({ spend }) => (spend && describeCost(spend)) ?? 'cost unknown');
    const list = region(`By ${by}`);
    await list.getByRole('listitem').first().waitFor();
    if (costs.length > 8) await list.getByRole('button', { name: 'Show more' }).click();
    expect(await list.locator('.row > .actions').allTextContents()).toEqual(
      by === 'day' ? costs.reverse() : costs,
    );
  }
  const bar = page.getByTitle(`${unknownDay}: 1 agent session, cost unknown`);
  expect(await bar.getAttribute('data-known')).toBe('none');
  expect(await region('By project').getByRole('link', { name: project }).getAttribute('href')).toBe(
    `/projects/${project}`,
  );

  const stale = await staleTab(page, '/spend', 'Tokens a day');
  await field('Dollars a day').fill('12.5');
  await act('Set the caps');
  await page.getByText('of $12.50').waitFor();
  await field('Tokens a day', stale).fill('900000');
  await act('Set the caps', stale);
  await stale.getByText('of 900,000').waitFor();
  expect(await foundry.json(['pacing', 'show'])).toMatchObject({ daily_usd: 12.5, daily_tokens: 900_000 });
  await act('Undo', stale);
  await until(
    'the cap is gone',
    async () => (await foundry.client.getPacing({})).pacing?.daily_tokens === undefined,
  );
  await stale.close();
  await look('spend');
});

test('Memory searches every project in pages, marks matches and traps, and opens records and shelves', async () => {
  const memory = async (call: string, args: object) =>
    JSON.parse(
      (await foundry.extensions.callMemory({ call, arguments_json: JSON.stringify(args) })).result_json,
    );
  const log = (project_key: string, event_type: string, summary: string, details = {}) =>
    memory('log_agent_event', {
      event_json: JSON.stringify({ event_type, project_key, agent: { name: 'test' }, summary, details }),
    });
  const statement = `Cache [match]every[/match] token ${MARKUP}`;
  const [decision_id] = (await log('kiln', 'decision', statement)).decision_ids;
  await memory('override_decision_outcome', {
    decision_id,
    outcome: 'incorrect',
    reason: 'They leak',
    corrected_rule: 'Fetch them',
  });
  await log('anvil', 'checkpoint', 'Planned', {
    open_loops: Array.from({ length: 22 }, (_none, each) => `Port module ${each}`),
  });
  const gap = {
    project_key: 'anvil',
    finding_class: 'gap',
    category: 'tests',
    statement: 'No token test',
    severity: 'high',
  };
  const { finding_id } = await memory('propose_finding', gap);
  await memory('override_finding_confirmation', { finding_id, reason: 'Seen' });

  await page.goto('/memory?project=anvil');
  await region('Confirmed gaps').getByRole('link', { name: 'No token test' }).waitFor();
  await look('memory');
  await page.getByRole('link', { name: '5 of 22: see all' }).click();
  await press(page.getByRole('link', { name: 'Next' }));
  await page.getByText('21 to 22 of 22').waitFor();

  await page.goto('/memory');
  await field('Search memory').fill('module');
  await press(page.getByRole('link', { name: 'Next' }));
  await page.getByText('21 to 22').waitFor();
  await field('Search memory').fill('token');
  const hits = region('Results').getByRole('listitem');
  await hits.filter({ hasText: statement }).getByText('trap', { exact: true }).waitFor();
  expect([await hits.count(), await hits.locator('mark').allTextContents()]).toEqual([2, ['token', 'token']]);
  await look('memory search');
  await field('Project').selectOption('kiln');
  await hits.getByText('No token test').waitFor({ state: 'detached' });
  await page.getByRole('link', { name: statement }).click();
  await page.getByText('They leak').waitFor();
  expect(new URL(page.url()).pathname).toBe(`/memory/${decision_id}`);
  await look('memory record');
  await region('Evidence and links').getByRole('link').click();
  await page.getByRole('heading', { name: 'Event' }).waitFor();
});

test('a plan is previewed, approved as shown, and drawn as it runs', async () => {
  const [api, web] = [await missionProject(foundry, COSTS), await missionProject(foundry, 'pause page')];
  const plan = [step('client', api), step('page', web, 'client')];
  const name = await addMission(foundry, [api, web], [[step('wrong', api)], plan]);
  const address = `/campaigns/${name}`;
  await page.goto(address);
  await act('Show the plan first');
  await page.getByText('Add wrong').waitFor();
  const stale = await staleTab(page, address, 'Add wrong');
  await page.bringToFront();
  await act('Plan again');
  await page.getByText('Add page').waitFor();
  await look('proposed plan');
  await act('Approve the plan', stale);
  await stale.getByRole('alert').getByText('another plan since').waitFor();
  await stale.close();

  await act('Approve the plan');
  await web.pausedAt('page');
  await region('Plan').getByText('running').waitFor();
  expect(await region('Plan').innerText()).toMatch(
    /1 of 2 landed[\s\S]*client\s+landed[\s\S]*\$0\.42[\s\S]*after client/,
  );
  const { stages } = await foundry.json(['campaign', 'show', name]);
  const coding = stages.find(({ stage }: { stage: string }) => stage === 'coding');
  await region('By stage')
    .getByRole('row', { name: 'coding' })
    .getByText(describeCost(coding.spend) ?? '')
    .waitFor();
  await look('running plan');
  web.release('page');
  await campaignIn(foundry, name, 'completed');
  expect([web.repository.show('main', 'page.txt'), api.repository.filesAt().includes('wrong.txt')]).toEqual([
    'page',
    false,
  ]);
});

test("a campaign's gates are tried from its page, which also names a key that has no effect", async () => {
  const done_evidence = [{ kind: 'gate', command: 'grpe old', statement: 'Nothing is old' }];
  const name = await addMission(foundry, [await missionProject(foundry)], [], { done_evidence });
  await page.goto(`/campaigns/${name}`);
  await region('Warnings').getByText('is for a review').waitFor();
  await act('Try the gates');
  await region('Gates tried').getByText('a command was not found').waitFor();
  expect(await region('Gates tried').innerText()).toMatch(/looks wrong[\s\S]*grpe: .*not found/);
  await look('tried gates');
});
