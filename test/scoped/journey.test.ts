import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import type { Browser } from 'playwright-core';
import { sha256 } from '#domain/ids';
import type { WorkContext } from '#domain/scoped/context';
import { launchBrowser } from '#test/browser';
import { TestFoundry } from '#test/foundry';
import { CONTRACT, SPEC, TestWorkspace } from '#test/scoped';
import {
  captureViews,
  designOf,
  RESEARCH,
  SELECTION,
  UI_PLAN,
  type View,
  visualReviewOf,
  WorkClient,
} from '#test/scoped-client';
import { atEnd } from '#test/scratch';

const page = (
  heading: string,
) => `<!doctype html><meta name="viewport" content="width=device-width"><h1>${heading}</h1>
<label>Guests <input></label> <button onclick="this.nextElementSibling.hidden = false">Book</button><p hidden role="alert">No table is free.</p>`;

let foundry: TestFoundry;
let browser: Browser;

beforeAll(async () => {
  [foundry, browser] = await Promise.all([TestFoundry.prepare(), launchBrowser()]);
});

interface Host {
  context(): Promise<WorkContext>;
  assignment(stage: string): Promise<{
    role: { name: string; instructions: string };
    output_schema: { required: string[] } | null;
    inputs: object;
  }>;
  review(): Promise<{ revision: string; document: string }>;
  start(): Promise<unknown>;
  submit(command: string, key: string, report: object): Promise<unknown>;
  step(command: 'verify' | 'complete'): Promise<{ success: boolean; handoff: string }>;
  taskDone(id: string): Promise<unknown>;
}

const byCli = async (workspace: TestWorkspace): Promise<Host> => ({
  context: () => workspace.context(),
  assignment: (stage) => workspace.work('assignment', stage),
  review: () => workspace.work('review'),
  start: () => workspace.start(),
  submit: (command, _key, report) => workspace.submit(command, report),
  step: async (command) => JSON.parse((await workspace.attempt(command, '--json')).stdout),
  taskDone: async (id) =>
    workspace.work('task-done', id, '--snapshot', (await workspace.context()).snapshot_revision),
});

async function byMcp(workspace: TestWorkspace): Promise<Host> {
  const client = await WorkClient.connect(workspace);
  return {
    context: () => client.context(),
    assignment: (stage) => client.mcp.call('foundry_assignment', { stage }),
    review: () => client.mcp.call('foundry_review'),
    start: () => client.change('start', { slug: 'change', spec: SPEC, contract: CONTRACT }),
    submit: (command, key, report) => client.change(command.replace('-', '_'), { [key]: report }),
    step: (command) => client.change(command),
    taskDone: (task_id) => client.change('task_done', { task_id }),
  };
}

async function serve(workspace: TestWorkspace) {
  const server = createServer((_request, response) =>
    response.setHeader('content-type', 'text/html').end(workspace.read('page.html')),
  );
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  atEnd(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  async function screenshot({ state, width, height }: View): Promise<Buffer> {
    const tab = await browser.newPage({ viewport: { width, height }, deviceScaleFactor: 1 });
    await tab.goto(url);
    if (state === 'error') await tab.click('button');
    return tab.screenshot().finally(() => tab.close());
  }
  return { url, screenshot };
}

test.each([
  ['the CLI', byCli],
  ['an MCP client', byMcp],
])('Research, Plan, approval, Design, approval, Build, Review and handoff, by %s', async (_name, hostFor) => {
  const workspace = await TestWorkspace.create(foundry, {
    contract: { preparation: {} },
    files: { '.gitignore': 'evidence/\n' },
  });
  const host = await hostFor(workspace);
  const next = async () => (await host.context()).next_action.kind;
  const approve = async () => {
    expect(await next()).toBe('review');
    const { revision, document } = await host.review();
    await workspace.work('approve', '--revision', revision);
    return document;
  };
  const { url, screenshot } = await serve(workspace);

  expect(await next()).toBe('start');
  await host.start();
  expect(await next()).toBe('research');
  expect(await host.assignment('research')).toMatchObject({
    role: { name: 'market-researcher' },
    output_schema: { required: ['sources'] },
  });
  await host.submit('capture-sources', 'selection', SELECTION);
  expect((await host.assignment('research')).inputs).toMatchObject({
    sources: [{ id: 'S1', excerpt: workspace.read('README.md'), truncated: false }],
  });
  await host.submit('record-research', 'report', RESEARCH);

  expect(await next()).toBe('plan');
  expect((await host.assignment('planner')).inputs).toMatchObject({ research: RESEARCH });
  await host.submit('save-plan', 'plan', UI_PLAN);
  await expect(host.assignment('designer')).rejects.toThrow('approval is pending');
  const plan = await approve();
  for (const shown of [
    '# Fix the app',
    'Phones come first.',
    "limited to the project's own documents",
    'TASK-02',
    'quality-gate (read-only)',
    'grep -q fixed app.txt',
  ])
    expect(plan).toContain(shown);

  expect(await next()).toBe('design');
  await expect(host.assignment('builder')).rejects.toThrow('the Design is missing');
  expect((await host.assignment('designer')).role.name).toBe('designer');
  workspace.write({ 'page.html': page('Book a table') });
  const baseline = await captureViews(workspace, 'design', screenshot);
  await host.submit('record-design', 'report', designOf(baseline, url));
  await expect(host.assignment('builder')).rejects.toThrow('approval is stale');
  expect(await approve()).toContain('A single booking form.');

  expect(await host.assignment('builder')).toMatchObject({
    role: { name: 'designer' },
    inputs: { task: { id: 'TASK-01' } },
  });
  expect((await host.step('verify')).success).toBe(false);
  await expect(host.taskDone('TASK-01')).rejects.toThrow('the evidence is failed');
  workspace.write({ 'app.txt': 'fixed\n', 'page.html': page('Book your table') });
  expect((await host.step('verify')).success).toBe(true);
  await host.taskDone('TASK-01');
  workspace.write({ 'guard.txt': 'guarded\n' });
  await expect(host.taskDone('TASK-02')).rejects.toThrow('the evidence is stale');
  await host.step('verify');
  await host.taskDone('TASK-02');

  expect([await next(), (await host.step('complete')).success]).toEqual(['review_work', false]);
  expect((await host.assignment('reviewer')).output_schema?.required).toContain('visual');
  const finals = await captureViews(workspace, 'final', screenshot);
  await host.submit('record-review', 'report', visualReviewOf(await host.context(), finals));
  expect(await next()).toBe('complete');
  const { success, handoff } = await host.step('complete');
  expect(success).toBe(true);

  const context = await host.context();
  expect(context).toMatchObject({
    schema_version: 2,
    run: { status: 'completed' },
    scope_approval: 'current',
    requirements_coverage: 'checks_passed',
    blockers: [],
  });
  const document = workspace.read(handoff);
  const pairs = [...document.matchAll(/^\| !\[Baseline\]\((.+)\) \| !\[Final\]\((.+)\) \|$/gm)];
  expect(
    pairs.map((pair) =>
      pair.slice(1).map((link) => sha256(readFileSync(join(workspace.path, dirname(handoff), link)))),
    ),
  ).toEqual(baseline.map((shot, index) => [shot.sha256, finals[index]?.sha256]));
  expect(new Set([...baseline, ...finals].map((shot) => shot.sha256)).size).toBe(6);
  for (const shown of [
    'Phones come first.',
    'A single booking form.',
    'The same layout.',
    ...context.tasks.map(({ receipt }) => receipt),
  ])
    expect(document).toContain(shown);
  expect(existsSync(join(foundry.home, 'evidence', `${context.evidence.receipt}`, 'receipt.json'))).toBe(
    true,
  );
  expect(workspace.repository.git('status', '--porcelain', '-uall')).not.toContain('.foundry/state');

  workspace.write({ 'app.txt': 'fixed, and changed later\n' });
  expect(await host.context()).toMatchObject({
    run: { status: 'completed' },
    evidence: { status: 'stale' },
    next_action: { kind: 'none' },
  });
});
