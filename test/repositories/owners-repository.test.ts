// Ordinary things that agents and owners do with git, none of which may cost the owner anything.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { inCheckout } from '#test/processes';
import { CHECK, FIX, TestProject, verdict } from '#test/project';
import { TestRepository } from '#test/repository';
import { scratchFolder, writeFiles } from '#test/scratch';
import { foundryWith } from './tools';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryWith('git-crypt');
});

const checking = (command: string) => ({ checks: [{ name: 'test', command }] });
const landedFiles = ({ repository }: TestProject) => repository.git('diff', '--name-only', 'main^', 'main');
const inTools = (path: string) => inCheckout(`.tools/repositories/node_modules/${path}`);

test("`git stash; git stash pop` neither takes nor lands the owner's stash", async () => {
  const project = await TestProject.create(foundry, { execute: `git stash; git stash pop; ${FIX}` });
  const { repository } = project;
  writeFiles(repository.path, { 'other.txt': 'private draft\n' });
  repository.git('stash');
  expect((await project.run()).state).toBe('landed');
  expect([landedFiles(project), repository.show('stash', 'other.txt')]).toEqual(['app.txt', 'private draft']);
});

test("an agent's identity, hooks path and remote reach neither the owner nor the next task", async () => {
  const project = await TestProject.create(foundry, {
    execute: `git remote > $NOTES/remotes; echo $TURN > turn.txt; ${FIX}
      git config user.email agent@example.test; git config core.hooksPath /dev/null; git remote add mine /nowhere`,
  });
  const { repository } = project;
  repository.git('config', 'user.name', 'Kiln Bot');
  repository.git('config', 'user.email', 'bot@example.test');
  writeFiles(repository.path, { '.git/hooks/pre-commit': `#!/bin/sh\necho ran >> ${project.notes}/hook\n` });
  const config = repository.read('.git/config');
  for (const _task of [1, 2]) expect((await project.run()).state).toBe('landed');
  expect([repository.read('.git/config'), project.note('hook'), project.note('remotes')]).toEqual([
    config,
    'ran\nran\n',
    '',
  ]);
  expect(repository.git('log', '-2', '--format=%ae %ce')).toBe(
    Array(2).fill('bot@example.test bot@example.test').join('\n'),
  );
});

test("`git config --global` is the workspace's own, on top of the owner's", async () => {
  const project = await TestProject.create(foundry, {
    execute: `git config --global user.email agent@example.test; git config --global core.hooksPath /dev/null
      git config kiln.colour > $NOTES/colour; ${FIX}`,
  });
  const owners = '[user]\nname = Kiln Bot\nemail = bot@example.test\n[kiln]\ncolour = red\n';
  writeFiles(foundry.folder, { 'user/.gitconfig': owners });
  expect((await project.run()).state).toBe('landed');
  expect([
    readFileSync(join(foundry.folder, 'user/.gitconfig'), 'utf8'),
    project.repository.git('log', '-1', '--format=%ae'),
    project.note('colour'),
  ]).toEqual([owners, 'bot@example.test', 'red\n']);
});

test("an identity that only the owner's folder has, by `includeIf`, is the workspace's too", async () => {
  const project = await TestProject.create(foundry, {
    config: checking('git config user.email > $NOTES/email'),
  });
  writeFiles(project.notes, { work: '[user]\nname = Kiln Bot\nemail = work@example.test\n' });
  const include = `[includeIf "gitdir:${project.repository.path}/"]\npath = ${project.notes}/work\n`;
  writeFiles(foundry.folder, { 'user/.gitconfig': include });
  await project.run();
  expect(project.note('email')).toBe('work@example.test\n');
});

test("the checks see the whole tree, though the owner's checkout is sparse", async () => {
  const project = await TestProject.create(foundry, {
    files: { 'web/name': 'one\n', 'api/name': 'one\n' },
    config: {
      ...checking('for name in */name; do grep -q "$(cat web/name)" $name || exit 1; done'),
      repairs: 0,
    },
    execute: 'echo two > web/name; [ $TURN = 1 ] || echo two > api/name',
  });
  project.repository.git('sparse-checkout', 'set', 'web');
  expect((await project.run()).reason).toBe('required checks fail: test');
  expect((await project.run()).state).toBe('landed');
  expect([landedFiles(project), project.repository.read('api/name')]).toEqual([
    'api/name\nweb/name',
    undefined,
  ]);
});

describe('an unfinished operation', () => {
  const TWO_COMMITS = `${FIX}; git commit -qam First; echo two > other.txt; git commit -qam Second`;
  const SIDE = 'git checkout -q -b side main; echo side > other.txt; git commit -qam Side; git checkout -q -';
  const OPERATIONS = [
    ['rebase', "GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -i main", 'git rebase --continue'],
    ['merge', `${SIDE}; git merge side`, 'git merge --abort'],
    ['cherry-pick', `${SIDE}; git cherry-pick side`, 'git cherry-pick --abort'],
    ['revert', 'git revert --no-commit HEAD', 'git revert --abort'],
    ['am', `${SIDE}; git format-patch -1 --stdout side | git am`, 'git am --abort'],
    ['bisect', 'git bisect start HEAD main', 'git bisect reset'],
  ];

  test.each(OPERATIONS)('%s goes back to the agent as it was left', async (name, begin, end) => {
    const project = await TestProject.create(foundry, {
      execute: `if [ $TURN = 1 ]; then ${TWO_COMMITS}; ${begin}; true; else ${end} || echo failed > $NOTES/end; fi`,
    });
    const item = await project.run();
    expect([item.state, project.launches, project.note('end')]).toEqual([
      'landed',
      ['execute', 'execute', 'review'],
      '',
    ]);
    expect(project.note('prompt-execute-2')).toContain(`in the middle of \`git ${name}\``);
    expect(['app.txt', 'other.txt'].map((file) => project.repository.show('main', file))).toEqual([
      'fixed',
      'two',
    ]);
  });

  test.each(OPERATIONS)(
    '%s that is never finished does not land, and every commit is kept',
    async (name, begin) => {
      const project = await TestProject.create(foundry, {
        execute: `[ $TURN != 1 ] || { ${TWO_COMMITS}; ${begin}; }; true`,
      });
      const item = await project.run();
      const { repository } = project;
      expect(item).toMatchObject({
        state: 'preserved',
        reason: expect.stringContaining(`unfinished ${name}`),
      });
      const subjects = repository.git('log', '--format=%s', item.preservation_ref ?? '').split('\n');
      expect(subjects).toEqual(
        expect.arrayContaining(['First', 'Second', ...(begin.includes('Side') ? ['Side'] : [])]),
      );
      expect(repository.trunk).toBe(project.firstCommit);
    },
  );

  test.each(OPERATIONS)("%s on a branch of the agent's is preserved with its files", async (_name, begin) => {
    const project = await TestProject.create(foundry, {
      config: { repairs: 0 },
      execute: `git checkout -q -b mine; ${TWO_COMMITS}; touch third; git add third; git commit -qm Third
        ${begin.replace('--no-commit HEAD', '--no-commit HEAD^')}; true`,
    });
    const { preservation_ref: ref = '' } = await project.run();
    expect([project.repository.show(ref, 'app.txt'), project.repository.filesAt(ref)]).toEqual([
      'fixed',
      expect.arrayContaining(['third']),
    ]);
  });

  test.each([
    ['true', ['execute', 'execute', 'review']],
    ['echo both > other.txt', ['execute', 'review']],
  ])('a conflict of `git stash pop` goes back only while it has markers: `%s`', async (then, launches) => {
    const project = await TestProject.create(foundry, {
      execute: `if [ $TURN = 1 ]; then echo one > other.txt; git stash -q; ${TWO_COMMITS}; git stash pop; ${then}
        else echo both > other.txt; fi`,
    });
    await project.run();
    expect([project.launches, project.repository.show('main', 'other.txt')]).toEqual([launches, 'both']);
  });
});

test('a commit that the agent left on another branch is in a bundle, though the rest has landed', async () => {
  const project = await TestProject.create(foundry, {
    execute: `git checkout -q -b idea; touch idea; git add idea; git commit -qm Idea; git checkout -q -; ${FIX}`,
  });
  const { state, bundle = '' } = await project.run();
  const [head = ''] = project.repository.git('bundle', 'unbundle', bundle).split(' ');
  expect([state, project.repository.branches]).toEqual(['landed', ['main']]);
  expect(project.repository.git('log', '--format=%s', head)).toContain('Idea');
});

test('so is what it left uncommitted in a worktree of its own', async () => {
  const project = await TestProject.create(foundry, {
    execute: `git worktree add -q -b idea $NOTES/idea; echo precious > $NOTES/idea/new.txt; ${FIX}`,
  });
  const { state, bundle = '' } = await project.run();
  project.repository.git('fetch', '--quiet', bundle, 'refs/heads/*:refs/bundle/*');
  expect([state, landedFiles(project)]).toEqual(['landed', 'app.txt']);
  expect(project.repository.git('log', '--all', '--full-history', '--patch', '--', 'new.txt')).toContain(
    '+precious',
  );
});

test.each([
  ['git fetch -q --depth=1 $URL main:theirs; git checkout theirs -- new', 'app.txt\nnew'],
  [
    `git fetch -q --depth=1 $URL; git reset -q --hard FETCH_HEAD; ${FIX}; git commit -qam Fix`,
    'app.txt\nnew\nold',
  ],
])('work that builds on a shallow fetch lands: %s', async (fetch, files) => {
  const project = await TestProject.create(foundry);
  const other = new TestRepository(`${project.repository.path}-other`);
  project.repository.git('clone', '--quiet', '.', other.path);
  for (const file of ['old', 'new']) other.commit({ [file]: '' });
  project.script({ execute: `URL=file://${other.path}; ${fetch}; ${FIX}` });
  expect([(await project.run()).state, landedFiles(project)]).toEqual(['landed', files]);
});

test("a ref of the owner's that names a missing commit is pointed out before any agent is paid", async () => {
  const project = await TestProject.create(foundry);
  writeFiles(project.repository.path, { '.git/refs/remotes/origin/old': `${'1'.repeat(40)}\n` });
  expect((await project.run()).reason).toContain('git update-ref -d refs/remotes/origin/old');
  expect(project.launches).toEqual([]);
});

describe("the owner's refs do not stand in the way", () => {
  const execute = `${FIX}; pause work`;

  test('when a remote branch `fix` gives way to `fix/one` during a task', async () => {
    const project = await TestProject.create(foundry, { execute });
    const { repository } = project;
    repository.git('update-ref', 'refs/remotes/origin/fix', 'main');
    const item = await project.runWhile(() => {
      repository.git('update-ref', '-d', 'refs/remotes/origin/fix');
      repository.git('update-ref', 'refs/remotes/origin/fix/one', 'main');
      repository.commit({ later: '' });
    });
    expect(item.state).toBe('landed');
  });

  test('when a shallow clone skips some commits during a task', async () => {
    const project = await TestProject.create(foundry, { execute, config: checking('git log') });
    const { repository } = project;
    const upstream = new TestRepository(`${repository.path}-upstream`);
    repository.commit({ first: '' });
    renameSync(repository.path, upstream.path);
    upstream.git('clone', '--quiet', '--depth=1', `file://${upstream.path}`, repository.path);
    const item = await project.runWhile(() => {
      for (const file of ['second', 'third']) upstream.commit({ [file]: '' });
      repository.git('fetch', '--quiet', '--depth=1');
      repository.git('reset', '--quiet', '--hard', 'origin/main');
    });
    expect(item.state).toBe('landed');
  });
});

describe('a file that was committed before a rule about its line endings', () => {
  async function withRule(rule: string, content: string, execute: string) {
    const project = await TestProject.create(foundry, { files: { 'old.txt': content }, execute });
    project.repository.commit({ '.gitattributes': rule });
    expect((await project.run()).state).toBe('landed');
    return project;
  }

  test.each([
    ['* text eol=lf\n', 'a\r\nb\r\n', FIX],
    ['* text eol=lf\n', 'a\r\nb\r\n', `${FIX}; touch old.txt; git commit -qam All`],
    ['old.txt text eol=crlf\n', 'a\r\nb\n', `${FIX}; touch old.txt`],
  ])('%j with %j stays out of the work: %s', async (rule, content, execute) => {
    expect(landedFiles(await withRule(rule, content, execute))).toBe('app.txt');
  });

  test("takes the agent's edit, also on a trunk that has moved", async () => {
    const project = await TestProject.create(foundry, {
      files: { 'old.txt': 'a\r\n' },
      execute: `${FIX}; echo b >> old.txt; pause work`,
    });
    const { repository } = project;
    repository.commit({ '.gitattributes': '* text eol=lf\n' });
    const item = await project.runWhile(() => {
      writeFiles(repository.path, { later: '' });
      repository.git('add', 'later');
      repository.git('commit', '--quiet', '-m', 'Later');
      // git takes the owner's own copy for edited too, and would not move it.
      repository.git('checkout', '--quiet', '--detach');
    });
    expect([item.state, repository.show('main', 'old.txt')]).toEqual(['landed', 'a\nb']);
  });

  test('is converted where the agent adds the rule and asks for that', async () => {
    const execute = `${FIX}; echo '* text eol=lf' > .gitattributes; git add --renormalize .`;
    const project = await withRule('# none\n', 'a\r\nb\r\n', execute);
    expect(project.repository.show('main', 'old.txt')).toBe('a\nb');
  });
});

test.each([
  [{}, 'true'],
  [{ ci: false }, 'unset'],
])('with %j, CI is %s for setup, hooks, checks and fixes', async (config, value) => {
  const say = (who: string) => `echo ${who} \${CI-unset} >> $NOTES/ci`;
  const check = {
    name: 'test',
    command: `${say('check')}; test -e tidy`,
    fix_command: `${say('fix')}; touch tidy`,
  };
  const project = await TestProject.create(foundry, {
    config: { ...config, setup: [say('setup')], checks: [check] },
  });
  writeFiles(project.repository.path, {
    '.git/hooks/pre-commit': `#!/bin/sh\nNOTES=${project.notes}\n${say('hook')}\n`,
  });
  await project.run();
  const lines = new Set(project.note('ci').trim().split('\n'));
  expect([...lines]).toEqual(['setup', 'hook', 'check', 'fix'].map((who) => `${who} ${value}`));
});

describe('under a hidden home', () => {
  const SERVER = `const server = require(${JSON.stringify(inTools('express'))})()
    .get('/', (request, response) => response.sendFile(__dirname + '/app.txt'))
    .listen(0, '127.0.0.1', async () => {
      const text = await (await fetch('http://127.0.0.1:' + server.address().port)).text();
      process.exit(text === 'fixed\\n' ? 0 : 1);
    });`;

  async function hiddenHome(user: string, name: string, env = {}) {
    return TestFoundry.start({ env: { HOME: user, FOUNDRY_HOME: join(user, name), ...env } });
  }

  test('Express serves a file from the workspace, which is in a visible folder of that home alone', async () => {
    const user = scratchFolder();
    const folders = [];
    for (const name of ['.foundry', '.config/other']) {
      const hidden = await hiddenHome(user, name);
      const project = await TestProject.create(hidden, {
        files: { 'serve.cjs': SERVER },
        config: { ...checking('node serve.cjs'), setup: ['true'], setup_inputs: ['serve.cjs'] },
      });
      const item = await project.run();
      expect([item.state, project.launches]).toEqual(['landed', ['execute', 'review']]);
      folders.push(join(item.worktree ?? '', '../..'));
      expect(await hidden.json(['backup', join(hidden.folder, 'backup.tar.gz')])).toMatchObject({
        unsaved: [],
      });
    }
    const root = join(user, 'foundry-workspaces');
    expect(folders.sort()).toEqual(readdirSync(root).map((id) => join(root, id)));
  });

  test('FOUNDRY_WORKTREES_DIR wins', async () => {
    const user = scratchFolder();
    const hidden = await hiddenHome(user, '.foundry', { FOUNDRY_WORKTREES_DIR: join(user, '.trees') });
    const project = await TestProject.create(hidden, { execute: `pwd > $NOTES/folder; ${FIX}` });
    await project.run();
    expect([project.note('folder'), existsSync(join(user, 'foundry-workspaces'))]).toEqual([
      expect.stringContaining(`${user}/.trees/`),
      false,
    ]);
  });
});

test.each([{}, { setup: ['true'], setup_inputs: ['other.txt'] }])(
  "husky 8's hooks run with the owner's ignored helper, with %j",
  async (config) => {
    const hook = '#!/usr/bin/env sh\n. "$(dirname -- "$0")/_/husky.sh"\n\necho tidy >> app.txt\n';
    const project = await TestProject.create(foundry, {
      files: { '.husky/pre-commit': hook },
      config,
      execute: `${FIX}; git clean -qfdx`,
    });
    const { repository } = project;
    execFileSync('node', [inTools('husky-8/lib/bin.js'), 'install'], { cwd: repository.path });
    expect([(await project.run()).state, project.launches]).toEqual(['landed', ['execute', 'review']]);
    expect([repository.show('main', 'app.txt'), landedFiles(project)]).toEqual(['fixed\ntidy', 'app.txt']);
  },
);

test('an unlocked git-crypt repository is read in the clear, and lands encrypted', async () => {
  const project = await TestProject.create(foundry, {
    config: checking('grep -q hunter2 old.secret && grep -q swordfish new.secret'),
    execute: 'echo swordfish > new.secret; git add -A; git commit -qm Secret; pause work',
  });
  const { repository } = project;
  repository.git('crypt', 'init');
  repository.commit({
    '.gitattributes': '*.secret filter=git-crypt diff=git-crypt\n',
    'old.secret': 'hunter2\n',
  });
  expect((await project.runWhile(() => repository.commit({ 'later.secret': 'later\n' }))).state).toBe(
    'landed',
  );
  expect([landedFiles(project), repository.read('new.secret')]).toEqual(['new.secret', 'swordfish\n']);
  expect(repository.show('main', 'new.secret')).toMatch(/^\0GITCRYPT/);
});

test.each([{}, { setup: ['true'], setup_inputs: ['other.txt'] }])(
  'a commit outlasts the folder that its agent deletes, and can be resumed, with %j',
  async (config) => {
    const project = await TestProject.create(foundry, {
      config,
      execute: `[ $TURN = 1 ] || { touch more; exit; }; ${FIX}; git commit -qam Fix; rm -rf "$PWD"`,
    });
    const item = await project.run();
    expect(item).toMatchObject({ state: 'failed', reason: expect.stringContaining('deleted its workspace') });
    expect(project.repository.git('log', '-1', '--format=%s', item.preservation_ref ?? '')).toBe('Fix');
    const { item: resumed } = await foundry.client.resumeWorkItem({ id: item.id, operator_origin: 'test' });
    expect([(await foundry.settled(resumed?.id ?? '')).state, landedFiles(project)]).toEqual([
      'landed',
      'app.txt\nmore',
    ]);
  },
);

test("the reviewer and the item name the agent's ignored files, and none of setup's", async () => {
  const project = await TestProject.create(foundry, {
    files: { '.gitignore': 'plans/\ndeps/\n' },
    config: { setup: ['mkdir deps; touch deps/x'] },
    execute: `if [ $TURN = 1 ]; then mkdir plans; touch plans/next.md started; else ${FIX}; fi`,
  });
  const item = await project.run();
  expect([item.state, item.ignored_files]).toEqual(['landed', ['plans/next.md']]);
  expect(project.note('prompt-review-1')).toMatch(/git ignores them[^#]*plans\/next\.md/);
  expect((await foundry.cli(['queue', 'show', item.id])).stdout).toMatch(
    /Ignored, not kept:? +plans\/next\.md/,
  );
});

test.each([
  [FIX, 'landed'],
  ['true', 'failed'],
])("commits that an agent makes in the owner's checkout are listed, beside `%s`", async (work, state) => {
  const project = await TestProject.create(foundry);
  const { repository } = project;
  project.script({
    execute: `${work}; cd ${repository.path}; echo direct > other.txt; git commit -qam Direct`,
  });
  const item = await project.run();
  const direct = repository.git('log', '--format=%H', '--grep=^Direct');
  expect(item).toMatchObject({ state, unchecked_commits: [direct] });
  expect(item.reason).toContain(`trunk gained 1 commit that Foundry did not check: ${direct.slice(0, 10)}`);
});

test('so is a landed commit that it amends there', async () => {
  const project = await TestProject.create(foundry);
  const { repository } = project;
  await project.run();
  project.script({
    execute: `touch more; cd ${repository.path}; echo direct > other.txt; git commit -qa --amend --no-edit`,
  });
  expect((await project.run()).unchecked_commits).toEqual([repository.git('rev-parse', 'main^')]);
});

test('a check can use `git describe` and `git diff origin/main`, also after a rebase', async () => {
  const command = `{ git describe --abbrev=0; git diff --name-only origin/main; } >> $NOTES/seen; ${CHECK.command}`;
  const project = await TestProject.create(foundry, {
    config: checking(command),
    execute: `${FIX}; pause work`,
    registry: { push: true },
  });
  const { repository } = project;
  repository.git('tag', '-a', '-m', 'First', 'v1');
  repository.addOrigin();
  const item = await project.runWhile(() => {
    repository.commit({ later: '' });
    repository.git('tag', '-a', '-m', 'Second', 'v2');
    repository.git('push', '--quiet', 'origin', 'main');
  });
  expect([item.state, project.note('seen')]).toEqual(['landed', 'v1\napp.txt\nv2\napp.txt\n']);
});

describe("when the owner's checkout is moved during a task", () => {
  const execute = `pause work; ${FIX}; git commit -qam Fix`;

  test('the work lands where the registry now has it', async () => {
    const project = await TestProject.create(foundry, { execute });
    const moved = `${project.repository.path}-moved`;
    const item = await project.runWhile(() => {
      renameSync(project.repository.path, moved);
      return foundry.client.registryEdit({ name: project.name, path: moved });
    });
    renameSync(moved, project.repository.path);
    expect([item.landed_commit, project.launches]).toEqual([project.repository.trunk, ['execute', 'review']]);
  });

  test('and the registry is not told, a bundle has the work', async () => {
    const project = await TestProject.create(foundry, { execute, review: verdict({ verdict: 'complete' }) });
    const moved = `${project.repository.path}-moved`;
    const item = await project.runWhile(() => renameSync(project.repository.path, moved));
    renameSync(moved, project.repository.path);
    expect(item.preservation_ref).toBe(`bundle:${item.bundle}`);
    expect((await foundry.cli(['queue', 'diff', item.id])).stdout).toContain('+fixed');
  });
});
