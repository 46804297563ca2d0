import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lutimesSync, readdirSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { linkTools } from '#test/processes';
import { FIX, TestProject } from '#test/project';
import { TestRepository } from '#test/repository';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.prepare();
  linkTools(`${foundry.env.PATH}`, ['sort', 'mkfifo']);
  await foundry.up();
});

const FILES = {
  '.gitignore': 'node_modules/\n*.log\n.env\n',
  'src/kept.txt': 'kept\n',
  'src/hidden.txt': 'as committed\n',
  'src/mode.txt': 'mode\n',
  'lib/moved.txt': 'moved\n',
  'docs/gone.txt': 'gone\n',
};
/** Every entry with its mode and content, git's flags, and the inode of a file that nobody touches. */
const LOOK = `{ find . -path ./.git -prune -o -printf '%p %y %m\\n' | sort; grep -r '' src lib docs | sort; git ls-files -v; } > $NOTES/seen-$TURN
ls -i src/kept.txt > $NOTES/inode-$TURN`;

test("the next task gets a finished one's untouched files, and nothing else of it", async () => {
  const project = await TestProject.create(foundry, {
    files: FILES,
    execute: `${LOOK}
[ $TURN = 1 ] || exit 1
echo secret > .env; echo x > src/run.log; mkdir -p node_modules/pkg empty/inner; echo x > node_modules/pkg/index.js
git update-index --assume-unchanged src/hidden.txt; cp -p src/hidden.txt $NOTES/was; echo 'a forgery  !' > src/hidden.txt; touch -r $NOTES/was src/hidden.txt
chmod 400 src/mode.txt; chmod 700 src; git init -q src; mkfifo docs/pipe; mv lib elsewhere; rm docs/gone.txt; ln -s $NOTES link
echo x > "$(printf 'odd\\377name')"; git status > /dev/null; exit 1`,
    config: { repairs: 0 },
  });

  expect(await project.run()).toMatchObject({ worktree_removed: true });
  await project.run();

  expect(project.note('seen-2')).toBe(project.note('seen-1'));
  expect(project.note('seen-1')).toContain('./src/mode.txt f 644');
  expect(project.note('inode-2')).toBe(project.note('inode-1'));
  expect(project.repository.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('a named cache is passed on and outlasts the checks, and other ignored files are not', async () => {
  const project = await TestProject.create(foundry, {
    files: FILES,
    config: {
      cache: ['node_modules'],
      checks: [
        {
          name: 'test',
          command:
            'mkdir -p node_modules; echo x >> node_modules/runs; echo x >> runs.log; cat node_modules/runs runs.log > $NOTES/runs',
        },
      ],
    },
    execute: 'echo $TURN > app.txt',
  });
  for (const _task of [1, 2, 3]) expect(await project.run()).toMatchObject({ state: 'landed' });
  expect(project.note('runs')).toBe('x\nx\nx\nx\n');
});

test('a change of attributes gets a fresh checkout, and `prune` deletes the spares', async () => {
  const project = await TestProject.create(foundry, {
    files: FILES,
    execute: `cp src/kept.txt $NOTES/kept-$TURN; ${FIX}; echo $TURN > other.txt; echo 'src/kept.txt text eol=crlf' > .gitattributes`,
  });
  await project.run();
  await project.run();
  expect(project.note('kept-2')).toBe('kept\r\n');

  const spares = () => readdirSync(join(foundry.home, 'worktrees', `${project.name}.slots`));
  expect(spares()).toEqual(['1']);
  await foundry.cli(['prune']);
  expect(spares()).toEqual([]);
});

test.each([
  ['edits a file', 'echo changed > src/kept.txt'],
  ['hides an edit', 'git update-index --assume-unchanged src/kept.txt; echo changed > src/kept.txt'],
  ['stages a file', 'echo x > new.txt; git add new.txt'],
  ['makes an empty folder', 'mkdir empty'],
  ['leaves the branch', 'git checkout -q --detach'],
  ['begins a merge', 'git rev-parse HEAD > "$(git rev-parse --git-path MERGE_HEAD)"'],
])('the reviewer sees what was committed after a check that %s', async (_what, command) => {
  const look = (name: string) =>
    `{ ls; cat src/kept.txt; git status; git symbolic-ref HEAD; } > $NOTES/${name} 2>&1`;
  const project = await TestProject.create(foundry, {
    files: FILES,
    config: { checks: [{ name: 'test', command: `${look('before')}; ${command}` }] },
    review: `${look('after')}; echo '{"verdict":"complete"}'`,
  });
  expect(await project.run()).toMatchObject({ state: 'landed' });
  expect(project.note('before')).toContain('working tree clean');
  expect(project.note('after')).toBe(project.note('before'));
});

test("a kept workspace outlasts a prune that packs its mirror, and a removed project's mirror goes with its last workspace", async () => {
  const project = await TestProject.create(foundry, { execute: `${FIX}; git init -q vendor` });
  const { id, worktree = '' } = await project.run();
  const mirror = join(foundry.home, 'worktrees', `${project.name}.git`);
  const loose = () =>
    readdirSync(join(mirror, 'objects'), { recursive: true }).filter((name) => /^..\/\w+$/.test(`${name}`));
  const longAgo = new Date(Date.now() - 30 * 86_400_000);
  // git packs when one folder of loose objects suggests that there are thousands.
  const blobs = Array.from({ length: 20_000 }, (_none, index) => `${index}`).filter((text) =>
    createHash('sha1').update(`blob ${text.length}\0${text}`).digest('hex').startsWith('17'),
  );
  for (const input of blobs) execFileSync('git', ['-C', mirror, 'hash-object', '-w', '--stdin'], { input });
  for (const name of loose()) utimesSync(join(mirror, 'objects', `${name}`), longAgo, longAgo);

  await foundry.json(['prune']);
  expect(readdirSync(join(mirror, 'objects/pack'))).not.toEqual([]);
  expect(new TestRepository(worktree).show('HEAD', 'app.txt')).toBe('fixed');

  await foundry.json(['queue', 'close', id, '--reason', 'done by hand']);
  await foundry.json(['registry', 'remove', project.name]);
  await foundry.json(['prune']);
  expect(existsSync(mirror)).toBe(true);
  rmSync(worktree, { recursive: true });
  lutimesSync(join(foundry.home, 'worktrees', `${project.name}.slots/1/held-by`), longAgo, longAgo);
  await foundry.json(['prune']);
  expect(
    readdirSync(join(foundry.home, 'worktrees')).filter((name) => name.startsWith(`${project.name}.`)),
  ).toEqual([]);
});
