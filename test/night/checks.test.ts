import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import type { TestFoundry } from '#test/foundry';
import { allLanded, FRUIT, foundryFor, launchesOf, orchard, startTogether, statesOf } from '#test/night';
import { freePort } from '#test/processes';
import type { TestProject } from '#test/project';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryFor(8);
});

const healthOf = async ({ name }: TestProject) =>
  (await foundry.client.getPacing({})).pacing?.projects.find(({ project }) => project === name);
const runsOf = (project: TestProject) => project.note('runs').split('\n').length - 1;

/** Each run takes a number of its own, also beside others. */
const NUMBERED = 'n=1; until mkdir $NOTES/run-$n 2>/dev/null; do n=$((n+1)); done; echo >> $NOTES/runs';

test('a check that fails one time in three costs no turn, and its flake is recorded', async () => {
  // Beside seven others, one task could draw three unlucky runs in a row, so the same files fail only once.
  const project = await orchard(
    foundry,
    `${NUMBERED}; [ $((n % 3)) != 1 ] || ! mkdir "$NOTES/failed-$(echo *.txt)" || { echo >> $NOTES/failures; echo "unlucky $n"; exit 3; }`,
  );
  const first = await project.run({ prompt: 'Add quince' });
  expect(first).toMatchObject({ state: 'landed', flaky_checks: ['test'] });
  expect(project.note('prompt-review-1')).toMatch(/# New flakes[^#]*unlucky 1/);
  const receipt = JSON.parse(foundry.read(`evidence/${first.receipt}/receipt.json`));
  expect(receipt.checks).toMatchObject([{ passed: true, exit_code: 0, failed_attempts: [{ exit_code: 3 }] }]);
  const logs = readdirSync(join(foundry.home, `evidence/${first.receipt}`));
  expect(logs.map((log) => foundry.read(`evidence/${first.receipt}/${log}`))).toContain('unlucky 1\n');
  expect((await foundry.cli(['attest', 'verify', 'main', '--project', project.name])).code).toBe(0);

  const ids = await startTogether(project, FRUIT);
  expect(await statesOf(foundry, ids)).toEqual(allLanded(ids));
  expect(launchesOf(project)).toEqual({ execute: 9, review: 9 });
  for (let review = 2; review <= 9; review++)
    expect(project.note(`prompt-review-${review}`)).not.toContain('New flakes');
  expect((await healthOf(project))?.flaky_checks).toMatchObject([
    { check: 'test', count: project.note('failures').length },
  ]);
  expect((await foundry.cli(['pacing', 'show'])).stdout).toMatch(
    new RegExp(`Flaky checks.*${project.name} +test +\\d+ times`, 's'),
  );
});

test.each([
  [{}, 3],
  [{ retries: 0 }, 1],
  [{ retries: 4 }, 5],
])('a red check with %j runs %i times, and never on what it wrote itself', async (settings, runs) => {
  const command = 'test ! -e pear.txt || test -e made || { echo >> $NOTES/runs; touch made; exit 1; }';
  const project = await orchard(foundry, { command, ...settings }, { config: { repairs: 0 } });
  expect(await project.run({ prompt: 'Add pear' })).toMatchObject({
    failure_kind: 'gates_failed',
    flaky_checks: [],
  });
  expect(runsOf(project)).toBe(runs);
});

test('a check that is run again finds what the checks before it built', async () => {
  const checks = [
    { name: 'build', command: 'touch built' },
    { name: 'test', command: 'test -e built && ! mkdir $NOTES/failed-once' },
  ];
  const project = await orchard(foundry, '', { config: { checks } });
  expect(await project.run({ prompt: 'Add pear' })).toMatchObject({
    state: 'landed',
    flaky_checks: ['test'],
  });
});

/** Holds the port until the test lets it go. */
async function bindingAPort(settings = {}) {
  const listen = `require('net').createServer().listen(${await freePort()}, '127.0.0.1', () => { require('child_process').execFileSync('$NOTES/pause', ['port']); process.exit(0); })`;
  const command = ['sh', '-c', '"$0" -e "$1" || { echo >> $NOTES/runs; exit 1; }', process.execPath, listen];
  return orchard(foundry, { command, ...settings });
}

test('eight tasks whose check binds a fixed port all land with no repair, and Foundry learns to keep it apart', async () => {
  const project = await bindingAPort();
  const ids = await startTogether(project, FRUIT);
  await until('three checks have found the port taken', () => runsOf(project) >= 3);
  project.release('port');
  expect(await statesOf(foundry, ids)).toEqual(allLanded(ids));
  expect(launchesOf(project)).toEqual({ execute: 8, review: 8 });
  expect((await healthOf(project))?.flaky_checks).toMatchObject([{ check: 'test', exclusive: true }]);

  const failures = runsOf(project);
  const more = await startTogether(project, ['quince', 'lemon', 'melon']);
  expect(await statesOf(foundry, more)).toEqual(allLanded(more));
  expect(runsOf(project)).toBe(failures);
});

test('an exclusive check never runs beside itself', async () => {
  const project = await bindingAPort({ exclusive: true });
  const ids = await startTogether(project, FRUIT.slice(0, 3));
  await until(
    'all three want to run it',
    () => foundry.read('work-items.json').match(/"check_turn"/g)?.length === 3,
  );
  project.release('port');
  expect(await statesOf(foundry, ids)).toEqual(allLanded(ids));
  expect(runsOf(project)).toBe(0);
});

test('a check is not run again on a build that failed the second time', async () => {
  const checks = [
    { name: 'build', command: `${NUMBERED}; [ $n != 2 ] && touch built` },
    { name: 'test', command: 'test ! -e built || test ! -e pear.txt' },
  ];
  const project = await orchard(foundry, '', { config: { checks, repairs: 0 } });
  expect(await project.run({ prompt: 'Add pear' })).toMatchObject({
    failure_kind: 'gates_failed',
    flaky_checks: ['build'],
  });
});
