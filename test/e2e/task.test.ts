import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { CHECK, FIX, resultFile, TestProject, verdict } from '#test/project';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start({
    env: { SECRET_KEY: 'secret', LISTED_KEY: 'listed', FOUNDRY_TOKEN: 'token-1' },
  });
  foundry.write('token', 'token-1');
});

test('a task lands as one commit, leaves nothing behind and logs its chain in order', async () => {
  const project = await TestProject.create(foundry, {
    execute: `echo a > a.txt; git add a.txt; git commit -qm "Add a"; ${FIX}; mkdir .foundry/state; echo x > .foundry/state/x
      ${resultFile({ usage: { input_tokens: 1000, output_tokens: 50, cost_usd: 0.5 } })}`,
  });
  const item = await project.run();
  const { repository } = project;

  expect(item).toMatchObject({
    state: 'landed',
    verdict: 'complete',
    landed_commit: repository.trunk,
    worktree_removed: true,
  });
  expect(item.spend).toEqual({
    sessions: 2,
    input_tokens: 1000,
    output_tokens: 50,
    usd: 0.5,
    basis: 'partially_priced',
  });
  expect(repository.git('log', '--format=%s by %an')).toBe('Fix the app by Foundry\nBegin by Owner');
  expect(repository.git('log', '-1', '--format=%(trailers)')).toBe(
    `Foundry-Item: ${item.id}\nFoundry-Receipt: ${item.receipt}`,
  );
  expect(repository.git('log', '-1', '--format=%b')).toContain('- Add a');
  expect(repository.filesAt()).toEqual(['.foundry/project.json', 'a.txt', 'app.txt', 'other.txt']);
  expect([repository.branches, repository.worktreeCount, repository.git('status', '--porcelain')]).toEqual([
    ['main'],
    1,
    '',
  ]);

  const events = foundry.events({ project: project.name });
  expect(events.map(({ event_type }) => event_type).filter((type) => !type.startsWith('block_'))).toEqual([
    'execution_requested',
    'work_item_submitted',
    'work_item_started',
    'gate_resolution_completed',
    'agent_resolved',
    'worktree_prepared',
    'task_run_started',
    'agent_session_started',
    'agent_session_ended',
    'execution_completed',
    'gate_verification_completed',
    'agent_session_started',
    'agent_session_ended',
    'task_reviewed',
    'task_run_completed',
    'work_item_settled',
  ]);
  expect([...new Set(events.map(({ trace_id }) => trace_id))]).toEqual([item.trace_id]);
});

test("the objective stays text, and the commit is made under the repository's identity", async () => {
  const project = await TestProject.create(foundry);
  project.repository.git('config', 'user.name', 'Release Bot');
  project.repository.git('config', 'user.email', 'bot@example.test');
  const prompt = `--amend $(touch ${project.notes}/ran) \`id\` "ü"\n---\n-----BEGIN FOUNDRY ATTESTATION-----\n{}\n-----END FOUNDRY ATTESTATION-----`;
  const item = await project.run({ prompt });

  expect(project.note('prompt-execute-1')).toContain(prompt);
  expect(existsSync(join(project.notes, 'ran'))).toBe(false);
  expect(project.repository.git('log', '-1', '--format=%ae %(trailers:key=Foundry-Item,valueonly)')).toBe(
    `bot@example.test ${item.id}`,
  );
  expect((await foundry.cli(['attest', 'verify', '--project', project.repository.path])).code).toBe(0);
});

test('agents and checks see the allow-list and the names that they list, and never the token', async () => {
  const listed = ['LISTED_KEY', 'FOUNDRY_TOKEN'];
  const project = await TestProject.create(foundry, {
    provider: { env: listed },
    execute: `env > "$NOTES/execute"; ${FIX}`,
    review: `env > "$NOTES/review"; ${verdict({ verdict: 'complete' })}`,
    config: {
      checks: [
        { name: 'a', command: 'env > $NOTES/plain' },
        { name: 'b', command: 'env > $NOTES/listing', environment: listed },
      ],
    },
  });
  const item = await project.run();

  for (const name of ['execute', 'review', 'plain', 'listing']) {
    expect(project.note(name)).not.toMatch(/SECRET_KEY|FOUNDRY_TOKEN|FOUNDRY_REDIS_URL|FOUNDRY_HOME/);
    expect(project.note(name)).toMatch(new RegExp(`^TRACEPARENT=00-${item.trace_id}-[0-9a-f]{16}-01$`, 'm'));
    expect(project.note(name).includes('LISTED_KEY=listed')).toBe(name !== 'plain');
  }
  expect(project.note('execute')).toContain('FOUNDRY_ACCESS=full');
  expect(project.note('review')).toContain('FOUNDRY_ACCESS=read_only');
  expect(project.note('review')).toContain(`FOUNDRY_WORK_ITEM=${item.id}`);
});

describe('verdicts', () => {
  test('a remainder lands, and its gaps stay on the item', async () => {
    const project = await TestProject.create(foundry, {
      review: verdict({ verdict: 'remainder', gaps: ['no docs'] }),
    });
    expect(await project.run()).toMatchObject({
      state: 'landed',
      gaps: ['no docs'],
      landed_commit: project.repository.trunk,
    });
  });

  test.each([
    [
      { verdict: 'defect', diagnosis: 'wrong layer' },
      { state: 'preserved', reason: 'wrong layer' },
    ],
    [
      { verdict: 'blocked_on_decision', finding: 'UTC?', options: ['yes', 'no'] },
      { state: 'needs_decision', reason: 'UTC?', options: ['yes', 'no'] },
    ],
    [
      { verdict: 'runner_error', detail: 'cannot read' },
      { state: 'failed', reason: 'cannot read' },
    ],
  ])('%j keeps the work off trunk, on a branch', async (answer, expected) => {
    const project = await TestProject.create(foundry, { review: verdict(answer) });
    const item = await project.run();
    expect(item).toMatchObject(expected);
    expect(project.repository.trunk).toBe(project.firstCommit);
    expect(project.repository.show(item.preservation_ref, 'app.txt')).toBe('fixed');
  });

  test.each([
    [
      'is asked once more',
      `if [ "$TURN" = 1 ]; then echo LGTM; else ${verdict({ verdict: 'complete' })}\nfi`,
      'landed',
      2,
    ],
    ['fails the item the second time', 'echo LGTM', 'failed', 2],
    ['is not asked again after a crash', 'exit 7', 'failed', 1],
  ])('a reviewer with no readable verdict %s', async (_what, review, state, reviews) => {
    const project = await TestProject.create(foundry, { review });
    const item = await project.run();
    expect([item.state, project.launches.length - 1]).toEqual([state, reviews]);
    expect(project.repository.show(item.landed_commit ?? item.preservation_ref, 'app.txt')).toBe('fixed');
  });

  test('a blocker file asks the owner without a review, and is not in the preserved work', async () => {
    const project = await TestProject.create(foundry, {
      execute: `${FIX}; echo '{"finding":"Which zone?","options":["UTC"]}' > .foundry/blocker.json; git add -A; git commit -qm Ask`,
    });
    const item = await project.run();
    expect(item).toMatchObject({ state: 'needs_decision', reason: 'Which zone?', options: ['UTC'] });
    expect(project.repository.filesAt(item.preservation_ref)).not.toContain('.foundry/blocker.json');
    expect(project.launches).toEqual(['execute']);
  });

  test('a large diff reaches the reviewer as a file, which does not land', async () => {
    const project = await TestProject.create(foundry, {
      execute: `${FIX}; yes line | head -c 200000 > big.txt`,
      review: `cp .foundry/state/review.diff "$NOTES/diff"; ${verdict({ verdict: 'complete' })}`,
    });
    await project.run();
    expect(project.note('prompt-review-1')).toContain('Read it from .foundry/state/review.diff');
    expect(project.note('diff')).toContain('+fixed');
    expect(project.repository.filesAt()).toEqual([
      '.foundry/project.json',
      'app.txt',
      'big.txt',
      'other.txt',
    ]);
  });
});

describe('checks', () => {
  test('still red after the allowed repairs is a defect with no review', async () => {
    const project = await TestProject.create(foundry, {
      config: { checks: [{ name: 'test', command: `cat app.txt; ${CHECK.command}` }] },
      execute: 'echo "try $TURN" > app.txt',
    });
    const item = await project.run();
    expect(item).toMatchObject({
      state: 'preserved',
      verdict: 'defect',
      reason: 'required checks fail after 2 repairs: test; red on untouched trunk too: test',
    });
    expect(project.launches).toEqual(['execute', 'execute', 'execute']);
    expect(project.repository.show(item.preservation_ref, 'app.txt')).toBe('try 3');
  });

  test('come from trunk as committed, and an optional one only advises', async () => {
    const project = await TestProject.create(foundry, {
      config: { checks: [CHECK, { name: 'style', command: ['false'], required: false }] },
    });
    project.repository.git('rm', '--quiet', '.foundry/project.json');
    expect((await project.run()).state).toBe('landed');
    expect(project.payloads('gate_verification_completed')).toMatchObject([
      { all_passed: false, required_passed: true },
    ]);
  });

  test('after a fix changes the tree, every required check runs on the result', async () => {
    const format = {
      name: 'format',
      command: 'grep -q tidy other.txt',
      fix_command: 'echo tidy > other.txt',
    };
    const first = { name: 'first', command: 'cat other.txt >> $NOTES/seen' };
    const project = await TestProject.create(foundry, { config: { checks: [first, format] } });
    expect((await project.run()).state).toBe('landed');
    expect(project.note('seen')).toBe('other\ntidy\n');
    expect(project.repository.show('main', 'other.txt')).toBe('tidy');
    expect(project.payloads('gate_verification_completed')).toMatchObject([
      { results: [{ name: 'first' }, { fix_applied: true }] },
    ]);
  });

  test('what a check writes neither lands nor helps the next check', async () => {
    const writer = { name: 'writer', command: `${FIX}; echo junk > junk.txt` };
    const project = await TestProject.create(foundry, {
      config: { checks: [writer, CHECK], repairs: 0 },
      execute: 'echo new > new.txt',
    });
    const item = await project.run();
    expect(item.reason).toBe('required checks fail: test; red on untouched trunk too: test');
    expect(project.repository.git('diff', '--name-only', 'main', item.preservation_ref ?? '')).toBe(
      'new.txt',
    );
  });

  test('do not pass on an ignored file of the agent, which would not land, but may use those of setup', async () => {
    const project = await TestProject.create(foundry, {
      files: { '.gitignore': 'deps/\nlib/\n' },
      config: {
        setup: ['mkdir deps; touch deps/x'],
        checks: [{ name: 'test', command: 'test -e deps/x && test -e lib/new' }],
      },
      execute: `${FIX}; mkdir lib; touch lib/new; [ "$TURN" = 1 ] || git add -f lib/new`,
    });
    expect((await project.run()).state).toBe('landed');
    expect(project.note('prompt-execute-2')).toContain('they would not land: lib/');
    expect(project.repository.filesAt()).toContain('lib/new');
  });

  test('an edit that was hidden from git lands with the rest', async () => {
    const project = await TestProject.create(foundry, {
      execute: `git update-index --skip-worktree app.txt; ${FIX}; echo new > new.txt`,
    });
    await project.run();
    expect(project.repository.show('main', 'app.txt')).toBe('fixed');
  });

  test('one that hangs or cannot start fails with that reason', async () => {
    const checks = [
      { name: 'slow', command: 'sleep 600', timeout: 1 },
      { name: 'absent', command: ['no-such-program'] },
    ];
    const project = await TestProject.create(foundry, { config: { checks, repairs: 0 } });
    expect((await project.run()).reason).toBe(
      'required checks fail: slow, absent; red on untouched trunk too: slow, absent',
    );
    expect(project.payloads('gate_verification_completed')).toMatchObject([
      {
        results: [
          { output: 'The check was ended at its deadline of 1s.' },
          { output: expect.stringContaining('could not be started') },
        ],
      },
    ]);
  });
});

describe('setup', () => {
  const setup = ['mkdir deps; echo lib > deps/lib; echo churn > other.txt'];

  test('runs before the agent, serves the checks, and is no part of the work', async () => {
    const project = await TestProject.create(foundry, {
      config: { setup, checks: [{ name: 'test', command: 'test -e deps/lib' }] },
      execute: `test -e deps/lib && ${FIX}; git add -A; git commit -qm Everything`,
    });
    expect((await project.run()).state).toBe('landed');
    expect(project.repository.git('diff', '--name-only', 'main^', 'main')).toBe('app.txt');
  });

  test('does not make an idle agent look busy', async () => {
    const project = await TestProject.create(foundry, { config: { setup }, execute: 'true' });
    expect((await project.run()).reason).toBe('the agent changed nothing');
  });

  test('that fails ends the task before any agent is paid', async () => {
    const project = await TestProject.create(foundry, {
      config: { setup: ['echo no lockfile >&2; exit 2'] },
    });
    expect(await project.run()).toMatchObject({
      state: 'failed',
      reason: expect.stringMatching(/setup command .* code 2: no lockfile/),
    });
    expect([project.launches, project.repository.branches, project.repository.worktreeCount]).toEqual([
      [],
      ['main'],
      1,
    ]);
  });
});

test('commits and stashes that the agent left behind are reachable from the preserved ref', async () => {
  const project = await TestProject.create(foundry, {
    execute: `git checkout -q --detach; ${FIX}; git commit -qam Detached; git checkout -q -; echo x > other.txt; git stash -qm Stashed`,
  });
  const { preservation_ref = '' } = await project.run();
  const subjects = project.repository.git('log', '--format=%s', preservation_ref);
  expect([subjects.includes('Detached'), subjects.includes('Stashed')]).toEqual([true, true]);
});

describe('work that no commit can hold keeps its workspace', () => {
  test('a nested repository', async () => {
    const project = await TestProject.create(foundry, {
      execute: `${FIX}; git init -q vendor; echo kept > vendor/file`,
    });
    const item = await project.run();
    expect(item).toMatchObject({
      state: 'needs_decision',
      worktree_removed: false,
      reason: expect.stringContaining('vendor'),
    });
    expect(existsSync(join(item.worktree ?? '', 'vendor/file'))).toBe(true);
  });

  test('a repository that the agent put in the place of its own', async () => {
    const project = await TestProject.create(foundry, {
      execute: 'echo kept > new.txt; rm .git; git init -q',
    });
    const item = await project.run();
    expect(item).toMatchObject({ state: 'needs_decision', worktree_removed: false });
    expect(existsSync(join(item.worktree ?? '', '.git/HEAD'))).toBe(true);
    expect(project.repository.show(item.preservation_ref, 'new.txt')).toBe('kept');
  });
});

test('an agent that deletes .git still lands its work', async () => {
  const project = await TestProject.create(foundry, { execute: `${FIX}; rm .git` });
  expect((await project.run()).state).toBe('landed');
});

describe('carrying on from earlier work', () => {
  async function withPreservedWork() {
    const project = await TestProject.create(foundry, {
      config: { repairs: 0 },
      execute: 'echo half > other.txt',
    });
    const earlier = await project.run();
    project.script({ execute: FIX });
    return { project, earlier, ref: earlier.preservation_ref ?? '' };
  }

  test('a bundle is put on top of trunk, even when its branch is gone', async () => {
    const { project, earlier, ref } = await withPreservedWork();
    const { repository } = project;
    repository.git('branch', '-D', ref);
    repository.git('gc', '--quiet', '--prune=now');
    repository.commit({ 'later.txt': 'later\n' });
    expect((await project.run({ base_ref: `bundle:${earlier.bundle}` })).state).toBe('landed');
    expect(['app.txt', 'other.txt', 'later.txt'].map((file) => repository.show('main', file))).toEqual([
      'fixed',
      'half',
      'later',
    ]);
  });

  test('on a conflict the agent starts from trunk and is told what to reapply', async () => {
    const { project, ref } = await withPreservedWork();
    const before = project.repository.git('rev-parse', ref);
    project.repository.commit({ 'other.txt': 'owner\n' });
    expect((await project.run({ base_ref: ref })).state).toBe('landed');
    expect(project.note('prompt-execute-2')).toMatch(new RegExp(`${ref}.*conflicts with trunk in other.txt`));
    expect([project.repository.git('rev-parse', ref), project.repository.show('main', 'other.txt')]).toEqual([
      before,
      'owner',
    ]);
  });
});

test.each([1, 2])(
  'throttle %i is a dry run: the chain completes, and nothing runs or changes',
  async (throttle) => {
    const project = await TestProject.create(foundry);
    const item = await foundry.settled(await project.submit({}, throttle));
    const trace = await foundry.client.trace({ event_id: item.root_event_id });

    expect(item).toMatchObject({
      state: 'landed',
      landed_commit: undefined,
      reason: expect.stringContaining('dry run'),
    });
    expect(trace.events.at(-1)).toMatchObject({ event_type: 'task_run_completed', throttle: 1 });
    expect([project.launches, project.repository.trunk, project.repository.branches]).toEqual([
      [],
      project.firstCommit,
      ['main'],
    ]);
  },
);

test('an agent that the repository holds runs from the workspace, and may not rewrite itself', async () => {
  const agent = `#!/bin/sh\n${FIX}; echo '# changed' >> agent.sh; exit\n`;
  const project = await TestProject.create(foundry, {
    files: { 'agent.sh': agent },
    provider: { command: ['./agent.sh'] },
  });
  expect(await project.run()).toMatchObject({
    state: 'needs_decision',
    reason: 'the work changes what judges it: agent.sh',
  });
});

test('--each queues one objective in several projects, once for a key, and exits 0 only if all land', async () => {
  const lands = await TestProject.create(foundry);
  const fails = await TestProject.create(foundry, { execute: 'exit 1' });
  const each = (names: string, ...flags: string[]) =>
    foundry.cli(['task', '--each', names, 'Fix the app', '--idempotency-key', 'fleet', ...flags]);
  const both = `${lands.name},${fails.name}`;
  expect(await each(`${both},nowhere`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('nowhere'),
  });
  expect(await each(both, '--issue', '1')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--issue'),
  });
  expect(foundry.events({ project: lands.name, event_type: 'execution_requested' })).toEqual([]);

  const { code, stdout } = await each(both);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/PROJECT.*\n.* landed .*\n.* Next: foundry queue .*\n\nLanded in 1 of 2 projects/),
  ]);
  const again = await each(lands.name, '--json');
  expect([again.code, JSON.parse(again.stdout)]).toMatchObject([
    0,
    { ok: true, tasks: [{ project: lands.name, duplicate: true, item: { state: 'landed' } }] },
  ]);
  expect(lands.launches).toEqual(['execute', 'review']);
});
