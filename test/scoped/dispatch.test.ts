import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { FIX, type ProjectOptions, TestProject, verdict } from '#test/project';
import { CONTRACT, CRITERIA, PLAN, REVIEW, SPEC, TestWorkspace } from '#test/scoped';
import { until } from '#test/wait';

const BUILD = `${FIX}; echo done > "turn-$TURN.txt"`;

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

/** An approved plan whose documents are not committed, as an owner would have them. */
async function planned(options: ProjectOptions) {
  const project = await TestProject.create(foundry, options);
  const workspace = new TestWorkspace(foundry, project.repository);
  workspace.write({
    [SPEC]: '# Fix the app\n',
    [CONTRACT]: JSON.stringify({ criteria: CRITERIA, plan: PLAN }),
  });
  await foundry.cli(['init', '--project', project.name]);
  await workspace.start();
  expect(await workspace.refusal('dispatch')).toContain('approval is pending');
  await workspace.approve();
  return { project, workspace, repository: project.repository };
}

const itemsOf = ({ items }: { items: Record<string, string> }) => Object.values(items) as [string, string];

test('workers build the plan in order on a branch of the run, and adopt brings it in, verifies and records it', async () => {
  const { project, workspace, repository } = await planned({ execute: BUILD, registry: { push: true } });
  const origin = repository.addOrigin();
  const dispatched = await workspace.work('dispatch');
  const { branch } = dispatched;
  expect((await workspace.work('dispatch')).items).toEqual(dispatched.items);
  const items = await Promise.all(itemsOf(dispatched).map((id) => foundry.settled(id)));
  expect(items).toMatchObject([
    { state: 'landed', receipt: expect.stringMatching(/^rcp_/) },
    { state: 'landed', depends_on: [items[0]?.id] },
  ]);
  expect(project.launches).toEqual(['execute', 'review', 'execute', 'review']);
  for (const shown of [
    'Guard the fix.',
    'Role: api-tester',
    'Take what is expected',
    'APP-02: It stays fixed.',
    '# Fix the app',
  ])
    expect(project.note('prompt-execute-2')).toContain(shown);
  expect([repository.trunk, origin.trunk, origin.branches, repository.read('app.txt')]).toEqual([
    project.firstCommit,
    project.firstCommit,
    ['main'],
    'broken\n',
  ]);
  expect(repository.git('rev-parse', branch)).toBe(items[1]?.landed_commit);
  expect((await foundry.cli(['attest', 'verify', branch], { cwd: repository.path })).code).toBe(0);
  expect((await foundry.cli(['fsck'])).code).toBe(0);
  expect((await workspace.context()).next_action.command).toBe('foundry work adopt');

  workspace.write({ 'app.txt': 'mine\n' });
  expect(await workspace.refusal('adopt')).toContain('conflicts with your changes to app.txt');
  expect([repository.trunk, repository.read('app.txt'), repository.read('turn-1.txt')]).toEqual([
    project.firstCommit,
    'mine\n',
    undefined,
  ]);
  workspace.write({ 'app.txt': 'broken\n', 'other.txt': 'an edit of the morning\n' });
  const adopted = await workspace.work('adopt');
  expect(adopted).toMatchObject({
    adopted: ['TASK-01', 'TASK-02'],
    context: { evidence: { status: 'current' }, next_action: { kind: 'review_work' } },
  });
  expect(dispatched.message).toContain(`${CONTRACT}, ${SPEC}`);
  expect([repository.trunk, repository.read('turn-2.txt'), repository.read('other.txt')]).toEqual([
    project.firstCommit,
    'done\n',
    'an edit of the morning\n',
  ]);
  await workspace.submit('record-review', REVIEW);
  await workspace.work('complete');
});

test('from a clean checkout adopt moves the branch forward, but never over staged work or ignored files', async () => {
  const review = verdict({ verdict: 'remainder', gaps: ['Half is missing'] });
  const { workspace, repository } = await planned({
    execute: `${BUILD}; echo file > data`,
    review,
    files: { '.gitignore': 'data/\n' },
  });
  repository.git('add', '--all');
  repository.git('commit', '--quiet', '--message', 'Plan');
  const planCommit = repository.trunk;
  const last = await foundry.settled(itemsOf(await workspace.work('dispatch'))[1]);

  workspace.write({ 'data/db.sqlite': 'precious' });
  expect(await workspace.refusal('adopt')).toContain('would overwrite data/');
  rmSync(join(workspace.path, 'data'), { recursive: true });
  workspace.write({ 'app.txt': 'staged\n' });
  repository.git('add', 'app.txt');
  workspace.write({ 'app.txt': 'broken\n' });
  const { context } = await workspace.work('adopt');
  expect([repository.trunk, repository.show('', 'app.txt'), context.tasks[0].caveat]).toEqual([
    planCommit,
    'staged',
    expect.stringContaining('saw gaps'),
  ]);

  repository.git('reset', '--quiet', '--hard');
  repository.git('clean', '--quiet', '--force');
  await workspace.work('adopt');
  expect([repository.trunk, repository.git('status', '--porcelain')]).toEqual([last.landed_commit, '']);
});

test('a worker that edits the specification does not land, and a checkout in conflict is not dispatched', async () => {
  const { workspace, repository } = await planned({ execute: `${BUILD}; echo '- [x] done' >> ${SPEC}` });
  repository.git('checkout', '--quiet', '-b', 'side');
  repository.commit({ 'other.txt': 'side\n' });
  repository.git('checkout', '--quiet', 'main');
  repository.commit({ 'other.txt': 'main\n' });
  expect(() => repository.git('merge', 'side')).toThrow();
  expect(await workspace.refusal('dispatch')).toContain('other.txt is in conflict');
  repository.git('merge', '--abort');
  const [id] = itemsOf(await workspace.work('dispatch'));
  expect(await foundry.settled(id)).toMatchObject({
    state: 'needs_decision',
    reason: expect.stringContaining(SPEC),
  });
  expect((await workspace.work('dispatch')).message).toContain(`foundry queue resume ${id}`);
});

test('a changed scope stops the task under way before it lands, and the rest before they start', async () => {
  const { project, workspace, repository } = await planned({
    execute: `[ $TURN = 1 ] && pause work; ${BUILD}`,
  });
  const first = await workspace.work('dispatch');
  await project.pausedAt('work');
  workspace.write({ [SPEC]: '# Do something else\n' });
  project.release('work');
  const [stopped, stranded] = await Promise.all(itemsOf(first).map((id) => foundry.settled(id)));
  expect(stopped).toMatchObject({
    reason: expect.stringContaining('has changed'),
    preservation_ref: expect.stringMatching(/^foundry-task/),
  });
  expect([stranded?.state, project.launches, repository.show(first.branch, 'app.txt')]).toEqual([
    'needs_decision',
    ['execute', 'review'],
    'broken',
  ]);
  await workspace.approve();
  expect(await workspace.refusal('adopt')).toContain('the scope has changed');

  const second = await workspace.work('dispatch');
  expect(second.branch).not.toBe(first.branch);
  expect((await foundry.settled(itemsOf(second)[1])).state).toBe('landed');
  repository.commit({ 'other.txt': 'trunk has moved\n' });
  expect((await workspace.work('adopt')).message).toContain('uncommitted');
  expect([repository.read('app.txt'), repository.read('other.txt')]).toEqual([
    'fixed\n',
    'trunk has moved\n',
  ]);
});

test('what has landed is adopted while a failed task waits, and that task is resumed on the same branch', async () => {
  const review = `if [ $TURN = 2 ]; then\n${verdict({ verdict: 'defect', diagnosis: 'Not yet' })}\nelse\n${verdict({ verdict: 'complete' })}\nfi`;
  // The turn that gets the finding changes nothing.
  const { workspace, repository, project } = await planned({
    execute: `[ $TURN = 3 ] || { ${BUILD}; }`,
    review,
  });
  const dispatched = await workspace.work('dispatch');
  const failed = await foundry.settled(itemsOf(dispatched)[1]);
  expect(await workspace.work('adopt')).toMatchObject({
    adopted: ['TASK-01'],
    message: expect.stringContaining('Not landed yet: TASK-02'),
  });
  const trunk = repository.trunk;
  expect((await workspace.work('dispatch')).items).toEqual(dispatched.items);
  await foundry.cli(['queue', 'resume', failed.id]);
  await until('the resumption lands', async () => (await foundry.item(failed.id)).state === 'landed');
  expect(repository.trunk).toBe(trunk);
  expect((await workspace.work('adopt')).context.tasks).toMatchObject([
    { status: 'done' },
    { status: 'done' },
  ]);
  await expect(
    project.submit({
      scoped_task: { root: '.', run: 'r', revision: 'r', task: 't', branch: 'main', brief: 'b' },
    }),
  ).rejects.toThrow("no run's branch");
});

test('tasks that a pause called off, before any agent was paid, are queued again', async () => {
  const { workspace, project } = await planned({ execute: BUILD });
  await foundry.cli(['pacing', 'pause']);
  const first = await workspace.work('dispatch');
  await workspace.work('pause');
  await foundry.cli(['pacing', 'resume']);
  const calledOff = await Promise.all(itemsOf(first).map((id) => foundry.settled(id)));
  expect([calledOff[0]?.reason, project.launches]).toEqual([expect.stringContaining('is paused'), []]);
  await workspace.work('resume');
  const second = await workspace.work('dispatch');
  expect([second.branch, (await foundry.settled(itemsOf(second)[1])).state]).toEqual([
    first.branch,
    'landed',
  ]);
  expect(await Promise.all(itemsOf(first).map((id) => foundry.item(id)))).toMatchObject([
    { state: 'cancelled' },
    { state: 'cancelled' },
  ]);
});
