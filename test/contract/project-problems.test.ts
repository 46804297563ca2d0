import { renameSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { CHECK, TestProject } from '#test/project';
import { scratchFolder, writeFiles } from '#test/scratch';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

const problemsOf = async (name: string) =>
  (await foundry.extensions.checkProjects({})).problems
    .filter(({ project }) => project === name)
    .map(({ kind, cause, fix }) => `${kind}: ${cause} | ${fix}`);
const only = (pattern: RegExp) => [expect.stringMatching(pattern)];

test('each problem is named with its fix as soon as it is there, and is gone once it is mended', async () => {
  const { name, repository } = await TestProject.create(foundry);
  const commit = (text: string) => repository.commit({ '.foundry/project.json': text });
  expect(await problemsOf(name)).toEqual([]);

  commit('{"checks": [');
  expect(await problemsOf(name)).toEqual(
    only(/^checks: on main, .foundry\/project.json, line 1.* \| correct/),
  );
  commit(JSON.stringify({ checks: [{ ...CHECK, required: false }] }));
  expect(await problemsOf(name)).toEqual(only(/no required check .* \| make one in .foundry\/project.json/));
  commit(JSON.stringify({ checks: [CHECK] }));
  repository.git('branch', '-m', 'main', 'next');
  expect(await problemsOf(name)).toEqual(only(/^trunk: .* has no branch "main" \| create it, or change/));
  repository.git('branch', '-m', 'next', 'main');

  renameSync(repository.path, `${repository.path}-moved`);
  const { problems } = await foundry.extensions.checkProjects({ project: name });
  expect(problems).toMatchObject([{ kind: 'checkout', cause: `its checkout ${repository.path} is missing` }]);
  expect((await foundry.json(['doctor'])).checks).toContainEqual({
    subject: `project ${name}`,
    status: 'problem',
    detail: problems[0]?.cause,
    fix: problems[0]?.fix,
  });
  renameSync(`${repository.path}-moved`, repository.path);
  expect(await problemsOf(name)).toEqual([]);

  await until('a worker is there', async () => (await foundry.extensions.listWorkers({})).workers.length);
  await foundry.client.registryEdit({ name, agent: 'codx', push: true, labels: ['gpu'] });
  expect(await problemsOf(name)).toEqual([
    expect.stringMatching(/^trunk: .* no remote "origin"/),
    expect.stringMatching(/^agent: its agent "codx" is no provider, so its tasks use claude/),
    expect.stringMatching(/^program: .* \| install it with `npm install/),
    expect.stringMatching(/^workers: no worker has the label gpu/),
  ]);
  await expect(foundry.extensions.checkProjects({ project: 'nowhere' })).rejects.toThrow('not registered');
});

test('a trunk that a task has found red is a problem until it is mended', async () => {
  const project = await TestProject.create(foundry, { execute: 'echo more >> other.txt' });
  await project.run();
  expect(await problemsOf(project.name)).toEqual(
    only(/^red_trunk: trunk is red: it fails test .* \| commit a fix/),
  );
  project.repository.commit({ 'app.txt': 'fixed\n' });
  await until('it is healthy', async () => (await problemsOf(project.name)).length === 0);
});

test('a file that cannot be read is a problem of every project, though its last good reading stands', async () => {
  for (const [file, kind] of [
    ['agents.json', 'agents'],
    ['registry.json', 'registry'],
  ] as const) {
    const good = foundry.read(file);
    foundry.write(file, '{"version": ; 1');
    expect(await problemsOf('')).toEqual(only(new RegExp(`^${kind}: .*${file}.* \\| \\w+`)));
    foundry.write(file, good);
    expect(await problemsOf('')).toEqual([]);
  }
});

test('a sentinel says why it is refused, and its refusal holds up no other', async () => {
  const { name } = await TestProject.create(foundry);
  const agents = foundry.read('agents.json');
  foundry.defineProvider('critic', { kind: 'command', command: ['true'] });
  const { sentinel } = await foundry.extensions.sentinelAdd({
    name: 'reviewed',
    cron: '0 0 1 1 *',
    project: name,
    event_type: 'execution_requested',
    payload_json: JSON.stringify({ prompt: 'Tidy', review_provider: 'critic' }),
  });
  expect(sentinel?.refusal).toBe('');
  foundry.write('agents.json', agents);
  await foundry.client.sentinelDisable({ name: 'reviewed' });
  expect((await foundry.json(['sentinel', 'show', 'reviewed'])).refusal).toContain('provider "critic"');

  const stored = JSON.parse(foundry.read('sentinels.json'));
  Object.assign(stored.sentinels.at(-1), { enabled: true, schedule: { cron: '* * * * * *' } });
  foundry.write('sentinels.json', stored);
  await foundry.extensions.sentinelAdd({ name: 'tick', cron: '* * * * * *', event_type: 'ticked' });
  await until('both have fired twice', () =>
    ['sentinel_refused', 'ticked'].every((event_type) => foundry.events({ event_type }).length > 1),
  );
});

test('doctor goes on when git closes its output before it ends', async () => {
  await TestProject.create(foundry);
  const bin = scratchFolder();
  const { PATH } = foundry.env;
  writeFiles(bin, {
    git: `#!/bin/sh\ncase "$*" in *--batch-check*) exec cat >/dev/null;; esac\nPATH='${PATH}' exec git "$@"\n`,
  });
  const { lastLine } = await foundry.cli(['doctor'], { env: { PATH: `${bin}:${PATH}` } });
  expect(lastLine).toMatch(/ready to work|to fix/);
});
