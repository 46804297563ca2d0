import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { findOnPath } from '#host/programs';
import { TestFoundry } from '#test/foundry';
import { inCheckout } from '#test/processes';
import { CHECK, FIX, TestProject, verdict } from '#test/project';
import { TestRepository } from '#test/repository';
import { writeFiles } from '#test/scratch';

const USUAL_GIT = findOnPath('git', process.env.PATH) ?? '';
/** The Makefile installs one where the usual git has no reftable. */
const RECENT_GIT = [inCheckout('.tools/recent-git/bin/git')].find(existsSync) ?? USUAL_GIT;

const foundries = new Map<string, TestFoundry>();
beforeAll(async () => {
  for (const git of new Set([USUAL_GIT, RECENT_GIT])) {
    const foundry = await TestFoundry.prepare();
    rmSync(join(foundry.folder, 'bin/git'));
    symlinkSync(git, join(foundry.folder, 'bin/git'));
    await foundry.up();
    foundries.set(git, foundry);
  }
});

const PARTIAL = ['--sparse', '--no-local'];

test.each([
  ['SHA-256', USUAL_GIT, ['--object-format=sha256'], []],
  ['reftable', RECENT_GIT, [], ['--ref-format=reftable']],
  [
    'reftable and SHA-256, with every new repository so',
    RECENT_GIT,
    ['--object-format=sha256'],
    ['--ref-format=reftable'],
  ],
  ['a shallow history', USUAL_GIT, [], ['--depth=1', '--no-local']],
  ['no blobs', USUAL_GIT, [], ['--filter=blob:none', ...PARTIAL]],
  ['no trees', USUAL_GIT, [], ['--filter=tree:0', ...PARTIAL]],
  [
    'no blobs and a shallow history, under a recent git',
    RECENT_GIT,
    [],
    ['--filter=blob:none', '--depth=1', ...PARTIAL],
  ],
])('a clone with %s has its work preserved, resumed, rebased and pushed', async (name, git, init, clone) => {
  const foundry = foundries.get(git) as TestFoundry;
  const settings = name.includes('every') ? '[init]\ndefaultRefFormat = reftable\n' : '';
  writeFiles(foundry.folder, { 'user/.gitconfig': settings });
  const project = await TestProject.create(foundry, {
    registry: { push: true },
    execute: `if [ $TURN = 1 ]; then ${FIX}; echo mine >> deep/file.txt; git commit -qam Fix; git cherry-pick HEAD; true
      elif [ $TURN = 2 ]; then git cherry-pick --abort; else git log --patch > $NOTES/log && touch more; pause work; fi`,
    review: `if [ $TURN = 1 ]; then\n${verdict({ verdict: 'blocked_on_decision', finding: 'no' })}\nelse\n${verdict({ verdict: 'complete' })}\nfi`,
  });
  const { path } = project.repository;
  const origin = new TestRepository(`${path}-origin`, git);
  const config = JSON.stringify({
    checks: [{ ...CHECK, command: `${CHECK.command} && grep -q second deep/file.txt` }],
  });
  writeFiles(origin.path, { 'app.txt': 'broken\n' });
  origin.git('init', '--quiet', '--initial-branch=main', ...init);
  origin.commit({ 'app.txt': 'broken\n', 'deep/file.txt': 'first\n', '.foundry/project.json': config });
  origin.commit({ 'deep/file.txt': 'second\n' });
  origin.git('config', 'uploadpack.allowFilter', 'true');
  origin.git('config', 'receive.denyCurrentBranch', 'updateInstead');
  rmSync(path, { recursive: true });
  origin.git('clone', '--quiet', ...clone, `file://${origin.path}`, path);
  const owner = new TestRepository(path, git);

  const first = await project.run();
  expect([first.reason, owner.show(first.preservation_ref, 'deep/file.txt')]).toEqual(['no', 'second\nmine']);
  expect(project.note('prompt-execute-2')).toContain('git cherry-pick');
  origin.commit({ 'deep/before.txt': 'before\n' });
  const { item: resumed } = await foundry.client.resumeWorkItem({ id: first.id, operator_origin: 'test' });
  await project.pausedAt('work');
  origin.commit({ 'deep/during.txt': 'during\n' });
  project.release('work');
  const item = await foundry.settled(resumed?.id ?? '');

  expect([item.reason, item.landed_commit, owner.trunk]).toEqual([
    expect.stringContaining('landed as'),
    origin.trunk,
    origin.trunk,
  ]);
  expect(origin.git('diff', '--name-only', 'main^', 'main')).toBe('app.txt\ndeep/file.txt\nmore');
  expect(project.note('log')).toContain('+second');
  expect((await foundry.cli(['attest', 'verify', '--project', path])).code).toBe(0);
  expect(await foundry.json(['fsck'])).toMatchObject({ ok: true });
});

test('a shallow clone that its owner deepens has its whole history in the next workspace', async () => {
  const foundry = foundries.get(USUAL_GIT) as TestFoundry;
  const project = await TestProject.create(foundry, { execute: `${FIX}; git log --format=%s > log.txt` });
  const { repository } = project;
  repository.commit({ later: '' });
  const origin = repository.addOrigin();
  rmSync(repository.path, { recursive: true });
  origin.git('clone', '--quiet', '--depth=1', `file://${origin.path}`, repository.path);
  await project.run();
  expect(repository.read('log.txt')).not.toContain('Begin');
  repository.git('fetch', '--quiet', '--unshallow');
  await project.run();
  expect(repository.read('log.txt')).toContain('Begin');
});
