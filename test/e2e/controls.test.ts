import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { isAlive } from '#test/processes';
import { FIX, TestProject, verdict } from '#test/project';
import { writeFiles } from '#test/scratch';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

const REJECT = verdict({ verdict: 'defect', diagnosis: 'not yet' });
const resume = async (id: string, ...flags: string[]) =>
  foundry.settled((await foundry.json(['queue', 'resume', id, ...flags])).id);

test('`queue stop` ends the agent and its children, and keeps a commit, an edit and an untracked file', async () => {
  const project = await TestProject.create(foundry, {
    execute: `echo one > committed.txt; git add .; git commit -qm Own; echo edited > other.txt; echo new > untracked.txt
      sh -c 'trap "" TERM; "$0/pause" child' "$NOTES" & echo $! > "$NOTES/child"; pause work`,
  });
  const id = await project.submit();
  await Promise.all([project.pausedAt('work'), project.pausedAt('child')]);
  const live = (await foundry.cli(['queue', 'diff', id])).stdout;
  expect(live).toMatch(/\+one[\s\S]*\+edited[\s\S]*\+new/);

  const item = await foundry.json(['queue', 'stop', id.slice(3, 11)]);
  expect(item).toMatchObject({
    state: 'preserved',
    reason: 'stopped by operator',
    operator_action: { command: 'stop' },
  });
  expect([Number(project.note('child')), ...project.agentPids].filter(isAlive)).toEqual([]);
  expect((await foundry.cli(['queue', 'diff', id])).stdout).toBe(live);
  expect((await foundry.cli(['queue', 'stop', id])).stderr).toMatch(
    /FAILED_PRECONDITION .* is preserved, .*`foundry queue resume`/,
  );
});

test('a lineage stays open until a descendant lands, and then lands whole, but for what its owner closed', async () => {
  const project = await TestProject.create(foundry, {
    execute: `${FIX}; echo "$TURN" > "turn$TURN"`,
    review: REJECT,
    config: { repairs: 0 },
  });
  const first = await project.run();
  const second = await resume(first.id, '--note', 'Use UTC');
  const third = await resume(second.id);
  await foundry.cli(['queue', 'close', second.id, '--no-lineage', '--reason', 'a dead end']);
  expect((await foundry.item(first.id)).state).toBe('preserved');

  project.script({ execute: 'echo 4 > turn4' });
  const last = await resume(third.id, '--note', 'Add a test');
  const items = await Promise.all([first, second, third, last].map(({ id }) => foundry.item(id)));
  expect(
    items.map(({ state, landed_commit }) => [state, landed_commit === project.repository.trunk]),
  ).toEqual([
    ['landed', true],
    ['cancelled', false],
    ['landed', true],
    ['landed', true],
  ]);
  for (const prompt of ['prompt-execute-4', 'prompt-review-4'])
    expect(project.note(prompt)).toMatch(/preserved: not yet[\s\S]*Use UTC[\s\S]*Add a test/);
  expect((await foundry.cli(['queue', 'diff', last.id, '--stat'])).stdout).toMatch(/turn1[\s\S]*turn4/);
  expect(project.repository.branches.sort()).toEqual([second.preservation_ref, 'main']);
  expect((await foundry.cli(['queue', 'show', first.id])).stdout).toMatch(
    /Events:\n.*work_item_submitted.*\n.*work_item_started.*\n.*preserved.*\n.*landed/,
  );
});

test('a note answers the question of an agent that changed nothing, and a dependent that was stranded runs', async () => {
  const project = await TestProject.create(foundry, {
    execute: `if grep -q Lisbon "$NOTES/prompt-execute-$TURN"; then ${FIX}; else echo '{"finding":"Which zone?",}' > .foundry/blocker.json; fi`,
  });
  const asking = await project.run();
  const dependent = await TestProject.create(foundry);
  const stranded = await dependent.run({ depends_on: [asking.id] });
  expect([asking.reason, stranded.state]).toEqual(['Which zone?', 'needs_decision']);

  expect((await resume(asking.id, '--note', 'Lisbon')).state).toBe('landed');
  await until('the dependent lands', async () => (await foundry.item(stranded.id)).state === 'landed');
});

test('a held item is passed over until it is released, and a cancelled one ends the command that waits on it', async () => {
  const project = await TestProject.create(foundry, { execute: `${FIX}; echo "$TURN" > turn` });
  await foundry.cli(['pacing', 'pause', '--lane', 'interactive']);
  const [held, next] = [await project.submit(), await project.submit()];
  const waiting = foundry.launch(['task', project.name, 'Never mind']);
  await until('it says why it waits', () => waiting.output.stdout.includes('waiting: lane paused'));
  await foundry.cli(['queue', 'cancel', /wi_\w+/.exec(waiting.output.stdout)?.[0] ?? '']);
  expect(await waiting.finished).toMatchObject({ code: 1, lastLine: 'Cancelled: cancelled by operator.' });

  await foundry.cli(['queue', 'hold', held]);
  await foundry.cli(['pacing', 'resume']);
  expect([(await foundry.settled(next)).state, (await foundry.item(held)).state]).toEqual(['landed', 'held']);
  await foundry.cli(['queue', 'release', held]);
  expect((await foundry.settled(held)).state).toBe('landed');
});

test('`pacing drain` lists what still runs when its time is up, and otherwise waits until nothing does', async () => {
  const project = await TestProject.create(foundry, { execute: `pause work; ${FIX}` });
  const id = await project.submit();
  await project.pausedAt('work');
  expect(await foundry.cli(['pacing', 'drain', '--timeout', '0s'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(new RegExp(`still run:\n +${id}`)),
  });
  const drain = foundry.launch(['pacing', 'drain']);
  await until('it is waiting', () => drain.output.stdout);
  project.release('work');
  expect(await drain.finished).toMatchObject({ code: 0, stdout: expect.stringContaining(`${id} is landed`) });
  expect((await foundry.json(['pacing', 'show'])).paused_lanes).toHaveLength(3);
  await foundry.cli(['pacing', 'resume']);
});

test('a span is found while its run is under way and after a restart, and the run is in the history', async () => {
  const project = await TestProject.create(foundry, {
    execute: `echo "$TRACEPARENT" > "$NOTES/parent"; pause work; ${FIX}`,
  });
  const spanId = () => project.note('parent').split('-')[2] ?? '';
  const item = await project.runWhile(async () => {
    expect((await foundry.json(['status', '--span', spanId()])).workflows).toMatchObject([
      { project: project.name },
    ]);
    expect((await foundry.json(['status', '--span', 'f'.repeat(16)])).workflows).toEqual([]);
  });
  await foundry.cli(['down']);
  await foundry.up();

  const block = await foundry.client.span({ span_id: spanId() });
  expect(block).toMatchObject({
    found: true,
    trace_id: item.trace_id,
    block_executions: [{ block_name: 'Execute Task' }],
  });
  const whole = await foundry.client.span({ span_id: block.block_executions[0]?.parent_span_id });
  expect([whole.events[0]?.event_id, whole.block_executions.length]).toEqual([item.root_event_id, 8]);
  expect((await foundry.cli(['history', '--project', project.name])).stdout).toMatch(
    new RegExp(`${item.root_event_id} +${item.trace_id} +ok`),
  );
});

describe('the reconciler', () => {
  const reconcile = (project: TestProject) => foundry.json(['reconcile', '--project', project.name]);

  test.each([
    ['a merge', ['merge', '--no-ff', '-m', 'Merge']],
    ['cherry-picks', ['cherry-pick', '-x', '^main']],
    ['a squash', ['merge', '--squash']],
  ])('settles work that the owner took by %s, once, and deletes nothing', async (_how, command) => {
    const project = await TestProject.create(foundry, {
      execute: `${FIX}; git commit -qam One; echo two > two.txt`,
      review: REJECT,
    });
    const { id, preservation_ref = '' } = await project.run();
    const { repository } = project;
    expect(await reconcile(project)).toMatchObject({ settled: [], findings: [] });
    repository.git(...command, preservation_ref);
    repository.git('commit', '--allow-empty', '-m', 'Taken');

    expect([(await reconcile(project)).settled.length, (await reconcile(project)).settled.length]).toEqual([
      1, 0,
    ]);
    expect(await foundry.item(id)).toMatchObject({
      state: 'landed',
      reason: `superseded by ${repository.trunk}`,
    });
    expect(repository.branches).toContain(preservation_ref);
  });

  test('leaves work that is only partly on trunk, and a change to the checks even when it is', async () => {
    const project = await TestProject.create(foundry, {
      execute: `${FIX}; echo two > two.txt`,
      review: REJECT,
    });
    await project.run();
    project.repository.commit({ 'app.txt': 'fixed\n' });
    project.script({ execute: 'echo >> .foundry/project.json' });
    project.repository.git('merge', (await project.run()).preservation_ref ?? '');
    expect((await reconcile(project)).settled).toEqual([]);
  });

  test('also runs after each landing', async () => {
    const project = await TestProject.create(foundry, { review: REJECT });
    const earlier = await project.run();
    project.script({});
    await project.run();
    expect((await foundry.item(earlier.id)).reason).toBe(`superseded by ${project.repository.trunk}`);
  });

  test('reports orphans, broken refs and dirty checkouts', async () => {
    const project = await TestProject.create(foundry, { review: REJECT });
    const { preservation_ref = '' } = await project.run();
    project.repository.git('branch', '--move', preservation_ref, 'foundry-task/stray');
    mkdirSync(join(foundry.home, 'worktrees', project.name, 'stray'));
    writeFiles(project.repository.path, { 'other.txt': 'unsaved' });
    const { code, stdout } = await foundry.cli(['reconcile']);
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /orphan worktree .*stray\n.*orphan branch +foundry-task\/stray\n.*broken ref .*still in bundle:.*\n.*dirty checkout/,
    );
  });
});
