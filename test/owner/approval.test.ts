import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import type { TestFoundry } from '#test/foundry';
import { foundryFor, orchard, statesOf, submitAll } from '#test/night';
import { attestationOf, ONCE, OWNER } from '#test/owner';
import { type TestProject, verdict } from '#test/project';
import { TestRepository } from '#test/repository';
import { writeFiles } from '#test/scratch';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryFor(8);
});

const DEFECT = verdict({ verdict: 'defect', diagnosis: 'too sweet' });
const land = (...args: string[]) => foundry.cli(['queue', 'land', ...args]);
const awaiting = (project: TestProject, prompt = 'Add pear') => project.run({ prompt, needs_approval: true });

test('work waits for approval, with its dependant, and then lands with no launch', async () => {
  const project = await orchard(foundry, 'true', {
    execute:
      'touch "fruit-$TURN"; echo "Pears keep well, so $PWD/fruit-$TURN is new."; echo "Commit subject: Stock pears"',
    review: `echo 'Tidy work.'; ${verdict({ verdict: 'complete' })}`,
  });
  const { repository } = project;
  repository.git('config', 'user.name', 'Owner');
  repository.git('config', 'user.email', 'owner@example.test');
  const asked = await foundry.cli(['task', project.name, 'Add pear', '--approve']);
  expect(asked).toMatchObject({
    code: 1,
    lastLine: expect.stringMatching(/^Awaiting approval.*foundry queue land wi_/),
  });
  const item = await foundry.item(/wi_\w+/.exec(asked.stdout)?.[0] ?? '');
  expect(item).toMatchObject({
    state: 'needs_decision',
    verdict: 'complete',
    land_blocked: 'awaiting_approval',
    account: 'Pears keep well, so fruit-1 is new.',
    remarks: 'Tidy work.',
    revision: repository.git('rev-parse', `${item.preservation_ref}^{tree}`),
  });
  expect(project.note('prompt-review-1')).toMatch(
    /# The agent's account\n\nThis is a claim[^#]*Pears keep well/,
  );
  const next = await project.submit({ prompt: 'Add plum', depends_on: [item.id] });
  expect([repository.trunk, (await foundry.item(next)).reason]).toEqual([
    project.firstCommit,
    `waits on ${item.id}`,
  ]);

  const landing = await foundry.json([
    'queue',
    'land',
    item.id.slice(3, 9),
    '--revision',
    item.revision?.slice(0, 10) ?? '',
  ]);
  expect(landing).toMatchObject({
    state: 'landed',
    resumes: item.id,
    approved_by: 'Owner <owner@example.test>',
  });
  expect(await statesOf(foundry, [item.id, next])).toEqual(['landed', 'landed']);
  expect([project.launches, repository.branches]).toEqual([[...ONCE, ...ONCE], ['main']]);
  expect(repository.git('log', '-1', '--format=%B', landing.landed_commit)).toMatch(
    /^Stock pears\n\nPears keep well, so fruit-1 is new.\n\nAsked for: Add pear\n\n-----BEGIN/,
  );
  const { verdict: attested, approval } = await attestationOf(foundry, project, landing.landed_commit);
  expect([attested, approval]).toEqual([
    'complete',
    { by: 'Owner <owner@example.test>', tree: item.revision },
  ]);
});

test('a project can require approval, and a filter lands all that has passed, but no defect', async () => {
  const project = await orchard(foundry, 'true', { config: { repairs: 0 } });
  expect((await foundry.cli(['registry', 'edit', project.name, '--approval', 'requird'])).stderr).toContain(
    'did you mean "required"',
  );
  expect(await foundry.json(['registry', 'edit', project.name, '--approval', 'required'])).toMatchObject({
    approval: 'required',
  });
  const ids = await submitAll(project, ['Add pear', 'Add plum', 'Add fig carelessly']);
  for (const id of ids) await foundry.settled(id);
  expect(await land('--project', project.name)).toMatchObject({ code: 0 });
  expect(await statesOf(foundry, ids)).toEqual(['landed', 'landed', 'preserved: it has a typo']);
  expect(project.launches).toHaveLength(6);
});

test('where work goes to a branch, nothing is pushed before it is approved', async () => {
  const project = await orchard(foundry, 'true', { registry: { landing: 'branch', approval: 'required' } });
  const origin = project.repository.addOrigin();
  const item = await project.run({ prompt: 'Add pear' });
  expect([item.land_blocked, origin.branches]).toEqual(['awaiting_approval', ['main']]);
  const { pushed_branch, pushed_commit } = await foundry.json(['queue', 'land', item.id]);
  expect([origin.git('rev-parse', pushed_branch), project.launches]).toEqual([pushed_commit, ONCE]);

  origin.git('update-ref', 'refs/heads/main', pushed_commit);
  await foundry.cli(['reconcile']);
  expect((await foundry.item(item.id)).state).toBe('landed');
});

test('the attestation records the verdict that the owner overrode', async () => {
  const project = await orchard(foundry, 'true', { review: DEFECT, config: { repairs: 0 } });
  const item = await project.run({ prompt: 'Add pear' });
  expect(await land(item.id, '--approver', 'the owner')).toMatchObject({
    code: 0,
    lastLine: expect.stringMatching(/^Landed/),
  });
  expect(await attestationOf(foundry, project)).toMatchObject({
    verdict: 'approved',
    approval: { by: 'the owner', overrode: { verdict: 'defect', reason: 'too sweet' } },
  });
  expect(project.launches).toEqual(ONCE);
});

test("red work never lands, and the owner's commits in a checkout mend it and are credited", async () => {
  const project = await orchard(foundry, '! grep -q typo pear.txt', { config: { repairs: 0 } });
  const item = await project.run({ prompt: 'Add pear carelessly' });
  expect(await land(item.id)).toMatchObject({
    code: 1,
    lastLine: expect.stringContaining('required checks fail: test'),
  });
  expect([project.repository.trunk, project.repository.branches]).toEqual([
    project.firstCommit,
    [item.preservation_ref, 'main'],
  ]);

  // Its bundle brings a deleted branch back.
  project.repository.git('branch', '-D', item.preservation_ref ?? '');
  expect((await foundry.cli(['queue', 'checkout', item.id, project.repository.path])).stderr).toContain(
    'is in use',
  );
  const folder = new TestRepository(join(foundry.folder, 'by hand'));
  expect(await foundry.cli(['queue', 'checkout', item.id, folder.path])).toMatchObject({ code: 0 });
  expect((await foundry.cli(['queue', 'checkout', item.id, 'elsewhere'])).stderr).toContain(
    `checked out in ${folder.path} already`,
  );
  expect(folder.read('pear.txt')).toBe('typo\n');
  writeFiles(folder.path, { 'pear.txt': 'pear\n' });
  expect(await land(item.id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('uncommitted changes (pear.txt)'),
  });
  folder.git('commit', '-am', 'Spell it right');
  project.repository.commit({ 'other.txt': 'newer' });
  folder.git('merge', 'main', '--no-edit');
  expect(await land(item.id, '--revision', item.revision ?? '')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is at revision'),
  });

  const { diff, revision } = await foundry.json(['queue', 'diff', item.id]);
  expect(diff.match(/^\+\+\+ .*/gm)).toEqual(['+++ b/pear.txt']);
  expect(await land(item.id, '--revision', revision)).toMatchObject({ code: 0 });
  expect([project.repository.show('main', 'pear.txt'), project.launches]).toEqual(['pear', ['execute']]);
  expect(project.repository.git('log', '-1', '--format=%(trailers:key=Co-authored-by,valueonly)%b')).toMatch(
    /^Owner <owner@example.test>\n.*- Spell it right\n/s,
  );
  expect((await attestationOf(foundry, project)).approval.edited_by).toEqual(['Owner <owner@example.test>']);
  expect((await foundry.json(['queue', 'open', '--project', project.name])).items).toEqual([]);
  expect(await foundry.cli(['fsck'])).toMatchObject({ code: 0 });
});

test.each([
  ['passes', 'test -e pear.txt', 'landed'],
  ['fails', 'test -e plum.txt', 'needs_decision'],
])('approved work that changes its checks and %s the new ones', async (_what, command, state) => {
  const checks = JSON.stringify({ checks: [{ name: 'new', command }] });
  const project = await orchard(foundry, 'test ! -e pear.txt', {
    execute: `touch pear.txt; echo '${checks}' > .foundry/project.json`,
  });
  const item = await project.run();
  expect(item.failure_kind).toBe('gates_changed');
  project.repository.commit({ 'other.txt': 'newer' });
  expect((await land(item.id)).code).toBe(state === 'landed' ? 0 : 1);
  expect([(await foundry.item(item.id)).state, project.launches, project.payloads('project_held')]).toEqual([
    state,
    ['execute'],
    [],
  ]);
  if (state === 'landed')
    expect(await attestationOf(foundry, project)).toMatchObject({
      approval: { changed_checks: ['.foundry/project.json'] },
      receipt: { checks: [{ name: 'new', passed: true }] },
    });
});

test('approved work that conflicts with trunk stays on its branch, for an agent to carry on, and then waits again', async () => {
  const project = await orchard(foundry, 'true');
  const item = await awaiting(project, 'Add pear to the list');
  project.repository.commit({ 'list.txt': 'fruit\nmine\n' });
  const landing = await foundry.json(['queue', 'land', item.id]);
  expect(landing).toMatchObject({
    state: 'preserved',
    land_blocked: 'trunk_moved_conflict',
    preservation_ref: item.preservation_ref,
  });
  const again = await foundry.settled((await foundry.json(['queue', 'resume', landing.id])).id);
  expect(again.land_blocked).toBe('awaiting_approval');
  expect((await land(item.id)).stderr).toContain(`${again.id} is a later attempt`);
  expect((await land(again.id)).code).toBe(0);
  expect(await statesOf(foundry, [item.id, landing.id, again.id])).toEqual(['landed', 'landed', 'landed']);
  expect(project.repository.read('list.txt')).toBe('fruit\nmine\npear\n');
});

test("approved work that meets the owner's edit lands by itself later", async () => {
  const project = await orchard(foundry, 'true');
  const item = await awaiting(project, 'Add pear to the list');
  writeFiles(project.repository.path, { 'list.txt': 'mine\n' });
  const landing = await foundry.json(['queue', 'land', item.id]);
  expect(landing.retry_obstacle).toBe('checkout');
  project.repository.git('checkout', '--', 'list.txt');
  expect(await statesOf(foundry, [landing.id, item.id])).toEqual(['landed', 'landed']);
  expect([project.launches, project.repository.branches]).toEqual([ONCE, ['main']]);
});

test('closing work that awaits approval tells its dependant', async () => {
  const project = await orchard(foundry, 'true');
  const item = await awaiting(project);
  const next = await project.submit({ prompt: 'Add plum', depends_on: [item.id] });
  await foundry.cli(['queue', 'close', item.id, '--reason', 'no']);
  expect((await foundry.settled(next)).reason).toContain('which settled cancelled');
});

test('work that was edited by hand is never landed by a filter, and keeps its credit through a second approval', async () => {
  const project = await orchard(foundry, 'true');
  const item = await awaiting(project, 'Add pear to the list');
  const folder = new TestRepository(join(foundry.folder, 'edited'));
  await foundry.cli(['queue', 'checkout', item.id, folder.path]);
  folder.commit({ 'plum.txt': '' }, 'And a plum');
  expect(await land('--project', project.name)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is at revision'),
  });

  writeFiles(project.repository.path, { 'list.txt': 'mine\n' });
  const first = await foundry.json(['queue', 'land', item.id]);
  await foundry.extensions.checkoutWorkItem({ id: first.id, ...OWNER });
  project.repository.git('checkout', '--', 'list.txt');
  expect((await land(first.id)).code).toBe(0);
  expect(await attestationOf(foundry, project)).toMatchObject({
    verdict: 'approved',
    approval: { edited_by: ['Owner <owner@example.test>'] },
  });
  expect(project.repository.git('log', '-1', '--format=%b')).toContain('- And a plum');
});
