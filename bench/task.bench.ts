import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { say } from '#test/chaos/run';
import { TestFoundry } from '#test/foundry';
import { launch, RELEASED } from '#test/processes';
import { TestProject } from '#test/project';
import { TestRepository } from '#test/repository';
import { scratchFolder, writeFiles } from '#test/scratch';
import { DryRuns } from './dry-runs';
import { compare, median, timed } from './measure';

const ROUNDS = { rounds: 15, warmUp: 3 };
const PROGRAMS = {
  agent: `#!/bin/sh\nif [ "$FOUNDRY_ROLE" = review ]; then echo '{"verdict":"complete"}'; else echo $$ >> app.txt; fi\n`,
  'by-hand': `#!/bin/sh
set -e
git worktree add --quiet -b task ../by-hand-tree
(cd ../by-hand-tree; "$1"; sh -c true; FOUNDRY_ROLE=review "$1"; git add --all; git commit --quiet --message Change)
git merge --quiet --ff-only task
git worktree remove ../by-hand-tree
git branch --quiet --delete task
`,
};

function repositoryOf(count: number, path: string): TestRepository {
  const files: Record<string, string> = {
    'app.txt': '',
    '.foundry/project.json': '{"checks":[{"name":"test","command":"true"}]}',
  };
  for (let number = 0; number < count; number++)
    files[`src/module${number % 20}/folder${Math.floor(number / 400)}/file${number}.ts`] =
      `export const value = ${number};\n`.repeat(40);
  return TestRepository.create(path, files);
}

/** A Foundry with one repository of `count` files, on which `run` lands a task. */
async function foundryOn(count: number, { program, sandbox }: { program?: string; sandbox?: boolean } = {}) {
  const foundry = await TestFoundry.start({ program });
  const runs = await DryRuns.open(foundry, 0);
  writeFiles(foundry.folder, PROGRAMS);
  foundry.defineProvider('instant', { kind: 'command', command: [join(foundry.folder, 'agent')] });
  const repository = repositoryOf(count, join(foundry.folder, 'own'));
  await foundry.client.registryAdd({
    name: 'own',
    path: repository.path,
    stack: 'other',
    agent: 'instant',
    branch: 'main',
    sandbox,
  });
  return { foundry, repository, run: () => runs.run('own', 0) };
}

const commitsIn = (repository: TestRepository) => repository.git('rev-list', '--count', 'main');

test('a task on 1,000 files takes at most twice as long as in the last release', async () => {
  const [own, released] = [await foundryOn(1000), await foundryOn(1000, { program: RELEASED })];
  const what = 'a task on 1,000 files, and in the last release';
  const ratio = await compare(what, { ...ROUNDS, own: own.run, baseline: released.run });
  expect(commitsIn(own.repository)).toBe(commitsIn(released.repository));
  expect(ratio).toBeLessThanOrEqual(2);
}, 900_000);

test('the sandbox adds at most a second to a task', async () => {
  const [inside, outside] = [await foundryOn(1000, { sandbox: true }), await foundryOn(1000)];
  const [insides, outsides]: [number[], number[]] = [[], []];
  for (let round = -ROUNDS.warmUp; round < ROUNDS.rounds; round++) {
    const [[withSandbox], [without]] = [await timed(inside.run), await timed(outside.run)];
    if (round < 0) continue;
    insides.push(withSandbox);
    outsides.push(without);
  }
  const added = median(insides) - median(outsides);
  say(
    `a task in the sandbox: ${median(insides).toFixed(0)} ms against ${median(outsides).toFixed(0)} ms, ${added.toFixed(0)} ms more`,
  );
  expect(inside.repository.git('log', '-1', '--format=%b')).toMatch(/"sandboxed":\s*true/);
  expect(added).toBeLessThanOrEqual(1000);
}, 900_000);

test('a task on 20,000 files takes no longer than a shell script', async () => {
  const { foundry, repository, run } = await foundryOn(20_000);
  const byHand = repositoryOf(20_000, join(foundry.folder, 'by-hand-repository'));
  const env = {
    ...foundry.env,
    GIT_AUTHOR_NAME: 'Bench',
    GIT_COMMITTER_NAME: 'Bench',
    EMAIL: 'bench@localhost',
  };
  const ratio = await compare('a task on 20,000 files, and the script', {
    ...ROUNDS,
    own: run,
    async baseline() {
      const script = launch(join(foundry.folder, 'by-hand'), [join(foundry.folder, 'agent')], {
        cwd: byHand.path,
        env,
      });
      const { code, stderr } = await script.finished;
      if (code !== 0) throw new Error(stderr);
    },
  });
  expect(commitsIn(repository)).toBe(commitsIn(byHand));
  expect(ratio).toBeLessThanOrEqual(1);
}, 900_000);

test("after a real `npm ci`, the second task reaches its agent in at most a fifth of the first one's time", async () => {
  // The packages are downloaded here, so that the first task is not slowed by the network.
  const folder = scratchFolder();
  const devDependencies = { eslint: '9.17.0', express: '5.1.0', jest: '29.7.0' };
  const manifest = JSON.stringify({ private: true, devDependencies });
  writeFiles(folder, { 'package.json': manifest });
  const npm = (...args: string[]) => execFileSync('npm', args, { cwd: folder, encoding: 'utf8' }).trim();
  npm('install', '--package-lock-only', '--no-audit', '--omit-lockfile-registry-resolved=false');
  npm('ci', '--ignore-scripts', '--no-audit');
  const lock = readFileSync(join(folder, 'package-lock.json'), 'utf8');
  const packages = Object.keys(JSON.parse(lock).packages).length - 1;
  const [cache, registry] = ['cache', 'registry'].map((key) => npm('config', 'get', key));

  const foundry = await TestFoundry.start();
  const [firsts, seconds]: [number[], number[]] = [[], []];
  for (let round = 0; round < 5; round++) {
    const project = await TestProject.create(foundry, {
      files: { 'package.json': manifest, 'package-lock.json': lock, '.gitignore': 'node_modules/\n' },
      config: {
        setup: [`npm ci --offline --no-audit --cache ${cache} --registry ${registry}`],
        setup_inputs: ['package.json', 'package-lock.json'],
        checks: [{ name: 'test', command: 'node_modules/.bin/jest --version' }],
      },
      execute:
        'echo $TURN > app.txt; mkdir node_modules/.cache; echo edited >> node_modules/express/index.js',
    });
    for (const times of [firsts, seconds]) {
      const { reason, submitted_at } = await project.run();
      const agent = foundry
        .events({ project: project.name, event_type: 'agent_session_started' })
        .findLast(({ payload }) => payload.role === 'execute');
      expect(reason).toMatch(/^landed/);
      times.push(Date.parse(agent?.occurred_at ?? '') - Date.parse(submitted_at));
    }
  }
  const [first, second] = [median(firsts), median(seconds)];
  say(
    `until the agent starts, with ${packages} packages: ${second} ms against ${first} ms, ${(second / first).toFixed(2)} times`,
  );
  expect(packages).toBeGreaterThanOrEqual(300);
  expect(second / first).toBeLessThanOrEqual(0.2);
}, 900_000);
