import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { noticeOf } from '#domain/notifications/notice';
import { TestFoundry } from '#test/foundry';
import { allLanded, ended, launchesOf, orchard, statesOf, submitAll } from '#test/night';
import type { ProjectOptions, TestProject } from '#test/project';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

const MENDED = 'test -e mend.txt || { echo "nothing mends $PWD/app.txt"; exit 1; }';

const holdOf = async ({ name }: TestProject) =>
  (await foundry.client.getPacing({})).pacing?.projects.find(({ project }) => project === name)?.hold;

/** The first of these tasks finds trunk red, and leaves it so. */
async function held(prompts: string[], check = MENDED, options?: ProjectOptions) {
  const project = await orchard(foundry, check, options);
  project.setNote('gated');
  project.setNote('broken');
  const ids = await submitAll(project, prompts);
  rmSync(join(project.notes, 'gated'));
  project.release(prompts[0]?.split(' ')[1] ?? '');
  const first = await foundry.settled(ids[0] ?? '');
  expect(first).toMatchObject({
    state: 'preserved',
    failure_kind: 'gates_failed',
    retry_obstacle: 'red_trunk',
  });
  return { project, ids };
}

test('tasks wait unpaid on a red trunk, the owner is told once, and all land when it is mended', async () => {
  const { project, ids } = await held(['Add apple', 'Add pear', 'Add plum', 'Add fig']);
  expect(await holdOf(project)).toMatchObject({ checks: ['test'], commit: project.firstCommit });
  for (const id of ids.slice(1))
    expect(await foundry.item(id)).toMatchObject({
      state: 'queued',
      reason: expect.stringMatching(/^trunk is red: it fails test/),
    });
  expect((await foundry.cli(['pacing', 'show'])).stdout).toMatch(
    new RegExp(`Held projects\\W+${project.name} +trunk is red`),
  );

  // Trunk is tried when it moves, and a task that may be the mend gets one turn.
  const stillRed = project.repository.commit({ 'other.txt': 'more\n' });
  const late = await project.run({ prompt: 'Add lime' });
  expect(late).toMatchObject({ state: 'preserved', retry_obstacle: 'red_trunk' });
  await until('trunk has been tried', () => project.payloads('validation_completed').length === 1);
  expect((await holdOf(project))?.commit).toBe(stillRed);
  expect(launchesOf(project)).toEqual({ execute: 3, review: 0 });
  const notices = foundry.events({ project: project.name }).flatMap((event) => noticeOf(event) ?? []);
  expect(notices).toMatchObject([
    { type: 'hold', title: `${project.name} is held until its trunk is green` },
  ]);

  project.repository.commit({ 'mend.txt': '' });
  expect(await statesOf(foundry, [...ids, late.id])).toEqual(allLanded([...ids, late.id]));
  expect([launchesOf(project), await holdOf(project)]).toEqual([{ execute: 6, review: 5 }, undefined]);
  expect((await foundry.extensions.listInbox({})).items).toEqual([]);
});

test('a task that is submitted during the hold may mend trunk, and keeps its repairs while it changes the failure', async () => {
  const execute =
    'if grep -q "^Mend" $PROMPT; then echo step >> mend.txt; else echo > "$FOUNDRY_WORK_ITEM"; fi';
  const { project, ids } = await held(
    ['Add apple', 'Add pear'],
    'cat mend.txt; [ "$(wc -l < mend.txt)" = 2 ]',
    {
      execute: `pause apple; ${execute}`,
    },
  );
  const mend = await project.submit({ prompt: 'Mend it' });
  expect(await statesOf(foundry, [mend, ...ids])).toEqual(['landed', 'landed', 'landed']);
  expect(launchesOf(project)).toEqual({ execute: 5, review: 3 });
  expect(project.payloads('validation_completed').filter(({ success }) => !success)).toEqual([]);
});

test('`pacing resume` tries a trunk that has not moved', async () => {
  const { project, ids } = await held(['Add apple', 'Add pear'], 'test ! -e $NOTES/broken');
  rmSync(join(project.notes, 'broken'));
  await foundry.cli(['pacing', 'resume']);
  expect(await statesOf(foundry, ids)).toEqual(allLanded(ids));
  expect(launchesOf(project)).toEqual({ execute: 3, review: 2 });
});

test('with `mend_trunk`, Foundry queues the mend', async () => {
  const execute =
    'if grep -q "^Make test pass" $PROMPT; then touch mend.txt; else pause apple; echo > "$FOUNDRY_WORK_ITEM"; fi';
  const { project, ids } = await held(['Add apple', 'Add pear'], MENDED, {
    execute,
    config: { mend_trunk: true },
  });
  expect(await statesOf(foundry, ids)).toEqual(allLanded(ids));
  expect(project.note('prompt-execute-3')).toMatch(/Make test pass on trunk again.*nothing mends/s);
  expect(launchesOf(project)).toEqual({ execute: 4, review: 3 });
});

test('reviewed work that meets a trunk which the owner has just broken waits, and costs nothing more', async () => {
  const project = await orchard(foundry, 'test ! -e poison', { execute: 'pause work; touch new' });
  const item = await project.runWhile(() => project.repository.commit({ poison: '' }));
  expect(item).toMatchObject({
    verdict: 'complete',
    land_blocked: 'trunk_moved_gates_failed',
    retry_obstacle: 'red_trunk',
  });
  project.repository.git('revert', '--no-edit', 'HEAD');
  expect((await ended(foundry, item.id)).state).toBe('landed');
  expect(project.launches).toEqual(['execute', 'review']);
});

test('where it is the check that gets mended, waiting work is held to the new one', async () => {
  const { project, ids } = await held(['Add apple', 'Add pear']);
  project.repository.commit({ '.foundry/project.json': '{"checks":[{"name":"test","command":"true"}]}' });
  expect(await statesOf(foundry, ids)).toEqual(allLanded(ids));
  expect([launchesOf(project), project.payloads('project_held').length]).toEqual([
    { execute: 3, review: 2 },
    1,
  ]);
  const { landed_commit = '' } = await foundry.item(ids[0] ?? '');
  expect((await foundry.cli(['attest', 'verify', landed_commit, '--project', project.name])).code).toBe(0);
});

test('a trunk that was mended while the task ran is not held', async () => {
  const project = await orchard(foundry, MENDED, { execute: 'pause work; touch new' });
  const item = await project.runWhile(() => project.repository.commit({ 'mend.txt': '' }));
  expect((await ended(foundry, item.id)).state).toBe('landed');
  expect(project.payloads('project_held')).toEqual([]);
});
