import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { launchBrowser } from '#test/browser';
import { examine, PHONE, press, signIn, staleTab, startWithHttp } from '#test/dashboard';
import type { TestFoundry } from '#test/foundry';
import { FIX, TestProject } from '#test/project';
import { TestRepository } from '#test/repository';
import { writeFiles } from '#test/scratch';

let foundry: TestFoundry;
let page: Page;
let problems: string[];
let project: TestProject;
beforeAll(async () => {
  const [site, browser] = await Promise.all([startWithHttp(), launchBrowser()]);
  foundry = site.foundry;
  ({ page, problems } = await signIn(browser, foundry, { ...PHONE, timezoneId: 'Europe/Lisbon' }));
  const flaky = 'grep -q fixed app.txt && { [ -e $NOTES/ran ] || { touch $NOTES/ran; false; }; }';
  project = await TestProject.create(foundry, {
    execute: FIX,
    config: { checks: [{ name: 'test', command: flaky }] },
  });
});

const button = (name: string, on = page) => on.getByRole('button', { name, exact: true });
const link = (name: string) => page.locator('main').getByRole('link', { name, exact: true });
const field = (label: string, on = page) => on.getByLabel(label, { exact: true });
const section = (name: string) => page.getByRole('region', { name, exact: true });
const sees = (text: string | RegExp, on: Pick<Page, 'getByText'> = page) =>
  on.getByText(text).first().waitFor();

const act = (name: string, on = page) => press(button(name, on));

/** Saving begins with a read, which a stale tab would hold back. */
async function saveStale(tab: Page) {
  await tab.route('**/api/calls/*Show', (route) => route.continue());
  await act('Save', tab);
}

test('a project is added as the CLI would add it, validated, edited from two tabs, and removed', async () => {
  const go = join(foundry.folder, 'go');
  const repository = TestRepository.create(join(foundry.env.HOME ?? '', 'kiln'), {
    'package.json': JSON.stringify({ scripts: { test: 'node --test' } }),
    '.gitignore': '.env\n',
    '.github/workflows/ci.yml': 'on: push\njobs:\n  a:\n    steps:\n      - run: pytest\n',
  });
  writeFiles(repository.path, { '.env': 'A=1\n' });
  const byCli = await foundry.json(['registry', 'add', repository.path, '--name', 'twin', '--sandbox']);
  await foundry.client.registryRemove({ name: 'twin' });
  expect((await foundry.extensions.proposeProject({ path: '~/kiln' })).project).toMatchObject({
    sandbox: true,
    ...Object.fromEntries(
      ['path', 'stack', 'agent', 'branch', 'checks', 'setup'].map((key) => [key, byCli[key]]),
    ),
  });

  await page.goto('/projects');
  await press(link('Add a project'));
  await field('Path').fill('kiln');
  await act('Detect');
  await sees('is not a whole path');
  await field('Path').fill('~/kiln');
  await act('Detect');
  await sees(/CI runs tests that no check covers[\s\S]*pytest[\s\S]*\.env/, section('Detected'));
  expect(await field('Checks').inputValue()).toBe(`test: ${byCli.checks[0].command}`);
  const sandbox = field('Run its agents and checks in a sandbox');
  expect(await sandbox.isChecked()).toBe(true);
  await sandbox.uncheck();
  const check = `until [ -e ${go} ]; do sleep 0.05; done; printf '\\033[31mtwo of ten\\033[0m failed'; false`;
  await field('Checks').fill(`test: ${check}`);
  await field('Setup').fill('');
  await field('Agent').fill('codx');
  await act('Add and validate');
  await sees(/There is no agent "codx".*did you mean "codex"/);
  await page.reload();
  expect(await field('Checks').inputValue()).toBe(`test: ${check}`);
  await field('Agent').fill(project.name);
  expect(await examine(page, 'new project')).toEqual([]);
  await act('Add and validate');
  await sees('Running setup and the checks', section('Validation'));
  writeFiles(foundry.folder, { go: '' });
  await section('Validation').locator('pre').getByText('two of ten failed', { exact: true }).waitFor();
  await sees('last validation failed', section('Health'));
  expect(await examine(page, 'project')).toEqual([]);

  const stale = await staleTab(page, '/projects/kiln/edit', 'Where work lands');
  await press(link('Edit'));
  await field('Checks').fill('test: true');
  await field('Reviewer').fill(project.name);
  await field('Wait for my approval before work lands').check();
  for (const on of [page, stale]) await on.getByText('What the sandbox may also reach').click();
  await field('Hosts').fill('one.example.com');
  expect(await examine(page, 'edit project')).toEqual([]);
  await act('Save');
  await sees('Saved kiln.');
  await field('Hosts', stale).fill('two.example.com');
  await field('Ports', stale).fill('5432');
  await saveStale(stale);
  await sees('Saved kiln.', stale);
  await stale.close();
  expect(await foundry.json(['registry', 'show', 'kiln'])).toMatchObject({
    path: repository.path,
    checks: [{ name: 'test', command: 'true' }],
    setup: [],
    sandboxed: false,
    agent: project.name,
    reviewer: project.name,
    approval: 'required',
    sandbox_access: { hosts: ['one.example.com', 'two.example.com'], ports: [5432] },
  });
  await act('Validate');
  await sees(`on main at ${repository.trunk.slice(0, 10)}`, section('Validation'));
  await section('Validation').locator('.meta').getByText('passed').waitFor();
  expect(foundry.events({ project: 'kiln', event_type: 'validation_requested' })).toHaveLength(2);

  await foundry.extensions.sentinelAdd({
    name: 'kiln-checks',
    cron: '0 0 1 1 *',
    project: 'kiln',
    event_type: 'validation_requested',
  });
  await page.reload();
  await press(page.getByText('Remove…'));
  await sees('These sentinels will be refused: kiln-checks');
  await act('Remove for good: kiln');
  await sees('Removed kiln.');
  expect((await foundry.json(['registry', 'list'])).projects).toMatchObject([{ name: project.name }]);
  expect(problems).toEqual([]);
});

test('a sentinel is made from plain text, runs once for a double click, and is edited from two tabs', async () => {
  const objective = 'Fix the "app"\n<img src=x onerror=alert(1)> --now';
  const stored = () => foundry.json(['sentinel', 'show', 'docs/100%']);
  await page.goto('/sentinels');
  await press(link('New sentinel'));
  await field('Name').fill('docs/100%');
  await field('What the agent is to do').fill(objective);
  await field('Project').selectOption(project.name);
  await field('Schedule').fill('61 9 1 1 *');
  await sees('is not a schedule');
  await field('Schedule').fill('30 9 1 1 *');
  expect(await field('Time zone').inputValue()).toBe('Europe/Lisbon');
  await field('Time zone').fill('Asia/Tokyo');
  await sees('Next, in Asia/Tokyo');
  const firstFiring = await field('Next firings').locator('time').first().getAttribute('datetime');
  expect(await examine(page, 'new sentinel')).toEqual([]);
  await act('Add the sentinel');
  await sees(objective.split('\n')[1] ?? '', section('Its task'));
  const added = await stored();
  expect(added).toMatchObject({ cron: '30 9 1 1 *', tz: 'Asia/Tokyo', next_fire_at: firstFiring });
  expect(JSON.parse(added.emit_payload_json)).toEqual({ workflow: 'task', prompt: objective });

  await act('Run now: docs/100%');
  await sees('landed', section('Runs'));
  expect(project.repository.show('main', 'app.txt')).toBe('fixed');
  expect(project.payloads('execution_requested')).toHaveLength(1);
  expect(await examine(page, 'sentinel')).toEqual([]);

  const stale = await staleTab(page, `${new URL(page.url()).pathname}/edit`, 'Time zone');
  await press(link('Edit'));
  await page.getByText('Time zone').first().waitFor();
  expect(await examine(page, 'edit sentinel')).toEqual([]);
  await field('What the agent is to do').fill('Fix the docs');
  await field('Schedule').fill('0 8 2 2 *');
  await act('Save');
  await sees('Fix the docs', section('Its task'));
  await field('Reviewer', stale).fill(project.name);
  await saveStale(stale);
  await sees('Saved docs/100%.', stale);
  await stale.close();
  const edited = await stored();
  expect([edited.cron, JSON.parse(edited.emit_payload_json)]).toEqual([
    '0 8 2 2 *',
    { workflow: 'task', prompt: 'Fix the docs', review_provider: project.name },
  ]);

  const enabled = async () =>
    (await foundry.client.sentinelList({})).sentinels.flatMap(({ name, enabled }) => (enabled ? name : []));
  await page.goto('/sentinels');
  await act('Disable docs/100%');
  await sees('Disabled docs/100%.');
  expect(await enabled()).toEqual(['kiln-checks']);
  await act('Undo');
  await sees('Enabled docs/100%.');
  expect(await enabled()).toEqual(['kiln-checks', 'docs/100%']);

  await page.goto('/sentinels/kiln-checks/edit');
  await field('Project').selectOption({ label: 'Every project' });
  await page.getByText('Other kinds of work').click();
  await field('At each firing').selectOption({ label: 'Write the commit digest' });
  await field('Schedule').fill('0 0 2 1 *');
  await act('Save');
  await sees('Write the commit digest', section('What it does'));
  expect(await foundry.client.sentinelShow({ name: 'kiln-checks' })).toMatchObject({
    sentinel: { emit_event_type: 'commit_digest_started', emit_project: 'system', refusal: '' },
  });

  await page.goto(`/sentinels/${encodeURIComponent('docs/100%')}`);
  await press(page.getByText('Remove…'));
  await act('Remove for good: docs/100%');
  await sees('Removed docs/100%.');
  expect(await enabled()).toEqual(['kiln-checks']);
  expect(problems).toEqual([]);
});

test('what is broken is named with its fix: a sentinel, a checkout, a flaky check and the files', async () => {
  const sentinels = foundry.read('sentinels.json').replace(/("0 0 2 1 \*"[\s\S]*?)"system"/, '$1"kiln"');
  foundry.write('sentinels.json', sentinels);
  await foundry.client.sentinelList({});
  foundry.write('sentinels.json', sentinels.slice(0, 100));
  await page.goto('/sentinels');
  await sees('Each firing is refused: project "kiln" is not registered');
  await sees(/sentinels\.json is malformed[\s\S]*Mend it or move it aside/);
  expect(await examine(page, 'sentinels')).toEqual([]);
  expect((await foundry.cli(['sentinel', 'list'])).stderr).toContain('sentinels.json is malformed');
  foundry.write('sentinels.json', sentinels);

  await page.goto(`/projects/${project.name}`);
  await sees('healthy', section('Health'));
  await sees('1 time', section('Flaky checks'));
  await sees('from .foundry/project.json on main', section('Checks and setup'));
  await sees('Fix the "app"', section('Recent work'));
  expect(await link('All its work, and a new task').getAttribute('href')).toBe(
    `/queue?project=${project.name}`,
  );

  const moved = `${project.repository.path}-moved`;
  renameSync(project.repository.path, moved);
  const registry = foundry.read('registry.json');
  foundry.write('registry.json', '{"projects": [');
  await page.goto('/projects');
  await sees(/registry\.json is malformed[\s\S]*Mend it or move it aside/);
  await sees(`Its checkout ${project.repository.path} is missing`);
  await sees('2 problems');
  expect(await examine(page, 'projects')).toEqual([]);
  foundry.write('registry.json', registry);

  await press(link(project.name));
  await sees("change the project's path", section('Health'));
  await press(link('Edit'));
  await field('Path').fill(moved);
  await act('Save');
  await sees('healthy', section('Health'));
  expect(problems).toEqual([]);
});
