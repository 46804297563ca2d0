import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { isAlive } from '#test/processes';
import { CONTRACT, CRITERIA, PLAN, REVIEW, SPEC, TestWorkspace } from '#test/scoped';
import { WorkClient } from '#test/scoped-client';
import { writeFiles } from '#test/scratch';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.prepare();
});

async function approved(options: Parameters<typeof TestWorkspace.create>[1] = {}) {
  const workspace = await TestWorkspace.create(foundry, {
    ...options,
    files: { 'app.txt': 'fixed\n', ...options.files },
  });
  await workspace.start();
  await workspace.approve();
  return { workspace, client: await WorkClient.connect(workspace) };
}

test('the server offers every tool of scoped work, and none that approves', async () => {
  const { client } = await approved();
  const tools = (await client.mcp.client.listTools()).tools.filter(({ name }) => name.startsWith('foundry_'));
  const named = (readOnly: boolean) =>
    tools
      .filter(({ annotations }) => annotations?.readOnlyHint === readOnly)
      .map(({ name }) => name.slice(8))
      .sort()
      .join(' ');
  expect(named(true)).toBe('assignment context review setup specialists');
  expect(named(false)).toBe(
    'apply_setup capture_sources complete pause record_design record_research record_review recover resume save_plan start task_done verify',
  );
  const before = await client.context();
  for (const { name, inputSchema } of tools.filter(({ annotations }) => !annotations?.readOnlyHint)) {
    const args = Object.fromEntries(
      Object.entries(inputSchema.properties ?? {}).map(([key, schema]) => [
        key,
        (schema as { type: string }).type === 'object' ? {} : 'x',
      ]),
    );
    expect(await client.mcp.refusal(name, args)).toContain('the snapshot is stale');
    expect(await client.mcp.refusal(name, { ...args, snapshot_revision: undefined })).toContain(
      'has no "snapshot_revision"',
    );
  }
  expect(await client.context()).toEqual(before);
});

test('a run without a contract needs no approval, cannot get one, and is changed only from the terminal', async () => {
  const workspace = await TestWorkspace.create(foundry);
  const client = await WorkClient.connect(workspace);
  expect(await client.refusal('start', { slug: 'plain', spec: SPEC })).toContain('"contract"');
  for (const [spec, cause] of [
    ['none.md', 'is missing'],
    ['../x.md', 'outside the project'],
  ])
    expect(await workspace.refusal('start', 'plain', '--spec', `${spec}`)).toContain(cause);
  await workspace.work('start', 'plain', '--spec', join(workspace.path, SPEC));
  expect(await client.context()).toMatchObject({
    scope_approval: 'not_recorded',
    requirements_coverage: 'not_assessed',
    scope: null,
    next_action: { kind: 'verify' },
  });
  expect(await client.refusal('verify')).toContain('only its owner');
  expect(await workspace.refusal('review')).toContain('without a contract');
  expect(await workspace.refusal('start', 'second', '--spec', SPEC)).toContain('still under way');
  expect(await workspace.refusal('verify')).toMatch(/✗ test.*Not verified: test failed/s);
  expect(await workspace.work('status')).toMatchObject({ active_run: { status: 'failed' } });
  workspace.write({ 'app.txt': 'fixed\n' });
  await workspace.work('verify');
  await workspace.work('complete');
  await workspace.start();
  await workspace.work('abandon');
  expect((await workspace.work('status')).runs).toMatchObject([
    { status: 'completed' },
    { status: 'abandoned' },
  ]);
  expect((await client.context()).run).toMatchObject({ slug: 'plain', active: false });
});

test('a criterion with no check, an unknown one or an optional one blocks approval, and review runs nothing', async () => {
  const workspace = await TestWorkspace.create(foundry, {
    checks: [
      { name: 'test', command: 'touch ran' },
      { name: 'lint', command: 'false', required: false },
    ],
  });
  await workspace.start();
  const map = (checks: string[]) =>
    workspace.write({ [CONTRACT]: JSON.stringify({ criteria: [{ ...CRITERIA[0], checks }] }) });
  for (const [checks, cause] of [
    [[], 'maps to no check'],
    [['tset'], 'did you mean "test"'],
    [['test', 'lint'], 'is optional'],
  ] as const) {
    map([...checks]);
    await expect(workspace.approve()).rejects.toThrow(cause);
    expect((await workspace.context()).requirements_coverage).toBe('unmapped');
  }
  map(['test']);
  expect(
    await workspace.refusal('approve', '--revision', (await workspace.work('review')).revision.slice(0, 12)),
  ).toContain('not a whole revision');
  expect((await workspace.approve()).context).toMatchObject({
    requirements_coverage: 'mapped',
    scope: { approval: { method: 'manual_cli' } },
  });
  expect(existsSync(join(workspace.path, 'ran'))).toBe(false);
  expect(await workspace.refusal('verify')).toContain('have git ignore ran, which the checks wrote');
  workspace.write({ '.gitignore': 'ran\n' });
  expect((await workspace.work('verify')).context).toMatchObject({
    requirements_coverage: 'checks_passed',
    evidence: { checks: [{ status: 'passed' }, { status: 'not_assessed' }] },
    next_action: { kind: 'complete' },
  });
});

test("a plan is checked, joins the owner's contract as it is written, and its review can block", async () => {
  const written = `\ufeff{\r\n\t// Agreed on Monday\r\n\t"criteria": ${JSON.stringify(CRITERIA)}, // all of them\r\n}\r\n`;
  const { workspace, client } = await approved({ files: { [CONTRACT]: written } });
  const [first, second] = PLAN.tasks;
  for (const [changes, cause] of [
    [{ tasks: [first] }, 'no task covers APP-02'],
    [{ tasks: [second, first] }, 'no earlier task'],
    [{ tasks: [first, { ...second, id: 'TASK-01' }] }, 'comes twice'],
    [{ tasks: Array(13).fill(first) }, 'keep it to 12'],
    [{ tasks: [{ ...first, role: 'critic' }, second] }, 'not workspace-write'],
    [{ tasks: [{ ...first, criteria: ['APP-09'] }, second] }, 'APP-09'],
    [{ reviewer_role: 'backend' }, 'not read-only'],
    [{ planner_role: 'planer' }, 'did you mean "planner"'],
  ] as const)
    expect(await client.refusal('save_plan', { plan: { ...PLAN, ...changes } })).toContain(cause);
  await client.change('save_plan', { plan: PLAN });
  expect(workspace.read(CONTRACT).startsWith(written.slice(0, -3))).toBe(true);
  expect(workspace.read(CONTRACT)).not.toMatch(/[^\r]\n/);
  await workspace.approve();
  await client.change('verify');
  expect(await client.refusal('task_done', { task_id: 'TASK-02' })).toContain('depends on TASK-01');
  expect(await client.refusal('record_review', { report: REVIEW })).toContain('are not done');
  await client.change('task_done', { task_id: 'TASK-01' });
  await client.change('pause');
  expect(await client.refusal('task_done', { task_id: 'TASK-02' })).toContain('is paused');
  const another = await WorkClient.connect(workspace);
  expect((await another.change('resume')).context.tasks).toMatchObject([
    { status: 'done' },
    { status: 'pending', ready: true },
  ]);
  await another.change('task_done', { task_id: 'TASK-02' });

  const [one, two] = REVIEW.criteria;
  expect(await client.refusal('record_review', { report: { ...REVIEW, criteria: [one, one] } })).toContain(
    'exactly once',
  );
  const finding = { criterion: 'APP-01', message: 'It is slow' };
  for (const changes of [
    { criteria: [one, { ...two, assessment: 'gap' }] },
    { criteria: [one, { ...two, assessment: 'unverified' }] },
    { findings: [{ ...finding, blocking: true }] },
  ]) {
    await client.change('record_review', { report: { ...REVIEW, ...changes } });
    expect(await client.change('complete')).toMatchObject({
      success: false,
      context: { review: { status: 'blocked' } },
    });
  }
  await client.change('record_review', {
    report: { ...REVIEW, findings: [{ ...finding, blocking: false }] },
  });
  expect((await workspace.work('status')).active_run.reviews).toHaveLength(4);
  expect(workspace.read((await client.change('complete')).handoff)).toContain('It is slow');
});

test('evidence goes stale with whatever a check could see, and with nothing else', async () => {
  const checks = [{ name: 'test', command: 'mytool && grep -q fixed app.txt', environment: ['MODE'] }];
  writeFiles(foundry.folder, { 'bin/mytool': '#!/bin/sh\n' });
  const { workspace, client } = await approved({ checks, files: { '.gitignore': 'out/\n' } });
  const { repository } = workspace;
  const app = join(workspace.path, 'app.txt');
  const status = async () => (await client.context()).evidence.reason;
  repository.git('config', 'core.trustctime', 'false');
  utimesSync(app, 1e9, 1e9);
  await client.change('verify');
  const index = readFileSync(join(workspace.path, '.git/index'));
  await until(
    'the file is old enough to be cached',
    async () => Date.now() > statSync(app).ctimeMs + 2100 && (await status()) === null,
  );
  expect(readFileSync(join(workspace.path, '.git/index'))).toEqual(index);

  for (const [text, reason] of [
    ['FIXED\n', expect.stringContaining('files changed')],
    ['fixed\n', null],
  ]) {
    workspace.write({ 'app.txt': `${text}`, 'out/log': `${text}` });
    utimesSync(app, 1e9, 1e9);
    repository.git('status');
    expect([statSync(app).size, await status()]).toEqual([6, reason]);
  }
  expect(
    JSON.parse(
      (
        await foundry.cli(['work', 'context', '--json', '--project', workspace.path], {
          env: { MODE: 'other' },
        })
      ).stdout,
    ).evidence.reason,
  ).toContain('variables');
  for (const [part, change] of [
    ['files', () => execFileSync('sh', ['-c', "touch $(printf 'odd\\377')"], { cwd: workspace.path })],
    ['the git index', () => repository.git('add', '.foundry/roles.json')],
    ['git HEAD', () => repository.git('commit', '--quiet', '--message', 'Roles')],
    ['the git branch', () => repository.git('checkout', '--quiet', '-b', 'other')],
    ["the checks' programs", () => writeFiles(foundry.folder, { 'bin/mytool': '#!/bin/sh\ntrue\n' })],
  ] as const) {
    change();
    expect(await status()).toBe(`${part} changed since the checks began`);
    await client.change('verify');
  }
});

test('a check with a test report passes only if tests ran and passed in this run', async () => {
  const checks = [
    {
      name: 'test',
      command: 'sed "s/ID/$FOUNDRY_RUN_ID/" template > "$FOUNDRY_TEST_REPORT"',
      test_report: 'report.json',
    },
  ];
  const { workspace, client } = await approved({ checks, files: { 'report.json': '{}' } });
  for (const [run_id, [executed, passed, failed], cause] of [
    ['earlier', [2, 2, 0], 'from another run'],
    ['ID', [0, 0, 0], 'no test passed'],
    ['ID', [2, 1, 1], '1 failed'],
    ['ID', [5, 2, 0], 'do not add up'],
    ['ID', [2, 2, 0], undefined],
  ] as const) {
    workspace.write({
      template: JSON.stringify({ run_id, tests: { executed, passed, failed, skipped: 0 } }),
    });
    const verified = await client.change('verify');
    expect([verified.success, verified.checks[0].output]).toEqual([
      cause === undefined,
      cause && expect.stringContaining(cause),
    ]);
  }
});

test('a verification that is killed, cancelled, disconnected or paused is no pass, and its check is ended', async () => {
  const [gate, pidFile] = [join(foundry.folder, 'hold'), join(foundry.folder, 'check.pid')];
  const { workspace, client } = await approved({
    checks: [{ name: 'test', command: `echo $$ > ${pidFile}; while [ -e ${gate} ]; do sleep 0.05; done` }],
  });
  const inTerminal = () => foundry.launch(['work', 'verify'], { cwd: workspace.path });
  const overMcp = async (signal?: AbortSignal) => {
    const other = await WorkClient.connect(workspace);
    other.mcp.attempt('foundry_verify', await other.fresh(), { signal }).catch(() => {});
    return other.mcp;
  };
  const endings: [string, () => Promise<() => unknown>][] = [
    [
      'recover',
      async () =>
        (
          (running) => () =>
            running.child.kill('SIGKILL')
        )(inTerminal()),
    ],
    [
      'resume',
      async () =>
        (
          (running) => () =>
            running.child.kill('SIGINT')
        )(inTerminal()),
    ],
    ['resume', async () => inTerminal() && (() => workspace.work('pause'))],
    [
      'resume',
      async () =>
        (
          (mcp) => () =>
            mcp.client.close()
        )(await overMcp()),
    ],
    [
      'resume',
      async () => {
        const cancel = new AbortController();
        await overMcp(cancel.signal);
        return () => cancel.abort();
      },
    ],
  ];
  for (const [action, begin] of endings) {
    expect(await client.change('verify')).toMatchObject({
      success: true,
      message: expect.stringContaining('Verified'),
    });
    rmSync(pidFile);
    writeFiles(foundry.folder, { hold: '' });
    const end = await begin();
    const pid = await until(
      'the check runs',
      () => existsSync(pidFile) && Number(readFileSync(pidFile, 'utf8')),
    );
    expect(await client.refusal('recover')).toContain('is in the hands of');
    await end();
    await until('the check is ended', () => !isAlive(pid));
    rmSync(gate);
    await until(
      `the context says ${action}`,
      async () => (await client.context()).next_action.kind === action,
    );
    expect(await client.change('complete')).toMatchObject({
      success: false,
      context: { evidence: { status: 'missing' } },
    });
    expect((await client.change(action)).context).toMatchObject({
      run: { status: 'building' },
      next_action: { kind: 'verify' },
    });
  }
});
