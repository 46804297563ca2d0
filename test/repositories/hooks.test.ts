import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import type { TestFoundry } from '../support/foundry';
import { inCheckout, launch } from '../support/processes';
import { CHECK, FIX, type ProjectOptions, TestProject } from '../support/project';
import { writeFiles } from '../support/scratch';
import { foundryWith } from './tools';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryWith('pnpm', 'readlink');
});

const subjectOf = ({ repository }: TestProject) => repository.git('log', '-1', '--format=%s');
const verifies = async ({ repository }: TestProject) =>
  (await foundry.cli(['attest', 'verify', '--project', repository.path])).code === 0;

async function withHooks(hooks: Record<string, string>, options?: ProjectOptions): Promise<TestProject> {
  const project = await TestProject.create(foundry, options);
  for (const [name, script] of Object.entries(hooks))
    writeFiles(project.repository.path, { [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  return project;
}

test('pnpm workspaces with husky, lint-staged, commitlint and an ignored .env land a task', async () => {
  const tools = ['husky', 'lint-staged', '@commitlint/cli', '@commitlint/config-conventional'];
  const manifest = {
    private: true,
    scripts: { prepare: 'husky' },
    devDependencies: Object.fromEntries(
      tools.map((name) => [name, `link:${inCheckout(`.tools/repositories/node_modules/${name}`)}`]),
    ),
    'lint-staged': { '*.txt': './format.sh' },
    commitlint: { extends: ['@commitlint/config-conventional'] },
  };
  const longCheck = {
    name: 'long',
    command: `test "${'a long command '.repeat(12)}" && grep -q FIXED app.txt`,
  };
  const project = await TestProject.create(foundry, {
    files: {
      'package.json': JSON.stringify(manifest),
      'pnpm-workspace.yaml': "packages:\n  - 'packages/*'\n",
      'packages/kiln/package.json': JSON.stringify({
        name: 'kiln',
        scripts: { test: 'grep -q hunter2 ../../.env' },
      }),
      'format.sh': '#!/bin/sh\nfor file; do text=$(tr a-z A-Z < "$file"); echo "$text" > "$file"; done\n',
      '.husky/pre-commit': 'lint-staged\n',
      '.husky/commit-msg': 'commitlint --edit "$1"\n',
      '.gitignore': 'node_modules\n.env\n',
    },
    config: {
      copy: ['.env'],
      setup: ['pnpm install --offline --no-lockfile'],
      checks: [{ name: 'test', command: 'pnpm --recursive run test' }, longCheck],
    },
    execute: `${FIX}; rm -r .husky/_
      if [ $TURN = 1 ]; then echo 'Commit subject: mend: the app'; else echo 'Commit subject: fix(kiln): Stop the cracks.'; fi`,
  });
  const { repository } = project;
  writeFiles(repository.path, { '.env': 'KEY=hunter2\n' });
  const config = repository.read('.git/config');

  const item = await project.run({
    prompt: `Fix the app, which cracks. ${'It has been so for long. '.repeat(9)}`,
  });
  expect([item.reason, item.state]).toEqual([expect.stringContaining('landed'), 'landed']);
  expect(project.note('prompt-execute-2')).toContain('type must be one of');
  expect(project.note('prompt-review-1')).toContain('+FIXED');
  expect([subjectOf(project), repository.show('main', 'other.txt')]).toEqual([
    'fix(kiln): stop the cracks',
    'other',
  ]);
  expect(repository.git('diff', '--name-only', 'main^', 'main')).toBe('app.txt');
  expect([repository.read('.git/config'), repository.git('stash', 'list')]).toEqual([config, '']);
  expect(await verifies(project)).toBe(true);

  const cwd = inCheckout('.tools/repositories');
  const input = repository.git('log', '-1', '--format=%B');
  const lint = launch(
    join(cwd, 'node_modules/.bin/commitlint'),
    ['--strict', '--extends', '@commitlint/config-conventional'],
    { cwd, input },
  );
  expect(await lint.finished).toMatchObject({ code: 0, stdout: '' });
});

describe('commit hooks', () => {
  test('see all the work staged, and a refusal goes to repair', async () => {
    const project = await withHooks(
      { 'pre-commit': '! git diff --cached | grep TODO', 'post-commit': 'touch "$HOME/announced"' },
      {
        execute: `${FIX}; if [ $TURN = 1 ]; then echo TODO > new; git add new; git -c core.hooksPath=/dev/null commit -qm New; else echo done > new; fi`,
      },
    );
    expect((await project.run()).state).toBe('landed');
    expect(project.note('prompt-execute-2')).toMatch(/pre-commit hook[\s\S]*\+TODO/);
    expect(() => readFileSync(join(foundry.folder, 'user/announced'))).toThrow('ENOENT');
  });

  test('that fail because they reformat cost no repair, and may add a trailer', async () => {
    const project = await withHooks({
      'pre-commit': 'grep -q tidy app.txt || { echo tidy >> app.txt; touch junk; exit 1; }',
      'prepare-commit-msg': 'git interpret-trailers --in-place --trailer "Ticket: K-1" "$1"',
    });
    await project.run();
    const { repository } = project;
    expect([project.launches, repository.show('main', 'app.txt')]).toEqual([
      ['execute', 'review'],
      'fixed\ntidy',
    ]);
    expect(repository.filesAt()).not.toContain('junk');
    expect(repository.git('log', '-1', '--format=%(trailers:key=Ticket)')).toBe('Ticket: K-1');
    expect(await verifies(project)).toBe(true);
  });

  test('that outlive their worker run once', async () => {
    const project = await TestProject.create(foundry, { execute: `${FIX}; git commit -qnam Own` });
    const hook = `#!/bin/sh\necho tidy >> app.txt\n${project.notes}/pause work\n`;
    writeFiles(project.repository.path, { '.git/hooks/pre-commit': hook });
    await project.runWhile(() => process.kill(foundry.pidOf('worker'), 'SIGKILL'));
    expect([project.launches, project.repository.show('main', 'app.txt')]).toEqual([
      ['execute', 'review'],
      'fixed\ntidy',
    ]);
    expect(subjectOf(project)).toBe('Own');
  });

  test("do not pass on an ignored file of the agent's", async () => {
    const project = await withHooks(
      { 'pre-commit': 'test -e skip' },
      { files: { '.gitignore': 'skip\n' }, execute: `${FIX}; touch skip` },
    );
    expect((await project.run()).state).toBe('preserved');
    expect(project.note('prompt-execute-2')).toContain('they would not land: skip');
  });

  test('are not escaped by deleting them, and do not stand in the way of preservation', async () => {
    const project = await withHooks(
      { 'pre-commit': 'echo never; exit 1' },
      { execute: `${FIX}; rm -f "$(git rev-parse --git-path hooks)/pre-commit"` },
    );
    const item = await project.run();
    expect(item.reason).toBe(
      'required checks fail after 1 repair: pre-commit hook; the last repair left the failure unchanged',
    );
    expect(project.repository.show(item.preservation_ref, 'app.txt')).toBe('fixed');
  });

  test.each(['hooks/pre-commit', 'hooks/pre-push', 'hooks/post-merge', 'scripts/guard.sh', '.lintstagedrc'])(
    'work that edits %s waits for the owner',
    async (file) => {
      const project = await TestProject.create(foundry, {
        files: {
          'hooks/pre-commit': '#!/bin/sh\nscripts/guard.sh\n',
          'hooks/pre-push': '#!/bin/sh\n',
          'scripts/guard.sh': '#!/bin/sh\nexit 1\n',
        },
        execute: `${FIX}; echo true > ${file}`,
      });
      project.repository.git('config', 'core.hooksPath', 'hooks');
      const item = await project.run();
      expect(item).toMatchObject({ state: 'needs_decision', reason: expect.stringContaining(file) });
      expect(project.repository.show(item.preservation_ref, file)).toBe('true');
    },
  );

  test("that change to the owner's checkout stage nothing there", async () => {
    const project = await withHooks({ 'pre-commit': 'cd "$(dirname "$0")/../.." && git add -u' });
    const { repository } = project;
    writeFiles(repository.path, { 'other.txt': 'unfinished\n' });
    expect((await project.run()).state).toBe('landed');
    expect([repository.git('diff', '--cached'), repository.show('main', 'other.txt')]).toEqual(['', 'other']);
  });

  test.each([
    ['true', 'landed'],
    ['test ! -e later', 'preserved'],
  ])('are on a branch after a rebase, where `%s` ends as %s', async (last, state) => {
    const project = await withHooks(
      { 'commit-msg': `branch=$(git symbolic-ref --short HEAD) && { test $branch = main || ${last}; }` },
      { execute: `${FIX}; pause work` },
    );
    const { repository } = project;
    const item = await project.runWhile(() => repository.commit({ later: 'x' }));
    expect(item.state).toBe(state);
    const kept = item.preservation_ref ?? 'main';
    expect(repository.git('diff', '--name-only', project.firstCommit, kept)).toBe(
      state === 'landed' ? 'app.txt\nlater' : 'app.txt',
    );
  });

  test.each(['pre-commit', 'pre-push'])(
    'work that edits a script of an untracked %s waits for the owner',
    async (hook) => {
      const project = await withHooks(
        { [hook]: 'scripts/guard.sh' },
        {
          files: { 'scripts/guard.sh': '#!/bin/sh\nexit 1\n' },
          execute: `${FIX}; echo true > scripts/guard.sh`,
        },
      );
      expect(await project.run()).toMatchObject({
        state: 'needs_decision',
        reason: expect.stringContaining('scripts/guard.sh'),
      });
    },
  );

  test("come from the owner's ignored folder when no setup makes it", async () => {
    const project = await TestProject.create(foundry, {
      files: { '.husky/pre-commit': 'echo tidy >> app.txt\n' },
    });
    const { repository } = project;
    execFileSync('node', [inCheckout('.tools/repositories/node_modules/husky/bin.js')], {
      cwd: repository.path,
    });
    await project.run();
    expect(repository.show('main', 'app.txt')).toBe('fixed\ntidy');
    expect(repository.git('diff', '--name-only', 'main^', 'main')).toBe('app.txt');
  });

  test("that setup installs are run, and leave the owner's alone", async () => {
    const install = `printf '#!/bin/sh\\necho tidy >> app.txt\\n' > "$(git rev-parse --git-path hooks)/pre-commit"; git config --local a.b c`;
    const project = await withHooks({ 'pre-commit': 'true' }, { config: { setup: [install] } });
    const owners = () =>
      ['.git/hooks/pre-commit', '.git/config'].map((file) => project.repository.read(file));
    const before = owners();
    await project.run();
    expect([project.repository.show('main', 'app.txt'), owners()]).toEqual(['fixed\ntidy', before]);
  });
});

test.each([
  ['true', 'landed'],
  ['echo not today; false', 'preserved'],
])(
  'pre-push runs once, on the tree that lands and with what git would give it, where `%s` ends as %s',
  async (last, state) => {
    const project = await TestProject.create(foundry, { registry: { push: true } });
    const { repository, notes } = project;
    const origin = repository.addOrigin();
    const hook = `#!/bin/sh\nread -r _ commit ref before\n{ echo $1 $ref $before; cat app.txt; git diff --name-only $before $commit; } >> ${notes}/seen\n${last}\n`;
    writeFiles(repository.path, { '.git/hooks/pre-push': hook });
    const item = await project.run();
    expect([item.state, origin.trunk]).toEqual([state, item.landed_commit ?? project.firstCommit]);
    expect(project.note('seen')).toBe(`origin refs/heads/main ${project.firstCommit}\nfixed\napp.txt\n`);
  },
);

test("the subject is the agent's, in the project's template", async () => {
  const project = await TestProject.create(foundry, {
    config: { checks: [CHECK], commit_template: '[kiln] {subject}\n\nRefs: {item}' },
    files: { '.gitmessage': '# Name the part that changed' },
    execute: `${FIX}; echo 'Commit subject: Mend the door'`,
  });
  project.repository.git('config', 'commit.template', '.gitmessage');
  const { id } = await project.run();
  expect(project.note('prompt-execute-1')).toContain('# Name the part that changed');
  expect(project.repository.git('log', '-1', '--format=%s %(trailers:key=Refs)')).toBe(
    `[kiln] Mend the door Refs: ${id}`,
  );
});

describe('signing', () => {
  async function signedWith(passphrase: string): Promise<TestProject> {
    const project = await TestProject.create(foundry, { execute: `${FIX}; git commit -qam "Own" || exit 1` });
    const key = join(project.notes, 'key');
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-f', key]);
    writeFiles(project.notes, { signers: `* ${project.note('key.pub')}` });
    const settings = {
      'commit.gpgsign': 'true',
      'gpg.format': 'ssh',
      'user.signingkey': key,
      'gpg.ssh.allowedSignersFile': join(project.notes, 'signers'),
    };
    for (const setting of Object.entries(settings)) project.repository.git('config', ...setting);
    return project;
  }

  test("follows git's config", async () => {
    const project = await signedWith('');
    await project.run();
    expect(project.repository.git('log', '-1', '--format=%G? %s')).toBe('G Own');
    expect(await verifies(project)).toBe(true);
  });

  test('with a locked key blocks the landing, and keeps the work', async () => {
    const project = await signedWith('open sesame');
    const item = await project.run();
    expect(item).toMatchObject({
      state: 'preserved',
      land_blocked: 'git_failed',
      reason: expect.stringContaining('could not be signed'),
    });
    expect(project.repository.git('log', '-1', '--format=%G? %s', item.preservation_ref ?? '')).toBe('N Own');
  });
});
