import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { foundryFor, orchard, statesOf } from '#test/night';
import { attestationOf, ONCE } from '#test/owner';
import type { TestProject } from '#test/project';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryFor(8);
});

const undo = (id: string, reason = 'Pears bruise') => foundry.cli(['queue', 'undo', id, '--reason', reason]);
const reportOn = ({ name }: TestProject) => foundry.json(['report', '--project', name]);

test('undo lands an attested revert with no launch, and the item, the report and the next agent know', async () => {
  const project = await orchard(foundry, 'true');
  const [pear, plum] = [await project.run({ prompt: 'Add pear' }), await project.run({ prompt: 'Add plum' })];
  expect(await undo(pear.id)).toMatchObject({ code: 0, lastLine: expect.stringMatching(/^Landed/) });
  const { repository } = project;
  expect([repository.git('diff', '--name-status', 'main~', 'main'), project.launches]).toEqual([
    'D\tpear.txt',
    [...ONCE, ...ONCE],
  ]);
  expect(repository.git('log', '-1', '--format=%B')).toContain(
    `Revert "Add pear"\n\nThis reverts commit ${pear.landed_commit}.\n\nPears bruise\n`,
  );
  expect(await attestationOf(foundry, project)).toMatchObject({
    verdict: 'approved',
    reverts: pear.landed_commit,
  });
  expect(await foundry.item(pear.id)).toMatchObject({
    state: 'landed',
    undone: { commit: repository.trunk, reason: 'Pears bruise' },
  });
  expect(await reportOn(project)).toMatchObject({ landed: [{ id: plum.id }], undone: [{ id: pear.id }] });
  expect((await undo(pear.id)).stderr).toContain('has not been undone');

  await project.run({ prompt: 'Add fig' });
  expect(project.note('prompt-execute-3')).toMatch(/Known traps:\n.*Pears bruise\n {2}Wrong: Add pear/);
  expect((await foundry.cli(['memory', 'search', 'bruise', '--project', project.name])).stdout).toContain(
    pear.id,
  );
});

test('a revert that fails the checks does not land', async () => {
  const project = await orchard(foundry, 'test -e pear.txt || test ! -e plum.txt');
  const pear = await project.run({ prompt: 'Add pear' });
  const { landed_commit } = await project.run({ prompt: 'Add plum' });
  expect(await undo(pear.id)).toMatchObject({
    code: 1,
    lastLine: expect.stringContaining('required checks fail'),
  });
  expect([project.repository.trunk, (await foundry.item(pear.id)).undone, project.launches.length]).toEqual([
    landed_commit,
    undefined,
    4,
  ]);
  expect((await undo(pear.id)).stderr).toContain('is already to undo');
});

test('a revert that conflicts can be given to an agent', async () => {
  const project = await orchard(foundry, 'true');
  const pear = await project.run({ prompt: 'Add pear to the list' });
  await project.run({ prompt: 'Add plum to the list' });
  const failed = await foundry.json(['queue', 'undo', pear.id, '--reason', 'Pears bruise']);
  expect(failed).toMatchObject({ state: 'failed', land_blocked: 'trunk_moved_conflict' });
  project.script({ execute: 'sed -i /pear/d list.txt' });
  const { id } = await foundry.json(['queue', 'resume', failed.id]);
  expect(await statesOf(foundry, [id, failed.id])).toEqual(['landed', 'landed']);
  expect([project.repository.read('list.txt'), (await foundry.item(pear.id)).undone?.item]).toEqual([
    'fruit\nplum\n',
    id,
  ]);
});

test('a revert made with git is noticed, and so is its own revert', async () => {
  const watched = await TestFoundry.start({ env: { FOUNDRY_MERGE_POLL_SECS: '0.2' } });
  const project = await orchard(watched, 'true');
  const { id } = await project.run({ prompt: 'Add pear' });
  const { repository } = project;
  repository.git('revert', '--no-commit', 'main');
  repository.git(
    'commit',
    '-m',
    `Revert "Add pear"\n\nThis reverts commit ${repository.trunk}.\n\nPears bruise.`,
  );
  expect(await until('it is noticed', async () => (await watched.item(id)).undone)).toMatchObject({
    commit: repository.trunk,
    reason: 'Pears bruise.',
    item: undefined,
  });
  const traps = async () => (await watched.cli(['memory', 'state', '--project', project.name])).stdout;
  await until('it is a trap', async () => (await traps()).includes('Pears bruise'));
  repository.git('revert', '--no-edit', 'main');
  await until(
    'it is back',
    async () => !(await watched.item(id)).undone && !(await traps()).includes('Pears bruise'),
  );
  expect(project.launches).toEqual(ONCE);
});

test('work that the owner merged by hand is theirs to revert', async () => {
  const project = await orchard(foundry, 'true');
  await project.run({ prompt: 'Add plum' });
  const item = await project.run({ prompt: 'Add pear', needs_approval: true });
  project.repository.git('merge', '--ff-only', item.preservation_ref ?? '');
  await project.run({ prompt: 'Add fig' });
  expect((await foundry.item(item.id)).state).toBe('landed');
  expect(await undo(item.id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('revert it with git'),
  });
});
