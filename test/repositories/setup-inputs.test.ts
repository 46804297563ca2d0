import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { findOnPath } from '#host/programs';
import { TestFoundry } from '#test/foundry';
import { inCheckout } from '#test/processes';
import { FIX, type ProjectOptions, TestProject } from '#test/project';
import { TestRepository } from '#test/repository';
import { scratchFolder, writeFiles } from '#test/scratch';
import { foundryWith } from './tools';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryWith();
});

const INSTALL = 'cat deps.txt >> $NOTES/setups; mkdir -p deps; cp deps.txt deps/version';
const CHECK = 'cat deps/* >> $NOTES/checked; echo check > deps/written';

function withSetup({ config, ...options }: ProjectOptions = {}) {
  return TestProject.create(foundry, {
    files: { '.gitignore': 'deps/\n.venv/\n', 'deps.txt': 'v1\n' },
    config: {
      setup: [INSTALL],
      setup_inputs: ['deps.txt'],
      checks: [{ name: 'test', command: CHECK }],
      ...config,
    },
    execute: 'cat deps/* >> $NOTES/found; echo forged > deps/version; echo $TURN > app.txt',
    ...options,
  });
}

test('tasks, a recheck and a validation share one setup, and none sees what another wrote there', async () => {
  const project = await withSetup();
  expect((await project.run()).state).toBe('landed');
  project.script({ execute: 'cat deps/* >> $NOTES/found; touch more; pause work' });
  const item = await project.runWhile(() => project.repository.commit({ later: '' }));
  expect([item.state, (await foundry.cli(['validate', project.name])).code]).toEqual(['landed', 0]);
  expect(['setups', 'found', 'checked'].map((name) => project.note(name))).toEqual([
    'v1\n',
    'v1\nv1\n',
    'v1\n'.repeat(4),
  ]);
  expect([item.worktree_removed, existsSync(item.worktree ?? '')]).toEqual([true, false]);
});

test('setup runs again for the tree being checked, whether the work or trunk has changed an input', async () => {
  const project = await withSetup({ execute: 'echo v2 > deps.txt' });
  await project.run();
  project.script({ execute: 'touch more; pause work' });
  await project.runWhile(() => project.repository.commit({ 'deps.txt': 'v3\n' }));
  expect([project.note('setups'), project.note('checked')]).toEqual(['v1\nv2\nv3\n', 'v2\nv2\nv3\n']);
});

test('a setup that the work breaks goes back to the agent', async () => {
  const project = await withSetup({
    config: { setup: ['grep v deps.txt || { echo unreadable; exit 1; }', INSTALL] },
    execute: 'if [ $TURN = 1 ]; then echo broken > deps.txt; else echo v2 > deps.txt; fi',
  });
  expect((await project.run()).state).toBe('landed');
  expect(project.note('prompt-execute-2')).toMatch(/"setup"[\s\S]*unreadable/);
});

test('setup runs again when a program that it names is upgraded', async () => {
  const project = await withSetup({ config: { setup: ['kiln-install', INSTALL] } });
  for (const version of ['1', '1', '2.0']) {
    const program = `#!/bin/sh\n# ${version}\n`;
    const path = join(foundry.folder, 'bin/kiln-install');
    if (!existsSync(path) || readFileSync(path, 'utf8') !== program)
      writeFiles(foundry.folder, { 'bin/kiln-install': program });
    await project.run();
  }
  expect(project.note('setups')).toBe('v1\nv1\n');
});

test('without inputs, setup runs for every task, and again for its checks', async () => {
  const project = await withSetup({ config: { setup_inputs: undefined } });
  for (const _task of [1, 2]) await project.run();
  expect(project.note('setups')).toBe('v1\n'.repeat(4));
});

test('a setup that is taken out leaves nothing behind', async () => {
  const project = await withSetup({ execute: 'cat deps/* >> $NOTES/found; echo forged > deps/version' });
  await project.run();
  const config = { setup: [], setup_inputs: ['deps.txt'], checks: [{ name: 'test', command: 'true' }] };
  project.repository.commit({ '.foundry/project.json': JSON.stringify(config) });
  await project.run();
  expect(project.note('found')).toBe('v1\n');
});

test('a setup that makes a ref runs every time', async () => {
  const project = await withSetup({
    config: {
      setup: ['git branch -f baseline main'],
      checks: [{ name: 'test', command: 'git rev-parse baseline' }],
    },
  });
  for (const _task of [1, 2]) expect((await project.run()).state).toBe('landed');
});

test('in a submodule, an input counts, and an ignored file is named', async () => {
  const project = await withSetup({
    config: { setup: [INSTALL.replaceAll('deps.txt', 'lib/deps.txt')], setup_inputs: ['lib/deps.txt'] },
    execute: 'echo $TURN > app.txt; touch lib/plan.md',
  });
  const { repository } = project;
  const lib = TestRepository.create(`${repository.path}-lib`, { 'deps.txt': 'v1\n', '.gitignore': '*.md\n' });
  repository.git('-c', 'protocol.file.allow=always', 'submodule', 'add', lib.path, 'lib');
  repository.git('commit', '-m', 'Add lib');
  for (const _task of [1, 2]) expect((await project.run()).ignored_files).toEqual(['lib/plan.md']);
  new TestRepository(join(repository.path, 'lib')).commit({ 'deps.txt': 'v2\n' });
  repository.git('commit', '-am', 'Update lib');
  await project.run();
  expect(project.note('setups')).toBe('v1\nv2\n');
});

test.each([{}, { setup_inputs: undefined }])(
  'read-only folders, as Go leaves, hold up no task: %j',
  async (config) => {
    const folder = scratchFolder();
    // Root may delete anything, unless it gives that up.
    const asUser =
      process.getuid?.() === 0
        ? `${findOnPath('setpriv', process.env.PATH)} --bounding-set -dac_override,-dac_read_search`
        : '';
    writeFiles(folder, { program: `#!/bin/sh\nexec ${asUser} ${inCheckout('bin/foundry')} "$@"\n` });
    const own = await TestFoundry.start({ program: join(folder, 'program') });
    const lock = (path: string) => `mkdir -p ${path}; touch ${path}/file; chmod 555 ${path}`;
    const project = await TestProject.create(own, {
      files: { '.gitignore': 'deps/\nout/\n' },
      config: {
        setup: [lock('deps/setup')],
        setup_inputs: ['other.txt'],
        checks: [{ name: 'test', command: lock('deps/check') }],
        ...config,
      },
      execute: `ls deps >> $NOTES/found; ${lock('deps/agent')}; ${lock('out')}; echo $TURN > app.txt`,
    });
    for (const version of ['1', '1', '2']) {
      project.repository.commit({ 'other.txt': version, [`task-${project.launches.length}`]: '' });
      expect(await project.run()).toMatchObject({ state: 'landed', worktree_removed: true });
    }
    expect([project.note('found'), (await own.cli(['prune'])).code]).toEqual(['setup\n'.repeat(3), 0]);
  },
);

test('a validation neither sees a cache nor clears it', async () => {
  const setup = ['ls deps | wc -l >> $NOTES/found; mkdir -p deps; touch deps/built'];
  const project = await withSetup({
    config: { setup, setup_inputs: undefined, cache: ['deps'], checks: [{ name: 'test', command: 'true' }] },
    execute: 'echo $TURN > app.txt',
  });
  await project.run();
  await foundry.cli(['validate', project.name]);
  await project.run();
  expect(project.note('found').match(/\d/g)).toEqual(['0', '0', '1']);
});

test('a cache keeps what was written into it, beside a setup that is put back', async () => {
  const project = await withSetup({
    config: {
      cache: ['deps/cache'],
      checks: [
        {
          name: 'test',
          command:
            'mkdir -p deps/cache; echo x >> deps/cache/runs; cat deps/version deps/cache/runs > $NOTES/seen',
        },
      ],
    },
  });
  for (const _task of [1, 2, 3]) await project.run();
  expect([project.note('setups'), project.note('seen')]).toEqual(['v1\n', 'v1\nx\nx\nx\n']);
});

test("a real .venv, with its absolute paths, serves the next task, and the item's folder can be opened", async () => {
  const python = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], {
    encoding: 'utf8',
  }).trim();
  symlinkSync(python, join(foundry.folder, 'bin/python3'));
  const project = await withSetup({
    config: {
      setup: ['echo made >> $NOTES/setups; python3 -m venv --without-pip .venv'],
      checks: [
        {
          name: 'test',
          command: `. .venv/bin/activate; python -c 'import os, sys; assert sys.prefix == os.getcwd() + "/.venv"'`,
        },
      ],
    },
    execute: `echo $TURN > app.txt; [ $TURN = 1 ] || pause work`,
  });
  await project.run();
  const id = await project.submit();
  await project.pausedAt('work');
  expect(new TestRepository((await foundry.item(id)).worktree ?? '').git('status', '--porcelain')).toBe(
    ' M app.txt',
  );
  project.release('work');
  expect([(await foundry.settled(id)).state, project.note('setups')]).toEqual(['landed', 'made\n']);
});

test('an input that names no file is pointed out, with the nearest one', async () => {
  const project = await withSetup({ config: { setup_inputs: ['dep.txt', '*.txt'] }, execute: FIX });
  expect((await foundry.cli(['validate', project.name])).stdout).toContain(
    'no tracked file matches "dep.txt" (did you mean "deps.txt"?) in setup_inputs',
  );
});

test('`registry add` proposes inputs for its own setup alone, and `edit` changes or clears them', async () => {
  const files = { 'package.json': '{"scripts":{"test":"true"}}', 'package-lock.json': '{}' };
  const { path } = TestRepository.create(join(foundry.folder, 'locked'), files);
  const inputsAfter = async (...args: string[]) => (await foundry.json(['registry', ...args])).setup_inputs;
  expect(await inputsAfter('add', path, '--name', 'own', '--setup', 'make')).toEqual([]);
  expect(await inputsAfter('add', path)).toEqual(['package.json', 'package-lock.json']);
  expect((await foundry.extensions.listGates({ project: 'locked' })).setup_inputs).toHaveLength(2);
  expect(await inputsAfter('edit', 'locked', '--notes', 'Kept')).toHaveLength(2);
  expect(await inputsAfter('edit', 'locked', '--setup', 'npm ci && npm run build')).toEqual([]);
  expect(await inputsAfter('edit', 'locked', '--setup-input', './src/')).toEqual(['src']);
  expect(await inputsAfter('edit', 'locked', '--setup-input', '')).toEqual([]);
});
