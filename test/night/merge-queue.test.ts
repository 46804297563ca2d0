import { beforeAll, expect, test } from '@jest/globals';
import type { TestFoundry } from '#test/foundry';
import {
  allLanded,
  ended,
  FRUIT,
  foundryFor,
  launchesOf,
  orchard,
  startTogether,
  statesOf,
  submitAll,
} from '#test/night';
import type { TestProject } from '#test/project';
import { writeFiles } from '#test/scratch';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryFor(8);
});

/** Logs each tree. A candidate, which has more than one task's file, then waits for the test. */
const CHECK = `git rev-parse 'HEAD^{tree}' >> $NOTES/trees; [ $(ls *.txt | wc -l) -le 4 ] || $NOTES/pause candidates`;
const treesOf = (project: TestProject) => project.note('trees').trimEnd().split('\n');

async function expectAttested(project: TestProject, count: number) {
  for (const commit of project.repository.git('rev-list', `--max-count=${count}`, 'main').split('\n')) {
    expect(treesOf(project)).toContain(project.repository.git('rev-parse', `${commit}^{tree}`));
    expect((await foundry.cli(['attest', 'verify', commit, '--project', project.name])).code).toBe(0);
  }
}

test.each([false, true])(
  'eight tasks check their candidates side by side, each once (push: %s)',
  async (push) => {
    const project = await orchard(foundry, CHECK, { registry: { push } });
    const origin = project.repository.addOrigin();
    const ids = await startTogether(project, FRUIT);
    await until('seven candidates are being checked at once', () => treesOf(project).length === 15);

    const { stdout } = await foundry.cli(['queue', '--project', project.name]);
    expect(stdout.match(/(?<=merge queue, place )\d/g)?.sort()).toEqual([...'1234567']);
    project.release('candidates');
    expect(await statesOf(foundry, ids)).toEqual(allLanded(ids));
    expect([treesOf(project).length, launchesOf(project)]).toEqual([15, { execute: 8, review: 8 }]);
    expect(origin.trunk).toBe(push ? project.repository.trunk : project.firstCommit);
    await expectAttested(project, push ? 2 : 8);
  },
);

/** Puts one task after the other into the merge queue, behind a commit of the owner's. */
async function lineUp(project: TestProject, names: readonly string[]) {
  project.setNote('gated');
  const ids = await submitAll(
    project,
    names.map((name) => `Add ${name}`),
  );
  for (const name of names) await project.pausedAt(name);
  project.repository.commit({ 'owner.txt': '' });
  for (const [index, name] of names.entries()) {
    project.release(name);
    await until(`${name} is checked in the queue`, () => treesOf(project).length === 2 * (index + 1));
  }
  return ids;
}

test('a candidate that fails is the only one blamed, and those behind it land without it', async () => {
  const check = `${CHECK}; ! { test -e apple.txt && test -e pear.txt; }`;
  const project = await orchard(foundry, check, { config: { repairs: 0 } });
  const ids = await lineUp(project, ['apple', 'pear', 'plum', 'fig']);
  project.release('candidates');
  expect(await statesOf(foundry, ids)).toEqual([
    'landed',
    expect.stringContaining('trunk_moved_gates_failed'),
    'landed',
    'landed',
  ]);
  expect(launchesOf(project)).toEqual({ execute: 4, review: 4 });
  expect(project.repository.filesAt()).not.toContain('pear.txt');
  expect(
    project.repository.git(
      'diff',
      '--name-only',
      project.firstCommit,
      (await ended(foundry, ids[1] ?? '')).preservation_ref ?? '',
    ),
  ).toBe('pear.txt');
  await expectAttested(project, 3);
});

test('those behind a stopped item land without it, also under another worker', async () => {
  const project = await orchard(foundry, CHECK);
  const ids = await lineUp(project, ['apple', 'pear', 'plum']);
  await foundry.extensions.stopWorkItem({ id: ids[0], operator_origin: 'test' });
  process.kill(foundry.pidOf('worker'), 'SIGKILL');
  project.release('candidates');
  expect(await statesOf(foundry, ids)).toEqual([
    expect.stringContaining('preserved: stopped'),
    'landed',
    'landed',
  ]);
  expect(launchesOf(project)).toEqual({ execute: 3, review: 3 });
  expect(project.repository.filesAt()).not.toContain('apple.txt');
  await expectAttested(project, 2);
});

test('a pre-push hook sees the tree that lands, and not that of an item which has left the queue', async () => {
  const project = await orchard(foundry, CHECK, { registry: { push: true } });
  const origin = project.repository.addOrigin();
  const hook = `#!/bin/sh\nif test -e apple.txt; then '${project.notes}/pause' hook; exit 1; fi\n`;
  writeFiles(project.repository.path, { '.git/hooks/pre-push': hook });
  project.setNote('gated');
  project.release('candidates');
  const ids = await submitAll(project, ['Add apple', 'Add pear']);
  for (const name of ['apple', 'pear']) await project.pausedAt(name);
  // Trunk moves and comes back, so that the first is rebased and the second is not.
  project.repository.commit({ 'owner.txt': '' });
  project.release('apple');
  await project.pausedAt('hook');
  project.release('pear');
  await until('pear is checked behind apple', () => treesOf(project).length === 4);
  project.repository.git('reset', '--quiet', '--hard', project.firstCommit);
  project.release('hook');
  expect(await statesOf(foundry, ids)).toEqual([expect.stringContaining('pre-push hook refused'), 'landed']);
  expect(origin.filesAt()).toContain('pear.txt');
});

test('`repository busy` comes with the way to raise the limit', async () => {
  foundry.write('pacing.json', {});
  const project = await orchard(foundry, 'true');
  project.setNote('gated');
  const [first = '', second = ''] = await submitAll(project, ['Add apple', 'Add pear']);
  await project.pausedAt('apple');
  expect((await foundry.item(second)).reason).toBe(`repository busy: ${first}`);
  for (const command of [['queue'], ['pacing', 'show']])
    expect((await foundry.cli(command)).stdout).toContain('foundry pacing set --max-per-repository');
});
