import { beforeAll, expect, test } from '@jest/globals';
import type { Browser } from 'playwright-core';
import { launchBrowser } from '#test/browser';
import { examine, signIn, startWithHttp } from '#test/dashboard';
import { APPRAISE, addExample, FORGE } from '#test/flows';
import type { TestFoundry } from '#test/foundry';
import { FIX, resultFile, TestProject, verdict } from '#test/project';
import { until } from '#test/wait';

const MARKUP = '<img src=x onerror=alert(1)>';
const COSTS = resultFile({ usage: { input_tokens: 9000, output_tokens: 400, cost_usd: 0.42 } });
const QUESTION = {
  verdict: 'blocked_on_decision',
  finding: 'Which database?',
  options: ['SQLite', 'Postgres'],
};

let foundry: TestFoundry;
let browser: Browser;
beforeAll(async () => {
  [{ foundry }, browser] = await Promise.all([startWithHttp(), launchBrowser()]);
});

async function escalatedCampaign(name: string) {
  const project = await TestProject.create(foundry, {
    execute: `${FIX}; ${COSTS}`,
    plan: `if grep -q fixed app.txt; then ${verdict({ decision: 'done', reason: 'fixed' })}\nelse ${verdict({ decision: 'advance', objective: 'Store the data', reason: 'red' })}\nfi`,
    review: `if [ $TURN = 1 ]; then ${verdict(QUESTION)}\nelse ${verdict({ verdict: 'complete' })}\nfi`,
  });
  const definition = {
    name,
    project: project.name,
    mission: `Keep the data ${MARKUP}`,
    done_evidence: [{ kind: 'gate', command: 'grep -q fixed app.txt' }],
    budget: { max_usd: 5 },
    authorized_by: 'owner',
  };
  await foundry.client.addCampaign({ definition_json: JSON.stringify(definition) });
  await foundry.client.advanceCampaign({ name, operator_origin: 'test' });
  await until(
    'it escalates',
    async () => (await foundry.client.getCampaign({ name })).campaign?.status === 'escalated',
  );
  return project;
}

test('a task is submitted and seen to land, live, with markup shown as text', async () => {
  const project = await TestProject.create(foundry, {
    execute: `echo '<script>alert(2)</script>'; pause work; echo later; ${FIX}; echo x > '${MARKUP}.txt'; ${COSTS}`,
  });
  const { page, problems } = await signIn(browser, foundry);
  await page.getByText('Nothing needs you.').waitFor();
  await page.keyboard.press('n');
  await page.locator('#new-task textarea:focus').fill(`Fix ${MARKUP}`);
  await page.getByLabel('Project').selectOption(project.name);
  await page.getByRole('button', { name: 'Queue task' }).click();

  await page
    .getByRole('region', { name: 'Running' })
    .getByRole('link', { name: `Fix ${MARKUP}` })
    .click();
  await page.getByRole('link', { name: 'Transcript' }).click();
  await page.getByRole('log').getByText('<script>alert(2)</script>').waitFor();
  project.release('work');
  await page.getByRole('log').getByText('later').waitFor();
  await page.getByText('landed', { exact: true }).waitFor();

  await page.getByRole('link', { name: 'Diff' }).click();
  await page.locator('summary').getByText(`${MARKUP}.txt`).waitFor();
  await page.getByText('+fixed').waitFor();
  await page.getByRole('link', { name: 'Checks' }).click();
  const [item] = (await foundry.client.listWorkItems({ project: project.name })).items;
  await page.reload();
  await page.getByText(`${item?.receipt}`).waitFor();
  await page.keyboard.type('gi');
  await page.getByText('1 commit landed. Today: at least $0.42.').waitFor();
  expect(await page.locator('main img, main script').count()).toBe(0);
  await page.getByRole('button', { name: 'Mark as seen' }).click();
  await page.getByText('Nothing new has landed.').waitFor();
  expect(problems).toEqual([]);
});

test('an escalation is answered in the Inbox, and the campaign goes on', async () => {
  const project = await escalatedCampaign('keep 100%/data');
  const { page } = await signIn(browser, foundry);
  const card = page.getByRole('article', { name: 'keep 100%/data' });
  await card.getByRole('heading', { name: 'Which database?' }).waitFor();
  expect(await page.getByRole('article').count()).toBe(1);
  await card.getByRole('button', { name: 'Decide and advance' }).click();
  await page.getByRole('alert').getByText('Choose or write your decision first.').waitFor();
  await card.getByLabel('SQLite').check();
  await card.getByRole('button', { name: 'Decide and advance' }).click();
  await card.waitFor({ state: 'detached' });

  await page.getByRole('link', { name: 'Campaigns' }).click();
  await page.getByRole('link', { name: 'keep 100%/data' }).click();
  await page.getByText('completed', { exact: true }).waitFor();
  await page.getByText('Decision by owner').waitFor();
  await page.getByRole('img', { name: /Budget burn.*\$0\.84/ }).waitFor();
  expect(project.note('prompt-formation-2')).toContain('SQLite');
});

test('open items are resumed with a note and closed, and a hold is lifted, in place', async () => {
  const asks = await TestProject.create(foundry, {
    review: `if [ $TURN = 1 ]; then ${verdict(QUESTION)}\nelse ${verdict({ verdict: 'complete' })}\nfi`,
  });
  const fails = await TestProject.create(foundry, { execute: 'true' });
  const limited = await TestProject.create(foundry, {
    execute: `if [ $TURN = 1 ]; then ${resultFile({ error: { kind: 'quota', message: 'No credit' } })}; else ${FIX}; fi`,
  });
  const { page } = await signIn(browser, foundry);
  const ids = [
    await asks.submit({ prompt: 'Ask me' }),
    await fails.submit({ prompt: 'Fail' }),
    await limited.submit(),
  ];

  const card = (name: string) => page.getByRole('article', { name, exact: true });
  await card('Ask me').getByLabel('Postgres').check();
  await card('Ask me').getByLabel('A note for the agent').fill('Version 16.');
  await card('Ask me').getByRole('button', { name: 'Resume' }).click();
  await card('Fail').getByRole('button', { name: 'Close' }).click();
  await card(`${limited.name} is held`).getByRole('button', { name: 'Try it now' }).click();

  await page.getByRole('region', { name: 'Landed' }).getByRole('link', { name: 'Ask me' }).waitFor();
  await page.getByText('Nothing needs you.').waitFor();
  expect(asks.note('prompt-execute-2')).toMatch(/Postgres\s+Version 16\./);
  expect(
    (await Promise.all(ids.slice(1).map((id) => foundry.settled(id)))).map(({ state }) => state),
  ).toEqual(['cancelled', 'landed']);
});

test('a campaign gets its missing owner', async () => {
  const project = await TestProject.create(foundry, {
    plan: verdict({ decision: 'done', reason: 'it is fine' }),
  });
  const definition = {
    name: 'orphan',
    project: project.name,
    mission: 'Look',
    done_evidence: [{ kind: 'review', statement: 'Fine' }],
  };
  await foundry.client.addCampaign({ definition_json: JSON.stringify(definition) });
  await foundry.client.advanceCampaign({ name: 'orphan', operator_origin: 'test' });
  const { page } = await signIn(browser, foundry);
  await page.getByLabel('Its owner').fill('owner');
  await page.getByRole('button', { name: 'Resume and advance' }).click();
  await until(
    'it completes',
    async () => (await foundry.client.getCampaign({ name: 'orphan' })).campaign?.status === 'completed',
  );
});

test("Bull Board's pause is pacing's, and the Queue holds, releases and stops", async () => {
  const project = await TestProject.create(foundry, { execute: `${FIX}; pause work` });
  const { page, problems } = await signIn(browser, foundry);
  await page.goto('/queues/queue/interactive');
  await page.getByRole('button', { name: /queue actions/i }).click();
  await page.getByRole('menuitem', { name: 'Pause' }).click();
  await page.getByRole('button', { name: 'Confirm' }).click();
  await until(
    'pacing is paused',
    async () => (await foundry.json(['pacing', 'show'])).paused_lanes.join() === 'interactive',
  );

  const id = await project.submit({ prompt: 'Take long' });
  await page.goto('/queues/queue/interactive?status=waiting');
  await page.getByText(`${project.name}: Take long`).waitFor();
  await page.goto('/queue');
  await page
    .getByRole('region', { name: 'Waiting' })
    .getByText(/paused/)
    .waitFor();
  for (const name of ['Hold Take long', 'Release Take long', 'Resume interactive'])
    await page.getByRole('button', { name }).click();
  await project.pausedAt('work');
  const job = `/queues/api/queues/interactive/${id}-1`;
  expect((await (await page.request.get(job)).json()).job.progress).toMatchObject({ step: 'Execute Task' });
  expect(await (await page.request.get(`${job}/logs`)).json()).toContainEqual(
    expect.stringMatching(/^✓ Resolve Gates/),
  );
  await page.getByRole('button', { name: 'Stop Take long' }).click();
  await page.getByRole('region', { name: 'Finished' }).getByText('preserved').waitFor();
  expect(problems).toEqual([]);
});

test('the page says when Foundry is away, and catches up when it is back', async () => {
  const project = await TestProject.create(foundry);
  const { page } = await signIn(browser, foundry);
  await page.getByText('Live', { exact: true }).waitFor();
  const resumed = page.waitForResponse((response) => /\/api\/events\?cursor=\d{4}/.test(response.url()));
  await foundry.cli(['down']);
  await page.getByText('Foundry is not answering, so this may be out of date').waitFor();
  await foundry.up();
  await project.run({ prompt: 'Meanwhile' });
  await resumed;
  await page.getByRole('link', { name: 'Meanwhile' }).waitFor();
  await page.getByText('Live', { exact: true }).waitFor();
});

test('axe finds nothing serious on any page, light and wide or dark and narrow', async () => {
  const project = await escalatedCampaign('second');
  const [cycle] = (await foundry.client.listWorkItems({ project: project.name, state: 'needs_decision' }))
    .items;
  const loop = {
    event_type: 'open_loop',
    project_key: project.name,
    agent: { name: 'test' },
    summary: 'Document the schema',
  };
  await foundry.cli(['memory', 'log', '-'], { input: JSON.stringify(loop) });
  const item = `/items/${cycle?.id}`;
  const pages = {
    '/': 'Which database?',
    '/queue': 'alive',
    [item]: 'Steps',
    [`${item}/transcript`]: 'review with',
    [`${item}/diff`]: '+fixed',
    [`${item}/checks`]: 'Receipt',
    '/items/wi_0000000': 'there is no work item',
    '/campaigns': 'second',
    '/campaigns/second': 'Cycle 1',
    '/projects': project.name,
    '/sentinels': 'Run now',
    '/spend': 'By provider',
    [`/memory?project=${project.name}`]: 'Document the schema',
    [`/memory?project=${project.name}&q=schema`]: 'open loop',
    '/nowhere': 'leads nowhere',
    '/queues': 'maintenance',
    '/queues/queue/campaign?status=completed': 'Store the data',
    '/queues/queue/campaign?status=failed': 'Store the data',
  };
  const findings: string[] = [];
  const { page, problems } = await signIn(browser, foundry);
  for (const [path, text] of Object.entries(pages)) {
    await page.goto(path);
    await page.locator('main').getByText(text).first().waitFor();
    findings.push(...(await examine(page, path)));
  }
  await page.context().clearCookies();
  await page.goto('/sign-in');
  findings.push(...(await examine(page, 'signed out')), ...problems);
  expect(findings).toEqual([]);
}, 240_000);

test('a flow that waits for a person is approved in the inbox, and lands', async () => {
  const project = await TestProject.create(foundry, {
    execute: FORGE,
    plan: APPRAISE,
    config: { checks: [{ name: 'summary', command: 'test -f GUIDES.md' }] },
  });
  await addExample(foundry, project.repository);
  project.release('work');
  expect(await project.run({ flow_run: { flow: 'guide' } })).toMatchObject({ state: 'needs_decision' });
  const { page } = await signIn(browser, foundry);

  await page.getByRole('button', { name: 'Ask for changes' }).click();
  await page.getByText('Write your feedback or your reason first.').waitFor();
  await page.getByRole('button', { name: 'Approve' }).click();

  await until('the guide lands', () => project.repository.filesAt().includes('guides/sums.md'));
});

test('the page of an item that is being resumed names its successor, and can stop that too', async () => {
  const project = await TestProject.create(foundry, { execute: `${FIX}; [ $TURN = 1 ] || pause again` });
  const { id } = await project.run({ needs_approval: true });
  const successor = (await foundry.json(['queue', 'resume', id])).id;
  await project.pausedAt('again');
  const { page } = await signIn(browser, foundry);
  await page.goto(new URL(`/items/${id}`, page.url()).href);
  await page.getByRole('link', { name: successor }).waitFor();
  await page.getByRole('button', { name: 'Close, and stop that too' }).click();
  expect([(await foundry.settled(successor)).state, (await foundry.item(id)).state]).toEqual([
    'cancelled',
    'cancelled',
  ]);
});
