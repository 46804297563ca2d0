import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import type { Finished } from '#test/processes';
import { FIX, TestProject, verdict } from '#test/project';
import { TestRepository } from '#test/repository';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

const repositoryAt = (name: string, files?: Record<string, string>) =>
  TestRepository.create(join(foundry.folder, name), files);

describe('registry add', () => {
  test('infers the project from a subfolder, and its checks hold until the repository has its own', async () => {
    const scripts = { test: 'jest', lint: 'biome check', start: 'node .' };
    const repository = repositoryAt('shop', {
      'package.json': JSON.stringify({ scripts }),
      'package-lock.json': '{}',
      'src/a.js': '',
      '.github/workflows/ci.yml':
        'on: push\njobs:\n  all:\n    steps:\n      - run: npm test && npx playwright test\n',
    });
    repository.git('remote', 'add', 'origin', 'git@example.test:acme/shop.git');
    repository.git('switch', '--quiet', '--create', 'feature');
    const added = await foundry.cli(['registry', 'add', '.'], { cwd: join(repository.path, 'src') });

    expect(added.stdout).toMatch(/lint +npm run lint +yes\n +test +npm test +yes\nSetup: npm ci/);
    expect(added.stdout).toContain(
      'no check covers:\n  npx playwright test  (.github/workflows/ci.yml)\nWork',
    );
    expect(added.stdout).toMatch(/foundry registry edit shop --push\n.*foundry validate shop\n/s);
    expect(await foundry.json(['registry', 'show', 'shop'])).toMatchObject({
      path: repository.path,
      stack: 'typescript',
      repo: 'acme/shop',
      branch: 'main',
    });
    expect((await foundry.cli(['registry', 'list'])).stdout).toMatch(/^shop +typescript/m);
    expect(repository.git('status', '--porcelain')).toBe('');

    repository.git('switch', '--quiet', 'main');
    repository.commit({ '.hone-gates.json': '{"gates":[{"name":"all","command":"make","required":true}]}' });
    expect(await foundry.json(['gates', 'shop'])).toMatchObject({
      source: '.hone-gates.json',
      gates: [{ name: 'all' }],
    });
    expect((await foundry.cli(['gates', '--dir', repository.path])).stdout).toMatch(/all +make +yes/);
  });

  test('takes checks from the command line', async () => {
    const { path } = repositoryAt('plain', { 'a.txt': '' });
    const { checks } = await foundry.json([
      'registry',
      'add',
      '--path',
      path,
      '--check',
      'unit: test -e a.txt',
      '--check',
      'true',
    ]);
    expect(checks).toMatchObject([
      { name: 'unit', command: 'test -e a.txt' },
      { name: 'check-2', command: 'true' },
    ]);
  });
});

describe('task', () => {
  test('shows why it waits and each step as it happens, and ends with what to do next', async () => {
    const project = await TestProject.create(foundry, {
      execute: `pause "turn$TURN"; ${FIX}; echo "$TURN" > turn.txt`,
    });
    const blocker = await project.submit();
    const task = foundry.launch(['task', project.name, 'Fix the app']);
    await until('it says why it waits', () =>
      task.output.stdout.includes(`waiting: repository busy: ${blocker}`),
    );
    project.release('turn1');
    await until('it shows the running step', () =>
      /✓ Run Setup[\s\S]*… Execute Task/.test(task.output.stdout),
    );
    project.release('turn2');

    const { code, stdout, lastLine } = await task.finished;
    expect([code, stdout.match(/Finalize Task +landed as/g)?.length]).toEqual([0, 1]);
    const [, command = ''] =
      /^Landed as \w+\. Check its evidence with `foundry (.*)`\.$/.exec(lastLine) ?? [];
    expect((await foundry.cli(command.split(' '))).lastLine).toMatch(/^Verified/);
  });

  test('reads a long description from stdin, and prints the item alone as JSON', async () => {
    const project = await TestProject.create(foundry);
    const { stdout } = await foundry.cli(['task', project.name, '--file', '-', '--json'], {
      input: '- Fix the app',
    });
    expect(JSON.parse(stdout)).toMatchObject({ state: 'landed', objective: '- Fix the app' });
  });

  test('exits 1 when nothing landed, and its advice carries the work on', async () => {
    const project = await TestProject.create(foundry, {
      review: verdict({ verdict: 'defect', diagnosis: 'needs a note' }),
    });
    const { code, lastLine } = await foundry.cli(['task', project.name, 'Fix the app']);
    const [, command = ''] =
      /^Not landed: needs a note\. .*`foundry (.*) "<what to do>"`\.$/.exec(lastLine) ?? [];
    expect(code).toBe(1);

    project.script({ execute: 'echo note > note.txt' });
    const { id } = await foundry.json([...command.split(' '), 'Add a note']);
    expect((await foundry.settled(id)).state).toBe('landed');

    expect(project.repository.show('main', 'app.txt')).toBe('fixed');
  });
});

test("queue, logs, trace and watch show an item, and an agent's text cannot drive the terminal", async () => {
  const project = await TestProject.create(foundry, {
    execute: `printf 'Looking\\033]0;title\\007\\033[2J around\\n'; pause work; ${FIX}; echo Done`,
  });
  const watch = foundry.launch(['watch', '--project', project.name]);
  await until('it is watching', () => watch.output.stderr);
  const { id, event_id } = await foundry.json([
    'task',
    project.name,
    'Fix \u001b[31mthe app',
    '--no-wait',
    '--origin',
    'nightly',
  ]);
  const logs = foundry.launch(['logs', id, '-f']);
  await until('the transcript is live', () => logs.output.stdout.includes('Looking around'));
  const [status, running] = await Promise.all([foundry.cli(['status']), foundry.cli(['queue'])]);
  expect(status.stdout).toMatch(new RegExp(`${event_id} +execution_requested +${project.name} +running`));
  expect(running.stdout).toMatch(
    new RegExp(`^Running\n +${id} +${project.name} +task +interactive +running`),
  );
  project.release('work');

  const followed = await logs.finished;
  expect(followed.stdout).toMatch(
    /── execute with app\d+ ──\nLooking around\nDone\n\n── review with[\s\S]*Landed as/,
  );
  await until('watch shows the end', () => watch.output.stdout.includes('work_item_settled'));
  watch.child.kill();
  const shown = await Promise.all(
    [
      ['queue', 'show', id],
      ['trace', event_id, '--verbose'],
      ['trace', id, '--flat'],
      ['logs', id],
    ].map((args) => foundry.cli(args)),
  );
  expect(shown.map(({ stdout }) => stdout)).toEqual([
    expect.stringMatching(/State: +landed[\s\S]*Origin: +host .*: nightly/),
    expect.stringMatching(/✓ Verify Gates[\s\S]*artifact: .*rcp_/),
    expect.stringMatching(/^ {10,}task_run_completed/m),
    expect.stringContaining('Looking around'),
  ]);
  for (const { stdout } of [...shown, followed, running, await watch.finished])
    expect(stdout).not.toContain('\u001b');
  expect((await foundry.cli(['trace', 'evt_none'])).stdout).toBe(
    'No trace found for evt_none (expired or unknown).\n',
  );
});

test('emit --wait prints the trace, inside the trace that TRACEPARENT names', async () => {
  const project = await TestProject.create(foundry);
  const [traceId, spanId] = ['a'.repeat(32), 'b'.repeat(16)];
  const args = ['emit', 'validation_requested', '--project', project.name, '--throttle', 'dry_run', '--wait'];
  const { stdout } = await foundry.cli(args, { env: { TRACEPARENT: `00-${traceId}-${spanId}-01` } });
  expect(stdout).toMatch(/^Event emitted: evt_\w{24}\n[\s\S]*Validate Project.*simulated[\s\S]*Total: /);
  expect(foundry.events({ project: project.name })[0]).toMatchObject({
    trace_id: traceId,
    parent_span_id: spanId,
    throttle: 'dry_run',
  });
});

test('validate runs the checks on trunk, with no agent, and exits 1 if a required one fails', async () => {
  const [red, green] = [
    await TestProject.create(foundry),
    await TestProject.create(foundry, { files: { 'app.txt': 'fixed' } }),
  ];
  expect(await foundry.cli(['validate', green.name])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('✓ test: grep'),
  });
  const both = await foundry.cli(['validate', red.name, green.name, '--json']);
  expect([both.code, JSON.parse(both.stdout)]).toMatchObject([
    1,
    { validations: [{ success: false }, { success: true }] },
  ]);
  expect([red.launches, red.repository.worktreeCount, red.repository.branches]).toEqual([[], 1, ['main']]);
  expect((await foundry.cli(['validate'])).code).toBe(1);
});

describe('a mistake gives one line with the fix, and changes nothing', () => {
  const stores = () => [
    foundry.read('registry.json'),
    foundry.read('work-items.json'),
    foundry.events().length,
  ];

  async function expectRefusal(command: () => Promise<Finished>, line: RegExp, code = 1) {
    const before = stores();
    const result = await command();
    expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(line) });
    expect(result.stderr.trimEnd().split('\n')).toHaveLength(1);
    expect(stores()).toEqual(before);
  }

  test('an unknown project', () =>
    expectRefusal(
      () => foundry.cli(['task', 'shoop', 'x']),
      /project "shoop" is not registered.*add it with `foundry registry add/,
    ));

  test('a path that is no git repository', async () => {
    mkdirSync(join(foundry.folder, 'bare-folder'));
    await expectRefusal(
      () => foundry.cli(['registry', 'add', 'bare-folder']),
      /is not a git repository; run `git init`/,
    );
    await expectRefusal(
      () => foundry.cli(['registry', 'add', 'no-folder']),
      /is not a folder; give the path/,
    );
  });

  test('a repository with no commit', () =>
    expectRefusal(
      () => foundry.cli(['registry', 'add', repositoryAt('unborn').path]),
      /has no commit yet; make a first commit/,
    ));

  test('bad JSON in a payload', () =>
    expectRefusal(
      () => foundry.cli(['emit', 'x', '--project', 'p', '--payload', '{a:1}']),
      /payload is not valid JSON.*write it like/,
    ));

  test('bad JSON in a project file', () => {
    const { path } = repositoryAt('garbled', {
      '.foundry/project.json': '{\n"checks": [\n{"name" "test"}]}',
    });
    return expectRefusal(
      () => foundry.cli(['registry', 'add', path]),
      /project\.json, line 3: not valid JSON \(colon expected\); correct/,
    );
  });

  test('bad JSON in agents.json', async () => {
    const project = await TestProject.create(foundry);
    const good = foundry.read('agents.json');
    foundry.write('agents.json', '{"providers": ');
    await expectRefusal(
      () => foundry.cli(['task', project.name, 'x']),
      /agents\.json, line 1: not valid JSON/,
    ).finally(() => foundry.write('agents.json', good));
  });

  test('a wrong token', () =>
    expectRefusal(
      () => foundry.cli(['task', 'shop', 'x'], { env: { FOUNDRY_TOKEN: 'wrong' } }),
      /^daemon error: UNAUTHENTICATED — the token is wrong; set FOUNDRY_TOKEN/,
    ));

  test('a stopped daemon', async () => {
    const stopped = await TestFoundry.prepare();
    for (const args of [['task', 'shop', 'x'], ['queue'], ['watch']]) {
      await expectRefusal(
        () => stopped.cli(args),
        /^foundryd is not reachable at http:\/\/127\.0\.0\.1:\d+; start the daemon with `foundry up/,
      );
    }
  });

  test('bad usage, which exits 2', async () => {
    await expectRefusal(() => foundry.cli(['task', 'shop']), /no description/, 2);
    await expectRefusal(() => foundry.cli(['queu']), /Did you mean queue\?/, 2);
    await expectRefusal(() => foundry.cli(['queue', '--nope']), /Unknown argument: nope; see --help/, 2);
  });

  test.each([
    [
      'no checks',
      { config: { checks: [] } },
      [],
      /^Failed: app\d+ has no required check on main; commit a \.foundry\/project\.json/,
    ],
    [
      'a missing agent',
      {},
      ['--agent', 'codex'],
      /^Failed: agent "codex" needs the program codex, .*npm install -g @openai\/codex/,
    ],
  ])('%s, which fails the item before it touches the repository', async (_what, options, flags, line) => {
    const project = await TestProject.create(foundry, options);
    expect(await foundry.cli(['task', project.name, 'x', ...flags])).toMatchObject({
      code: 1,
      lastLine: expect.stringMatching(line),
    });
    const { repository } = project;
    expect([project.launches, repository.trunk, repository.branches, repository.worktreeCount]).toEqual([
      [],
      project.firstCommit,
      ['main'],
      1,
    ]);
  });
});

test('doctor names what is missing with its fix, and passes once an agent can run', async () => {
  const fresh = await TestFoundry.prepare();
  const { code, stdout } = await fresh.cli(['doctor']);
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /✓ node[\s\S]*✓ git[\s\S]*✓ redis[\s\S]*✓ home[\s\S]*✗ agent claude +not installed\n +fix: npm install -g @anthropic-ai\/claude-code/,
  );

  fresh.defineProvider('mine', { kind: 'command', command: ['true'] });
  expect((await fresh.cli(['doctor'], { env: { FOUNDRY_AGENT_PROVIDER: 'mine' } })).code).toBe(0);
  fresh.write('pacing.json', { max_runing: 3 });
  expect((await fresh.cli(['doctor'])).stdout).toMatch(
    /✗ settings .*unknown key "max_runing"\n +fix: did you mean "max_running"/,
  );
});
