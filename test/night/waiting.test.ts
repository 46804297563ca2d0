import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import type { TestFoundry } from '#test/foundry';
import { ended, foundryFor, orchard, statesOf } from '#test/night';
import type { ProjectOptions, TestProject } from '#test/project';
import { writeFiles } from '#test/scratch';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryFor(8);
});

// These wait for the scheduler's looks, and take little of a core.
const it = test.concurrent;
const ONCE = ['execute', 'review'];
const OWNER = { operator_origin: 'test' };

/** A task's work meets an uncommitted edit of the owner's in the same file. */
async function blockedByAnEdit(options?: ProjectOptions) {
  const project = await orchard(foundry, 'echo >> $NOTES/runs', options);
  writeFiles(project.repository.path, { 'list.txt': 'mine\n', 'draft.txt': 'unrelated\n' });
  const item = await project.run({ prompt: 'Add pear to the list' });
  expect(item).toMatchObject({
    state: 'preserved',
    land_blocked: 'checkout_not_ready',
    retry_obstacle: 'checkout',
  });
  return { project, item, dropEdit: () => project.repository.git('checkout', '--', 'list.txt') };
}

const lookedAgain = ({ id, retry_at }: { id: string; retry_at?: string }) =>
  until(`${id} is looked at`, async () => (await foundry.item(id)).retry_at !== retry_at);

const settlementsOf = (project: TestProject) =>
  project.payloads('work_item_settled').map(({ state }) => state);

it("work lands by itself once the owner's edit is gone, and its dependant waits for that", async () => {
  const { project, item, dropEdit } = await blockedByAnEdit();
  const next = await project.submit({ prompt: 'Add plum', depends_on: [item.id] });
  expect((await foundry.cli(['queue', 'show', item.id])).stdout).toContain(
    'lands by itself when your checkout is ready',
  );
  await lookedAgain(item);
  expect(await foundry.item(next)).toMatchObject({ state: 'queued', reason: `waits on ${item.id}` });
  expect(project.repository.read('list.txt')).toBe('mine\n');

  dropEdit();
  expect(await statesOf(foundry, [item.id, next])).toEqual(['landed', 'landed']);
  expect(project.launches).toEqual([...ONCE, ...ONCE]);
  expect([settlementsOf(project), project.note('runs')]).toEqual([['preserved', 'landed', 'landed'], '\n\n']);
  expect([project.repository.read('list.txt'), project.repository.read('draft.txt')]).toEqual([
    'fruit\npear\n',
    'unrelated\n',
  ]);
  expect([project.repository.branches, existsSync(item.bundle ?? '')]).toEqual([['main'], false]);
});

it('if the owner commits the edit instead, the conflict goes to the agent', async () => {
  const { project, item } = await blockedByAnEdit();
  project.repository.commit({ 'list.txt': 'fruit\nmine\n' });
  expect((await ended(foundry, item.id)).state).toBe('landed');
  expect([project.repository.read('list.txt'), project.launches]).toEqual([
    'fruit\nmine\npear\n',
    [...ONCE, ...ONCE],
  ]);
});

it('closing it ends the retries', async () => {
  const { project, item } = await blockedByAnEdit();
  const next = await project.submit({ prompt: 'Add plum', depends_on: [item.id] });
  const closed = await foundry.client.closeWorkItem({ id: item.id, reason: 'no', ...OWNER });
  expect(closed.item).toMatchObject({ state: 'cancelled', retry_at: undefined, retry_obstacle: undefined });
  expect((await foundry.settled(next)).state).toBe('needs_decision');
});

it('resuming it ends them too, so that its work lands once', async () => {
  const { project, item, dropEdit } = await blockedByAnEdit({
    execute: '[ $TURN = 1 ] && echo pear >> list.txt || pause again',
  });
  const resumed = await foundry.client.resumeWorkItem({ id: item.id, ...OWNER });
  expect((await foundry.item(item.id)).retry_at).toBeUndefined();
  dropEdit();
  project.release('again');
  expect(await statesOf(foundry, [resumed.item?.id ?? '', item.id])).toEqual(['landed', 'landed']);
  expect(project.repository.git('rev-list', '--count', 'main')).toBe('2');
});

it('work whose branch the owner has added to is left to them', async () => {
  const { project, item } = await blockedByAnEdit();
  const { repository } = project;
  const branch = item.preservation_ref ?? '';
  const theirs = repository.git('commit-tree', `${branch}^{tree}`, '-p', branch, '-m', 'Mine');
  repository.git('branch', '--force', branch, theirs);
  expect((await ended(foundry, item.id)).state).toBe('preserved');
  expect(repository.git('rev-parse', branch, 'main')).toBe(`${theirs}\n${project.firstCommit}`);
});

it('work that the owner has merged by hand does not land again', async () => {
  const { project, item, dropEdit } = await blockedByAnEdit();
  await lookedAgain(item);
  dropEdit();
  const commit = project.repository.commit({ 'list.txt': 'fruit\npear\n' });
  expect(await ended(foundry, item.id)).toMatchObject({ state: 'landed', landed_commit: commit });
  expect(project.repository.trunk).toBe(commit);
});

it('beside an owner who commits during every check, work lands when trunk is still', async () => {
  const check =
    'echo >> $NOTES/runs; [ -e $NOTES/still ] || git -C "$(cat $NOTES/owner)" -c user.name=o -c user.email=o@example.test commit -q -m More --only $(cd "$(cat $NOTES/owner)"; echo >> other.txt; echo other.txt)';
  const project = await orchard(foundry, check);
  project.setNote('owner', project.repository.path);
  const item = await project.run({ prompt: 'Add pear' });
  project.setNote('still');
  expect(item).toMatchObject({
    state: 'preserved',
    land_blocked: 'trunk_moved_repeatedly',
    retry_obstacle: 'busy_trunk',
  });
  expect((await ended(foundry, item.id)).landed_commit).toBe(project.repository.trunk);
  expect([project.launches, project.note('runs').length]).toEqual([ONCE, 4]);
});

it('work lands when the remote is back', async () => {
  const project = await orchard(foundry, 'true', {
    execute: 'pause work; touch new',
    registry: { push: true },
  });
  const origin = project.repository.addOrigin();
  const item = await project.runWhile(() => renameSync(origin.path, `${origin.path}-away`));
  expect(item).toMatchObject({ state: 'preserved', land_blocked: 'git_failed', retry_obstacle: 'remote' });
  await lookedAgain(item);
  renameSync(`${origin.path}-away`, origin.path);
  expect((await ended(foundry, item.id)).landed_commit).toBe(origin.trunk);
  expect([project.launches, settlementsOf(project)]).toEqual([ONCE, ['preserved', 'landed']]);
});

it('a push that arrived just as the remote went away does not land twice', async () => {
  const project = await orchard(foundry, 'true', { registry: { push: true } });
  const origin = project.repository.addOrigin();
  const hook = `#!/bin/sh\nrm "$0"; mv '${origin.path}' '${origin.path}-away'; kill -9 $PPID\n`;
  writeFiles(origin.path, { 'hooks/post-receive': hook });
  const item = await project.run({ prompt: 'Add pear' });
  expect(item).toMatchObject({ state: 'preserved', retry_obstacle: 'remote' });
  renameSync(`${origin.path}-away`, origin.path);
  const pushed = origin.trunk;
  expect((await ended(foundry, item.id)).landed_commit).toBe(pushed);
  expect([origin.trunk, project.repository.trunk, project.repository.branches]).toEqual([
    pushed,
    pushed,
    ['main'],
  ]);
});

it('work lands, signed, when the signer is unlocked', async () => {
  const project = await orchard(foundry, 'true');
  const { repository, notes } = project;
  const signature = '-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n';
  const signer = `#!/bin/sh\ncat > /dev/null; [ ! -e '${notes}/locked' ] || exit 2\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '${signature}'\n`;
  writeFiles(notes, { signer, locked: '' });
  repository.git('config', 'gpg.program', join(notes, 'signer'));
  repository.git('config', 'commit.gpgsign', 'true');
  const item = await project.run({ prompt: 'Add pear' });
  expect(item).toMatchObject({ state: 'preserved', land_blocked: 'git_failed', retry_obstacle: 'signer' });
  await lookedAgain(item);
  rmSync(join(notes, 'locked'));
  expect((await ended(foundry, item.id)).state).toBe('landed');
  expect(repository.git('cat-file', 'commit', 'main')).toContain('gpgsig');
  expect([project.launches, settlementsOf(project)]).toEqual([ONCE, ['preserved', 'landed']]);
});

/** A campaign whose first cycle meets an edit of the owner's. */
async function waitingCampaign() {
  const plan = `if grep -q pear list.txt; then echo '{"decision":"done","reason":"r"}'; else echo '{"decision":"advance","objective":"Add pear to the list","reason":"r"}'; fi`;
  const project = await orchard(foundry, 'true', { plan });
  const { name, repository } = project;
  writeFiles(repository.path, { 'list.txt': 'mine\n' });
  const done_evidence = [{ kind: 'gate', command: 'grep -q pear list.txt' }];
  const definition = { name, project: name, mission: 'List a pear', authorized_by: 'owner', done_evidence };
  await foundry.client.addCampaign({ definition_json: JSON.stringify(definition) });
  await foundry.client.advanceCampaign({ name });
  const cycle = await until('its cycle waits', async () =>
    (await foundry.client.listWorkItems({ project: name })).items.find(({ retry_at }) => retry_at),
  );
  return { project, cycle, rested: () => foundry.json(['campaign', 'follow', name]) };
}

it('a campaign waits for its cycle to land, and pays for no other meanwhile', async () => {
  const { project, cycle, rested } = await waitingCampaign();
  await lookedAgain(cycle);
  project.repository.git('checkout', '--', 'list.txt');
  expect(await rested()).toMatchObject({ status: 'completed', cycles_completed: 1, cycles_landed: 1 });
  expect(project.launches).toEqual(['formation', ...ONCE, 'formation']);
});

it('a campaign asks its owner when they close the cycle that it waits for', async () => {
  const { cycle, rested } = await waitingCampaign();
  await foundry.client.closeWorkItem({ id: cycle.id, reason: 'no', ...OWNER });
  expect((await rested()).status).toBe('escalated');
});

it('the cycle of a cancelled campaign is not tried again', async () => {
  const { project, cycle } = await waitingCampaign();
  await foundry.cli(['campaign', 'cancel', project.name, '--reason', 'no']);
  expect((await ended(foundry, cycle.id)).state).toBe('cancelled');
});

it('a campaign waits for the task by which its owner resumes that cycle', async () => {
  const { project, cycle, rested } = await waitingCampaign();
  const not_before = '2999-01-01T00:00:00Z';
  const resumed = await foundry.client.resumeWorkItem({ id: cycle.id, not_before, ...OWNER });
  const { items } = await foundry.client.listWorkItems({ project: project.name });
  expect(items.filter(({ kind }) => kind === 'workflow')).toHaveLength(1);
  await foundry.client.cancelWorkItem({ id: resumed.item?.id ?? '', ...OWNER });
  await until('the campaign has gone on', () => project.launches.includes('formation', 1));
  project.repository.git('checkout', '--', 'list.txt');
  expect((await rested()).status).toBe('completed');
});

it('a setup that fails when work is tried again leaves it waiting', async () => {
  const { project, item, dropEdit } = await blockedByAnEdit({ config: { setup: ['! rm $NOTES/offline'] } });
  project.setNote('offline');
  dropEdit();
  expect((await ended(foundry, item.id)).state).toBe('landed');
  expect([project.launches, settlementsOf(project)]).toEqual([ONCE, ['preserved', 'preserved', 'landed']]);
});

it('a commit that the owner adds to the branch while the item is queued again stays there', async () => {
  const { project, item, dropEdit } = await blockedByAnEdit({
    config: { setup: ['test ! -e $NOTES/again || $NOTES/pause setup'] },
  });
  const [{ repository }, branch] = [project, item.preservation_ref ?? ''];
  project.setNote('again');
  dropEdit();
  await project.pausedAt('setup');
  const theirs = repository.git('commit-tree', `${branch}^{tree}`, '-p', branch, '-m', 'Mine');
  repository.git('branch', '--force', branch, theirs);
  const stopped = await foundry.extensions.stopWorkItem({ id: item.id, ...OWNER });
  expect(stopped.item).toMatchObject({ state: 'preserved', preservation_ref: `bundle:${item.bundle}` });
  expect(repository.git('rev-parse', branch)).toBe(theirs);
});
