import { beforeAll, describe, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { CHECK, FIX, TestProject } from '#test/project';
import { TestRepository } from '#test/repository';
import { writeFiles } from '#test/scratch';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

const execute = `pause work; ${FIX}`;

describe('a blocked landing keeps the verdict and the reviewed commit', () => {
  async function expectBlocked(project: TestProject, land_blocked: string, meanwhile: () => unknown) {
    const item = await project.runWhile(meanwhile);
    expect(item).toMatchObject({ state: 'preserved', verdict: 'complete', land_blocked });
    expect(project.repository.git('rev-parse', `${item.preservation_ref}^`)).toBe(project.firstCommit);
    expect(project.repository.show(item.preservation_ref, 'app.txt')).toBe('fixed');
    expect(project.repository.git('log', '--format=%s', 'main')).not.toContain('Fix the app');
  }

  test('trunk moved into conflict, and there are no repairs', async () => {
    const project = await TestProject.create(foundry, { execute, config: { repairs: 0 } });
    await expectBlocked(project, 'trunk_moved_conflict', () =>
      project.repository.commit({ 'app.txt': 'mine\n' }),
    );
  });

  test('the rebased work fails its checks, and no fix is tried', async () => {
    const checks = [{ name: 'test', command: 'test ! -e poison', fix_command: 'rm poison' }];
    const project = await TestProject.create(foundry, { execute, config: { checks } });
    await expectBlocked(project, 'trunk_moved_gates_failed', () => project.repository.commit({ poison: '' }));
  });

  test('trunk moves again after each of two rebases', async () => {
    const project = await TestProject.create(foundry, {
      config: {
        checks: [
          { name: 'test', command: 'echo >> $NOTES/runs; $NOTES/pause "check$(($(wc -l < $NOTES/runs)))"' },
        ],
      },
      execute,
    });
    await expectBlocked(project, 'trunk_moved_repeatedly', async () => {
      project.release('work');
      for (const run of [1, 2, 3]) {
        await project.pausedAt(`check${run}`);
        project.repository.commit({ [`moved${run}`]: '' });
        project.release(`check${run}`);
      }
    });
  });

  test('the owner has uncommitted edits in the same file, even with autostash on', async () => {
    const project = await TestProject.create(foundry, { execute });
    project.repository.git('config', 'merge.autostash', 'true');
    await expectBlocked(project, 'checkout_not_ready', () =>
      writeFiles(project.repository.path, { 'app.txt': 'unsaved\n' }),
    );
    expect(project.repository.read('app.txt')).toBe('unsaved\n');
  });

  test('the owner has an ignored file where the work puts one', async () => {
    const project = await TestProject.create(foundry, {
      files: { '.gitignore': '.env\n' },
      execute: `${execute}; echo theirs > .env; git add -f .env`,
    });
    await expectBlocked(project, 'checkout_not_ready', () =>
      writeFiles(project.repository.path, { '.env': 'mine\n' }),
    );
    expect(project.repository.read('.env')).toBe('mine\n');
  });

  test("git cannot lock trunk's ref, and nothing of the work stays in the checkout", async () => {
    const project = await TestProject.create(foundry, { execute: `${execute}; echo new > new.txt` });
    await expectBlocked(project, 'git_failed', () =>
      writeFiles(project.repository.path, { '.git/refs/heads/main.lock': '' }),
    );
    expect(project.repository.git('status', '--porcelain')).toBe('');
  });

  test('the owner is in the middle of a rebase of trunk', async () => {
    const project = await TestProject.create(foundry, { execute });
    await expectBlocked(project, 'checkout_not_ready', () =>
      project.repository.git(
        '-c',
        'sequence.editor=echo break >>',
        'rebase',
        '--quiet',
        '--interactive',
        'HEAD',
      ),
    );
  });
});

test('where trunk is not checked out its ref moves, and the checkout is left alone', async () => {
  const project = await TestProject.create(foundry);
  project.repository.git('switch', '--quiet', '--create', 'feature');
  expect((await project.run()).landed_commit).toBe(project.repository.trunk);
  expect([project.repository.git('rev-parse', 'HEAD'), project.repository.read('app.txt')]).toEqual([
    project.firstCommit,
    'broken\n',
  ]);
});

test('an agent that merges the moved trunk itself still lands one commit of only its own work', async () => {
  const project = await TestProject.create(foundry, {
    execute: `${execute}; git commit -qam Fix; git pull -q --no-rebase --no-edit origin main`,
  });
  project.repository.git('remote', 'add', 'origin', project.repository.path);
  const item = await project.runWhile(() => project.repository.commit({ 'meanwhile.txt': '' }));
  expect(item.state).toBe('landed');
  expect(project.repository.git('diff', '--name-only', 'main^', 'main')).toBe('app.txt');
});

test('a commit that the agent puts on trunk by itself is reported, and not reviewed', async () => {
  const project = await TestProject.create(foundry, {
    execute: `${FIX}; git commit -qam Direct; git -C "$(cat $NOTES/owner)" pull -q --ff-only "$PWD"`,
  });
  writeFiles(project.notes, { owner: project.repository.path });
  const item = await project.run();
  expect(item).toMatchObject({
    state: 'needs_decision',
    reason: expect.stringContaining('on trunk by itself'),
  });
  expect(project.payloads('task_run_completed')).toMatchObject([
    { trunk_arrivals: [project.repository.trunk] },
  ]);
  expect(project.launches).toEqual(['execute']);
});

describe('pushing', () => {
  const registry = { push: true };

  function colleagueCommits(origin: TestRepository, file: string): string {
    const clone = new TestRepository(`${origin.path}-${file}`);
    origin.git('clone', '--quiet', '.', clone.path);
    const commit = clone.commit({ [file]: '' });
    clone.git('push', '--quiet');
    return commit;
  }

  test.each([
    ['the fetch URL', false],
    ['a push URL of its own', true],
  ])(
    'is not done by the agent through %s, nor by Foundry unless the project allows it',
    async (_url, hasPushUrl) => {
      const project = await TestProject.create(foundry, {
        execute: `${FIX}; git commit -qam Fix; git push origin HEAD:main; echo $? > "$NOTES/pushed"`,
      });
      const origin = project.repository.addOrigin();
      if (hasPushUrl) project.repository.git('config', 'remote.origin.pushurl', origin.path);
      expect((await project.run()).state).toBe('landed');
      expect([project.note('pushed'), origin.trunk]).toEqual(['128\n', project.firstCommit]);
    },
  );

  test("builds on the remote's trunk, follows it when it moves, and brings the checkout along", async () => {
    const project = await TestProject.create(foundry, { registry, execute: `test -e before && ${execute}` });
    const origin = project.repository.addOrigin();
    colleagueCommits(origin, 'before');
    const item = await project.runWhile(() => colleagueCommits(origin, 'during'));
    expect([origin.trunk, project.repository.trunk]).toEqual([item.landed_commit, item.landed_commit]);
    expect(project.repository.read('during')).toBe('');
  });

  test('that the remote refuses leaves the local trunk where it was', async () => {
    const project = await TestProject.create(foundry, { registry });
    writeFiles(project.repository.addOrigin().path, {
      'hooks/pre-receive': '#!/bin/sh\necho "main is protected"; exit 1\n',
    });
    expect(await project.run()).toMatchObject({
      state: 'preserved',
      land_blocked: 'git_failed',
      reason: expect.stringContaining('main is protected'),
    });
    expect(project.repository.trunk).toBe(project.firstCommit);
  });

  test('that the remote accepts has landed, even if the checkout cannot follow', async () => {
    const project = await TestProject.create(foundry, { registry });
    const origin = project.repository.addOrigin();
    writeFiles(project.repository.path, { 'app.txt': 'unsaved\n' });
    expect(await project.run()).toMatchObject({
      state: 'landed',
      landed_commit: origin.trunk,
      reason: expect.stringContaining('could not follow'),
    });
    expect([project.repository.trunk, project.repository.read('app.txt')]).toEqual([
      project.firstCommit,
      'unsaved\n',
    ]);
  });

  test('is given up when a hook hangs', async () => {
    const project = await TestProject.create(foundry, { registry: { ...registry, timeout_secs: 4 } });
    project.repository.addOrigin();
    writeFiles(project.repository.path, { '.git/hooks/pre-push': '#!/bin/sh\nsleep 600\n' });
    expect(await project.run()).toMatchObject({ state: 'preserved', land_blocked: 'git_hook_timed_out' });
  });
});

describe('foundry attest verify', () => {
  let project: TestProject;
  let clone: TestRepository;
  beforeAll(async () => {
    project = await TestProject.create(foundry, { config: { checks: [CHECK] } });
    await project.run();
    clone = new TestRepository(`${project.repository.path}-clone`);
    project.repository.git('clone', '--quiet', '.', clone.path);
  });

  // With no home and no daemon, only the repository can answer.
  const verify = (commit: string) =>
    foundry.cli(['attest', 'verify', commit], {
      cwd: clone.path,
      env: { FOUNDRY_HOME: '/nonexistent', FOUNDRY_DAEMON_ADDR: 'no address' },
    });
  const forge = (tree: string, edit: (message: string) => string = String) =>
    clone.git('commit-tree', tree, '-p', 'main^', '-m', edit(clone.git('log', '-1', '--format=%B', 'main')));

  test('passes in a clone', async () => {
    expect(await verify('main')).toMatchObject({ code: 0, stdout: expect.stringContaining('✓ definitions') });
  });

  test('fails for another tree under the same message', async () => {
    expect(await verify(forge('main^^{tree}'))).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('✗ tree'),
    });
  });

  test('fails for an altered receipt', async () => {
    const forged = forge('main^{tree}', (message) => message.replace(CHECK.command, 'true'));
    expect(await verify(forged)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/✗ receipt[\s\S]*✗ definitions/),
    });
  });

  test('says so when a commit has no attestation', async () => {
    expect(await verify('main^')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('has no Foundry attestation'),
    });
  });
});
