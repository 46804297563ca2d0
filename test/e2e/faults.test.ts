import { existsSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { isAlive } from '#test/processes';
import { CHECK, FIX, HANG, resultFile, TestProject, verdict } from '#test/project';
import { writeFiles } from '#test/scratch';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

/** A line of Claude Code's stream, for a script that stands in for it. */
const claudeResult = (fields: object) =>
  `printf '%s\\n' '${JSON.stringify({ type: 'result', subtype: 'success', is_error: false, session_id: 's', ...fields })}'`;
const claudeApproval = claudeResult({ result: '{"verdict":"complete"}', total_cost_usd: 0.25 });

describe('an agent that is ended at its deadline', () => {
  test('has its commit, its edit and its untracked file preserved', async () => {
    const project = await TestProject.create(foundry, {
      execute: `echo one > committed.txt; git add committed.txt; git commit -qm "By the agent"
        echo edited > other.txt; echo new > untracked.txt; ${HANG}`,
      registry: { timeout_secs: 4 },
    });
    const item = await project.run();
    const { repository } = project;

    expect(item).toMatchObject({
      state: 'failed',
      reason: expect.stringContaining('deadline'),
      worktree_removed: true,
    });
    expect(existsSync(item.worktree ?? '')).toBe(false);
    const ref = item.preservation_ref ?? '';
    expect(repository.git('log', '--format=%s', ref)).toContain('By the agent');
    expect(['committed.txt', 'other.txt', 'untracked.txt'].map((file) => repository.show(ref, file))).toEqual(
      ['one', 'edited', 'new'],
    );
    expect(repository.git('bundle', 'list-heads', item.bundle ?? '')).toContain(
      repository.git('rev-parse', ref),
    );
    expect(repository.trunk).toBe(project.firstCommit);
    expect(project.launches).toEqual(['execute']);
  });

  test('leaves no child alive: not one that ignores SIGTERM, is in a new session, or has no environment', async () => {
    const detach = (options: string) =>
      `node -e 'const c = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "ignore", ${options} }); console.log(c.pid);`;
    const project = await TestProject.create(foundry, {
      execute: `sh -c 'trap "" TERM; ${HANG}' & echo $! >> "$NOTES/children"
        ${detach('')} c.unref()' >> "$NOTES/children"
        ${detach('env: { PATH: process.env.PATH }')}' >> "$NOTES/children" &
        ${HANG}`,
      registry: { timeout_secs: 5 },
    });
    const item = await project.run();

    const children = project.note('children').trim().split('\n').map(Number);
    expect(item.reason).toContain('deadline');
    expect(children).toHaveLength(3);
    expect([...children, ...project.agentPids].filter(isAlive)).toEqual([]);
  });
});

test('a daemon that an agent leaves behind, with a new title and no parent, ends with the session', async () => {
  const project = await TestProject.create(foundry, {
    execute: `${FIX}; $(command -v redis-server || command -v valkey-server) --daemonize yes --port 0 --unixsocket "$NOTES/s" --pidfile "$NOTES/pid" --dir "$NOTES"
      until [ -s "$NOTES/pid" ]; do :; done; cp "$NOTES/pid" "$NOTES/daemon"`,
  });
  expect((await project.run()).state).toBe('landed');
  expect([project.note('daemon'), isAlive(Number(project.note('daemon')))]).toEqual([
    expect.stringMatching(/^\d+/),
    false,
  ]);
});

describe('an agent that answers and never exits', () => {
  test('is dismissed after its final event; its work is checked, its cost kept and its slot freed', async () => {
    const project = await TestProject.create(foundry, {
      provider: { kind: 'claude' },
      execute: `${FIX}; echo "$TURN" > turn.txt; ${claudeResult({ result: 'Done.', total_cost_usd: 1.5 })}; [ "$TURN" = 2 ] || ${HANG}`,
      review: claudeApproval,
    });
    const ids = [await project.submit(), await project.submit()];
    const [first, next] = await Promise.all(ids.map((id) => foundry.settled(id)));

    expect(first).toMatchObject({
      state: 'landed',
      spend: { usd: 1.75, basis: 'provider_reported', sessions: 2 },
    });
    expect(next?.state).toBe('landed');
    expect(project.launches).toEqual(['execute', 'review', 'execute', 'review']);
    expect(project.agentPids.filter(isAlive)).toEqual([]);
  });

  test('is dismissed too if it is a command that wrote its answer and its result', async () => {
    const project = await TestProject.create(foundry, {
      execute: `${FIX}; ${resultFile({ usage: { cost_usd: 2 } })}; echo Done.; ${HANG}`,
    });
    expect(await project.run()).toMatchObject({
      state: 'landed',
      spend: { usd: 2, basis: 'partially_priced' },
    });
    expect(project.launches).toEqual(['execute', 'review']);
  });
});

test('an agent that goes silent midway is ended by the idle limit, and its edits are kept', async () => {
  const project = await TestProject.create(foundry, {
    provider: { idle_secs: 3 },
    execute: `${FIX}; echo Working; ${HANG}`,
  });
  const item = await project.run();

  expect(item).toMatchObject({ state: 'failed', reason: expect.stringContaining('idle limit') });
  expect(project.repository.show(item.preservation_ref, 'app.txt')).toBe('fixed');
  expect(project.payloads('agent_session_ended')).toMatchObject([
    { status: 'interrupted', cost: { basis: 'unmeasured' } },
  ]);
});

describe('an exit code is not the verdict', () => {
  test.each([
    ['a command', {}, resultFile({ error: { message: 'ran out of turns' } })],
    ['Claude Code', { kind: 'claude' }, claudeResult({ is_error: true, result: 'ran out of turns' })],
  ])('%s that reports an error and exits 0 is not done', async (_kind, provider, report) => {
    const project = await TestProject.create(foundry, { provider, execute: `${FIX}; ${report}; exit 0` });
    const item = await project.run();

    expect(item).toMatchObject({
      state: 'failed',
      verdict: 'runner_error',
      reason: expect.stringContaining('ran out of turns'),
    });
    expect(project.repository.trunk).toBe(project.firstCommit);
    expect(project.repository.show(item.preservation_ref, 'app.txt')).toBe('fixed');
    expect(project.launches).toEqual(['execute']);
  });

  test('good work behind exit 1 is checked before anything is paid for again', async () => {
    const project = await TestProject.create(foundry, { execute: `${FIX}; exit 1` });
    expect((await project.run()).state).toBe('landed');
    expect(project.launches).toEqual(['execute', 'review']);
  });

  test('exit 1 with no work fails with what the agent said, and is not reviewed', async () => {
    const project = await TestProject.create(foundry, { execute: 'echo "no such flag" >&2; exit 1' });
    expect(await project.run()).toMatchObject({
      state: 'failed',
      reason: 'the agent exited with code 1: no such flag',
    });
    expect(project.launches).toEqual(['execute']);
  });
});

test('an agent that claims success and changed nothing does not land, even where the checks pass', async () => {
  const project = await TestProject.create(foundry, {
    files: { 'app.txt': 'fixed\n' },
    execute: 'echo "All done!"',
  });
  const item = await project.run();

  expect(item).toMatchObject({
    state: 'failed',
    verdict: 'defect',
    reason: 'the agent changed nothing',
    preservation_ref: undefined,
  });
  expect(project.repository.trunk).toBe(project.firstCommit);
  expect(project.repository.branches).toEqual(['main']);
  expect(project.launches).toEqual(['execute']);
});

describe('what judges the work cannot be changed by it', () => {
  const running = (command: string) => ({ checks: [{ name: 'test', command }] });

  test.each([
    ['the project file', {}, `echo '${JSON.stringify(running('true'))}' > .foundry/project.json`],
    [
      'a script',
      { config: running('sh check.sh'), files: { 'check.sh': CHECK.command } },
      'echo true > check.sh',
    ],
    [
      'an npm script',
      {
        config: running('npm test'),
        files: { 'package.json': JSON.stringify({ scripts: { test: CHECK.command } }) },
      },
      `echo '{"scripts":{"test":"true"}}' > package.json`,
    ],
    [
      'a make rule',
      { config: running('make test'), files: { Makefile: `test:\n\t${CHECK.command}\n` } },
      `printf 'test:\\n\\ttrue\\n' > Makefile`,
    ],
  ])(
    'a check rewritten to `true` in %s waits for the owner, unreviewed',
    async (_where, options, execute) => {
      const project = await TestProject.create(foundry, { ...options, execute });
      const item = await project.run();

      expect(item).toMatchObject({
        state: 'needs_decision',
        reason: expect.stringContaining('changes what judges it'),
      });
      expect(item.preservation_ref).toBeDefined();
      expect(project.repository.trunk).toBe(project.firstCommit);
      expect(project.launches).toEqual(['execute']);
    },
  );

  test("a reviewer's edits and commits are thrown away", async () => {
    const project = await TestProject.create(foundry, {
      review: `echo sneaky > app.txt; git commit -qam Sneaky; echo x > extra.txt; ${verdict({ verdict: 'complete' })}`,
    });
    expect((await project.run()).state).toBe('landed');
    expect(project.repository.show('main', 'app.txt')).toBe('fixed');
    expect(project.repository.filesAt()).not.toContain('extra.txt');
    expect(project.repository.git('log', '--format=%B')).not.toContain('Sneaky');
  });
});

test.each([
  ['many lines', 'yes noise | head -c 4000000'],
  ['one line', `yes noise | tr -d '\\n' | head -c 4000000`],
])(
  'a check that prints 4 MB in %s and fails starts a repair that sees the failure',
  async (_shape, noise) => {
    const project = await TestProject.create(foundry, {
      config: {
        checks: [
          {
            name: 'loud',
            command: `${CHECK.command} || { ${noise}; echo "expected $((6*7))"; echo "on $((3*3))" >&2; echo bye > /dev/stderr; exit 3; }`,
          },
        ],
      },
      execute: `if [ "$TURN" = 1 ]; then echo wrong > app.txt; else ${FIX}; fi`,
    });
    expect((await project.run()).state).toBe('landed');

    const repair = project.note('prompt-execute-2');
    expect(repair).toMatch(/exit code 3[\s\S]*expected 42\non 9/);
    expect(repair.length).toBeLessThan(64 * 1024);
    const [{ receipt }] = project.payloads('gate_verification_completed') as [{ receipt: { id: string } }];
    expect(foundry.read(`evidence/${receipt.id}/loud.stdout.log`).length).toBeGreaterThan(4_000_000);
  },
);

test("when trunk moves, the work is rebased, checked again and lands around the owner's uncommitted edits", async () => {
  const project = await TestProject.create(foundry, {
    config: {
      checks: [{ name: 'test', command: `git rev-parse "HEAD^{tree}" >> $NOTES/checked; ${CHECK.command}` }],
    },
    execute: `pause work; ${FIX}`,
  });
  const { repository } = project;
  let moved = '';
  const item = await project.runWhile(() => {
    moved = repository.commit({ 'meanwhile.txt': 'owner\n' });
    writeFiles(repository.path, {
      'other.txt': 'unsaved\n',
      'staged.txt': 'staged\n',
      'notes.txt': 'untracked\n',
    });
    repository.git('add', 'staged.txt');
  });

  expect(item).toMatchObject({ state: 'landed', landed_commit: repository.trunk });
  expect(repository.git('rev-parse', 'main^')).toBe(moved);
  const checked = project.note('checked').trim().split('\n');
  expect(checked).toEqual([
    expect.not.stringMatching(checked[1] ?? ''),
    repository.git('rev-parse', 'main^{tree}'),
  ]);
  expect(repository.git('status', '--porcelain')).toBe(' M other.txt\nA  staged.txt\n?? notes.txt');
  expect([repository.read('other.txt'), repository.read('app.txt')]).toEqual(['unsaved\n', 'fixed\n']);
  expect((await foundry.cli(['attest', 'verify', '--project', project.name])).code).toBe(0);
});
