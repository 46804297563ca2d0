// What somebody has dropped from trunk stays dropped, by whichever way the work goes there.
import { rmSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { CHECK, FIX, type ProjectOptions, TestProject, verdict } from '#test/project';
import { TestRepository } from '#test/repository';
import { writeFiles } from '#test/scratch';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

const execute = `${FIX}; pause work`;

/** A project whose trunk, here and on origin, ends with a commit that adds the file `leak`. */
async function withLeak(options: ProjectOptions) {
  const project = await TestProject.create(foundry, { registry: { push: true }, ...options });
  const { repository } = project;
  const origin = repository.addOrigin();
  repository.commit({ leak: 'hunter2' }, 'Leak');
  repository.git('push', '--quiet', 'origin', 'main');
  const drop = () => origin.git('update-ref', 'refs/heads/main', project.firstCommit);
  return { project, repository, origin, drop };
}

const subjects = (repository: TestRepository, revision = 'main') =>
  repository.git('log', '--format=%s', revision);

describe('a commit that is dropped from origin by force is not pushed back', () => {
  test.each([false, true])(
    'before the task (the owner has fetched: %s), nor by the next',
    async (fetched) => {
      const { project, repository, origin, drop } = await withLeak({ execute: `${FIX}; touch turn-$TURN` });
      repository.commit({ mine: '' });
      drop();
      if (fetched) repository.git('fetch', '--quiet');
      const before = repository.trunk;
      for (const _task of [1, 2])
        expect((await project.run()).reason).toContain('your local main could not follow');
      expect([subjects(origin), repository.trunk]).toEqual(['Fix the app\nFix the app\nBegin', before]);
    },
  );

  test('from a bare clone, which has no remote branches of its own', async () => {
    const { project, repository, origin, drop } = await withLeak({ execute: `${FIX}; touch turn-$TURN` });
    drop();
    rmSync(repository.path, { recursive: true });
    origin.git('clone', '--quiet', '--bare', '.', repository.path);
    await project.run();
    drop();
    expect([(await project.run()).state, subjects(origin)]).toEqual(['landed', 'Fix the app\nBegin']);
  });

  test('in a fresh clone, which has no reflog for it yet', async () => {
    const { project, origin, drop } = await withLeak({});
    const clone = new TestRepository(`${origin.path}-clone`);
    origin.git('clone', '--quiet', '.', clone.path);
    await foundry.client.registryEdit({ name: project.name, path: clone.path });
    drop();
    await project.run();
    expect(subjects(origin)).toBe('Fix the app\nBegin');
  });

  test('while the agent works, and the landing still verifies', async () => {
    const { project, repository, origin, drop } = await withLeak({ execute });
    const { landed_commit = '' } = await project.runWhile(drop);
    expect([subjects(origin), origin.filesAt()]).toEqual([
      'Fix the app\nBegin',
      expect.not.arrayContaining(['leak']),
    ]);
    expect((await foundry.cli(['attest', 'verify', landed_commit, '--project', repository.path])).code).toBe(
      0,
    );
  });

  test('at the last moment, while the pre-push hook runs', async () => {
    const { project, repository, origin, drop } = await withLeak({});
    writeFiles(repository.path, { '.git/hooks/pre-push': `#!/bin/sh\n${project.notes}/pause work\n` });
    expect([(await project.runWhile(drop)).state, subjects(origin)]).toEqual([
      'landed',
      'Fix the app\nBegin',
    ]);
  });

  test('on a branch that waits to be merged', async () => {
    const { project, origin, drop } = await withLeak({ execute, registry: { landing: 'branch' } });
    expect(subjects(origin, (await project.runWhile(drop)).pushed_branch)).toBe('Fix the app\nBegin');
  });
});

test("the owner's commits that origin never had still go out with the work", async () => {
  const { project, repository, origin } = await withLeak({});
  repository.commit({ mine: '' }, 'Mine');
  expect((await project.run()).reason).toContain('with 1 earlier local commit');
  expect(subjects(origin)).toBe('Fix the app\nMine\nLeak\nBegin');
});

test.each(['resumed', 'closed', 'named by its commit', 'named by its bundle'])(
  'preserved work that is %s brings back nothing that trunk has dropped',
  async (how) => {
    const { project, repository } = await withLeak({
      registry: {},
      review: verdict({ verdict: 'defect', diagnosis: 'no' }),
    });
    const { id, preservation_ref: ref = '', bundle } = await project.run();
    repository.git('reset', '--quiet', '--hard', project.firstCommit);
    project.script({ execute: 'touch more' });
    const request = { id, operator_origin: 'test', reason: 'later' };
    if (how === 'closed') await foundry.client.closeWorkItem(request);
    const base_ref = how.endsWith('commit')
      ? repository.git('rev-parse', ref)
      : how.endsWith('bundle')
        ? `bundle:${bundle}`
        : ref;
    const next =
      how === 'resumed'
        ? (await foundry.client.resumeWorkItem(request)).item?.id
        : await project.submit({ base_ref });
    expect((await foundry.settled(next ?? '')).state).toBe('landed');
    expect(repository.git('diff', '--name-only', project.firstCommit, 'main')).toBe('app.txt\nmore');
  },
);

test('work does not land under checks that only a dropped commit had', async () => {
  const project = await TestProject.create(foundry, { execute });
  project.repository.commit({
    '.foundry/project.json': JSON.stringify({ checks: [{ ...CHECK, command: 'true' }] }),
  });
  const item = await project.runWhile(() =>
    project.repository.git('reset', '--quiet', '--hard', project.firstCommit),
  );
  const { attestation } = await foundry.json(['attest', 'verify', '--project', project.name]);
  expect([item.state, attestation.receipt.checks]).toMatchObject(['landed', [CHECK]]);
});

describe("origin's trunk is not made again after it was renamed", () => {
  const refusal = expect.stringMatching(/origin has no branch "main", only trunk; .*--branch/);

  test('before the task, which pays for no agent', async () => {
    const project = await TestProject.create(foundry, { registry: { push: true } });
    const origin = project.repository.addOrigin();
    origin.git('branch', '-m', 'main', 'trunk');
    expect([(await project.run()).reason, project.launches, origin.branches]).toEqual([
      refusal,
      [],
      ['trunk'],
    ]);
  });

  test('during the task, whose work is kept', async () => {
    const { project, origin } = await withLeak({ execute });
    const item = await project.runWhile(() => origin.git('branch', '-m', 'main', 'trunk'));
    expect([item.state, item.reason, origin.branches]).toEqual(['preserved', refusal, ['trunk']]);
  });

  test('but an empty origin gets its first push', async () => {
    const project = await TestProject.create(foundry, { registry: { push: true } });
    const origin = project.repository.addOrigin();
    origin.git('update-ref', '-d', 'refs/heads/main');
    expect((await project.run()).landed_commit).toBe(origin.trunk);
  });
});
