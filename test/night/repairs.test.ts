import { beforeAll, expect, test } from '@jest/globals';
import type { TestFoundry } from '#test/foundry';
import { allLanded, ended, foundryFor, launchesOf, orchard, startTogether, statesOf } from '#test/night';
import { TestProject, verdict } from '#test/project';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryFor(4);
});

test("a reviewer's finding goes back to the agent, the next review sees it, and a dependant is told what was done", async () => {
  const project = await orchard(foundry, 'true');
  const first = await project.submit({ prompt: 'Add pear carelessly' });
  const second = await project.submit({ prompt: 'Add plum', depends_on: [first] });
  expect(await statesOf(foundry, [first, second])).toEqual(['landed', 'landed']);
  expect(project.launches).toEqual(['execute', 'review', 'execute', 'review', 'execute', 'review']);
  expect(project.repository.show('main', 'pear.txt')).toBe('pear');
  expect(project.note('prompt-execute-2')).toContain('it has a typo');
  expect(project.note('prompt-review-2')).toMatch(/# Earlier findings[^#]*it has a typo/);
  expect(project.note('prompt-execute-3')).toMatch(
    new RegExp(`# Before this task.*${first}.*Add pear carelessly.*pear.txt +\\| 1.*I added pear`, 's'),
  );
});

test.each([
  ['with no repairs', 0, 'echo $TURN > app.txt', { execute: 1, review: 1 }],
  ['after a turn that changes nothing', 2, 'echo same > app.txt', { execute: 2, review: 1 }],
  ['after the last repair', 2, 'echo $TURN > app.txt', { execute: 3, review: 3 }],
])('a finding stands %s', async (_when, repairs, execute, launches) => {
  const review = verdict({ verdict: 'defect', diagnosis: 'wrong' });
  const project = await orchard(foundry, 'true', { execute, review, config: { repairs } });
  const item = await project.run();
  expect(item).toMatchObject({ state: 'preserved', verdict: 'defect', reason: 'wrong', retry_at: undefined });
  expect(launchesOf(project)).toEqual(launches);
});

test('parallel tasks that append to one file all land, and each conflict costs one turn', async () => {
  const project = await orchard(foundry, '! grep -q "^[<>]" list.txt');
  const names = ['apple', 'pear', 'plum', 'fig'];
  const ids = await startTogether(project, names, ' to the list');
  expect(await statesOf(foundry, ids)).toEqual(allLanded(ids));
  expect(project.repository.show('main', 'list.txt').split('\n').sort()).toEqual(['fruit', ...names].sort());
  expect(launchesOf(project)).toEqual({ execute: 7, review: 7 });
  expect(project.repository.branches).toEqual(['main']);
  expect(project.repository.git('rev-list', '--count', '--no-merges', 'main')).toBe('5');
  expect((await foundry.cli(['attest', 'verify', 'main', '--project', project.name])).code).toBe(0);
});

/** Its first turn commits a change to app.txt, while the owner commits another. */
async function inConflict(resolve: string, config = {}) {
  const execute = `if [ $TURN = 1 ]; then pause work; echo theirs > app.txt; git commit -qam 'Change the app'; else cp app.txt $NOTES/seen-$TURN; ${resolve}; fi`;
  const project = await orchard(foundry, 'true', { execute, config });
  const item = await project.runWhile(() => project.repository.commit({ 'app.txt': 'mine\n' }, 'Say mine'));
  return { project, item };
}

test('a conflict goes back with its markers and the commits that it met, until no marker is left', async () => {
  const { project, item } = await inConflict(
    'if [ $TURN = 2 ]; then touch other; else echo both > app.txt; fi',
  );
  expect(item).toMatchObject({ state: 'landed', bundle: undefined });
  expect(project.note('seen-2')).toMatch(/^<{7} .*\nmine\n={7}\ntheirs\n>{7} /);
  expect(project.note('prompt-execute-2')).toMatch(/conflicts are in:\n```\napp.txt[^#]* Say mine\n/);
  expect(project.note('prompt-execute-3')).toContain('still hold conflict markers');
  expect(project.note('prompt-review-2')).toMatch(/# Resolved conflicts[^#]*app.txt.*-mine\n\+both/s);
  expect(project.launches).toEqual(['execute', 'review', 'execute', 'execute', 'review']);
  expect(project.repository.git('log', '-1', '--format=%B', 'main')).toContain('Change the app');
});

test.each([
  ['that the agent leaves alone', {}, 2],
  ['with no repairs', { repairs: 0 }, 1],
])('a conflict %s preserves the reviewed work', async (_which, config, turns) => {
  const { project, item } = await inConflict('true', config);
  expect(item).toMatchObject({
    state: 'preserved',
    verdict: 'complete',
    land_blocked: 'trunk_moved_conflict',
  });
  expect(project.repository.show(item.preservation_ref, 'app.txt')).toBe('theirs');
  expect(launchesOf(project)).toEqual({ execute: turns, review: 1 });

  const { item: next } = await foundry.client.resumeWorkItem({ id: item.id, operator_origin: 'test' });
  await ended(foundry, next?.id ?? '');
  const prompt = project.note(`prompt-execute-${turns + 1}`);
  expect([prompt.includes('you start from trunk'), prompt.includes('is carried into')]).toEqual([
    true,
    false,
  ]);
});

test('work that fails only together with what landed before it is repaired, checked and reviewed', async () => {
  const project = await orchard(
    foundry,
    '! { test -e old && test -e new && echo "\\033[31mold and new\\033[0m"; }',
    {
      execute: 'if [ $TURN = 1 ]; then pause work; touch old; else test -e new && mv old renewed; fi',
    },
  );
  const item = await project.runWhile(() => project.repository.commit({ new: '' }));
  expect(item.state).toBe('landed');
  expect(project.repository.filesAt()).toEqual(expect.arrayContaining(['new', 'renewed']));
  expect(project.launches).toEqual(['execute', 'review', 'execute', 'review']);
  expect(project.note('prompt-execute-2')).toMatch(
    /fails together with what has landed.*```\nold and new\n```/s,
  );
  expect(project.note('prompt-execute-2')).not.toContain('\u001b');
});

test('a task that is stopped while it resolves a conflict keeps its reviewed work', async () => {
  const execute = 'pause "turn$TURN"; echo theirs > app.txt';
  const project = await TestProject.create(foundry, {
    execute,
    config: { checks: [{ name: 'test', command: 'true' }] },
  });
  const id = await project.submit();
  await project.pausedAt('turn1');
  project.repository.commit({ 'app.txt': 'mine\n' });
  project.release('turn1');
  await project.pausedAt('turn2');
  const { item } = await foundry.extensions.stopWorkItem({ id, operator_origin: 'test' });
  expect(item).toMatchObject({
    state: 'preserved',
    failure_kind: 'stopped',
  });
  expect(project.repository.show(item?.preservation_ref, 'app.txt')).toBe('theirs');
});
