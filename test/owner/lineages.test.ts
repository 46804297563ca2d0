import { existsSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import type { TestFoundry } from '#test/foundry';
import { foundryFor, orchard, statesOf, submitAll } from '#test/night';
import { resultFile, type TestProject } from '#test/project';
import { inPseudoTerminal } from '#test/pseudo-terminal';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryFor(8);
});

const COSTS = resultFile({ usage: { cost_usd: 0.25 } });
const resumed = async (id: string, ...flags: string[]) =>
  (await foundry.json(['queue', 'resume', id, ...flags])).id;
const rowsOf = async ({ name }: TestProject, ...flags: string[]) =>
  (await foundry.cli(['queue', '--project', name, ...flags])).stdout.match(/^ +wi_.*/gm) ?? [];

test('work that was resumed twice is one row, one cost and one close (C5)', async () => {
  const project = await orchard(foundry, 'test ! -e pear.txt', {
    execute: `echo $TURN >> pear.txt; ${COSTS}`,
    config: { repairs: 0 },
  });
  const first = await project.run({ prompt: 'Add pear' });
  const second = await foundry.settled(await resumed(first.id));
  const third = await foundry.settled(await resumed(second.id));
  expect(await rowsOf(project)).toEqual([expect.stringMatching(new RegExp(`${third.id}.*\\$0\\.75`))]);
  expect((await foundry.json(['queue', '--project', project.name])).items).toHaveLength(3);
  expect((await foundry.json(['report', '--project', project.name])).needs_owner).toMatchObject([
    { id: third.id, lineage_spend: { usd: 0.75 } },
  ]);

  const mine = project.repository.git(
    'commit-tree',
    'main^{tree}',
    '-p',
    first.preservation_ref ?? '',
    '-m',
    'Mine',
  );
  project.repository.git('branch', '--force', first.preservation_ref ?? '', mine);
  const { stdout } = await foundry.cli(['queue', 'close', third.id, '--reason', 'no', '--delete-branches']);
  expect(stdout).toContain(`Kept ${first.preservation_ref}`);
  expect(await statesOf(foundry, [first.id, second.id, third.id])).toEqual(Array(3).fill('cancelled: no'));
  expect([project.repository.branches, existsSync(third.bundle ?? ''), project.launches.length]).toEqual([
    [first.preservation_ref, 'main'],
    true,
    3,
  ]);
  expect(await rowsOf(project)).toHaveLength(1);
});

async function beingResumed() {
  const project = await orchard(foundry, 'true', {
    execute: 'echo $TURN >> pear.txt; [ $TURN = 1 ] || pause again',
  });
  const item = await project.run({ prompt: 'Add pear', needs_approval: true });
  const successor = await resumed(item.id);
  await project.pausedAt('again');
  return { project, item, successor };
}

test('closing an item that is being resumed names its successor, and leaves it running (C6)', async () => {
  const { project, item, successor } = await beingResumed();
  const { stdout } = await foundry.cli(['queue', 'close', item.id, '--reason', 'no']);
  expect(stdout).toContain(`foundry queue stop ${successor.slice(0, 11)}`);
  project.release('again');
  expect((await foundry.settled(successor)).land_blocked).toBe('awaiting_approval');
});

test('on a terminal it offers to stop the successor too (C6)', async () => {
  const { project, item, successor } = await beingResumed();
  const terminal = inPseudoTerminal(foundry, ['queue', 'close', item.id, '--reason', 'no']);
  await terminal.shows('Stop that too?');
  await terminal.enter('y', 'is cancelled');
  const stopped = await foundry.settled(successor);
  expect([stopped.state, project.repository.show(stopped.preservation_ref, 'pear.txt')]).toEqual([
    'cancelled',
    '1\n2',
  ]);
});

test('with --json, close takes the one item, as released', async () => {
  const project = await orchard(foundry, 'true');
  const first = await project.run({ prompt: 'Add pear', needs_approval: true });
  const second = await foundry.settled(await resumed(first.id));
  expect(await foundry.json(['queue', 'close', second.id, '--reason', 'no'])).toMatchObject({
    id: second.id,
    state: 'cancelled',
  });
  expect((await foundry.item(first.id)).state).toBe('needs_decision');
});

test('several ids or a filter act on several items, and a refusal of one stops no other', async () => {
  const project = await orchard(foundry, 'true', { config: { repairs: 0 } });
  const later = () => project.submit({ not_before: '2999-01-01T00:00:00Z' });
  const open = await submitAll(project, ['Add pear carelessly', 'Add plum carelessly', 'Add fig carelessly']);
  for (const id of open) await foundry.settled(id);
  const waiting = [await later(), await later(), await later()];
  expect(await foundry.cli(['queue', 'cancel'])).toMatchObject({ code: 2 });
  expect(await foundry.cli(['queue', 'cancel', waiting[0] ?? '', 'ffffffff'])).toMatchObject({
    code: 1,
    stdout: '',
  });
  expect(await foundry.json(['queue', 'cancel', open[0] ?? '', waiting[0] ?? ''])).toMatchObject({
    items: [{ id: waiting[0], state: 'cancelled' }],
    refused: [{ id: open[0] }],
  });
  const filter = ['--project', project.name];
  expect((await foundry.json(['queue', 'cancel', ...filter])).items).toMatchObject([
    { id: waiting[1] },
    { id: waiting[2] },
  ]);
  expect(
    (await foundry.json(['queue', 'close', ...filter, '--search', 'PLUM add', '--reason', 'no'])).items,
  ).toMatchObject([{ id: open[1] }]);
  const { items } = await foundry.json([
    'queue',
    'resume',
    ...filter,
    '--state',
    'preserved',
    '--not-before',
    '9d',
  ]);
  expect(items).toMatchObject([{ resumes: open[0] }, { resumes: open[2] }]);
  expect(project.launches).toHaveLength(6);
});

test('lists are filtered, leave validations out for people, and every command takes a short id', async () => {
  const project = await orchard(foundry, 'true');
  const item = await project.run({ prompt: 'Add pear' });
  await foundry.cli(['validate', project.name]);
  const counts = [];
  for (const flags of [
    [],
    ['--all'],
    ['--state', 'failed'],
    ['--since', '1h'],
    ['--since', '2999-01-01'],
    ['--search', 'added pear'],
    ['--search', 'plum'],
  ])
    counts.push((await rowsOf(project, ...flags)).length);
  expect(counts).toEqual([1, 2, 0, 1, 0, 1, 0]);
  expect((await foundry.json(['queue', '--project', project.name])).items).toHaveLength(2);
  expect((await foundry.cli(['trace', item.id.slice(3, 9)])).stdout).toContain('Finalize Task');
});

test('the report and bare status say what landed, what needs the owner and how, and what it cost', async () => {
  const own = await foundryFor(4);
  const project = await orchard(own, 'test ! -e flaky.txt || ! mkdir $NOTES/flaked', {
    execute: `NAME=$(grep -m1 '^Add ' "$PROMPT" | cut -c5-); touch $NAME.txt; ${COSTS}
[ $NAME != fig ] || echo '{"finding":"Dried?","options":["Yes","No"]}' > .foundry/blocker.json`,
  });
  const landed = await project.run({ prompt: 'Add flaky' });
  const [unapproved, asking] = [
    await project.run({ prompt: 'Add pear', needs_approval: true }),
    await project.run({ prompt: 'Add fig' }),
  ];
  await own.cli(['validate', project.name]);
  await own.cli(['pacing', 'pause']);
  const queued = await project.submit();
  const short = (id: string) => id.slice(0, 11);
  const commands = [
    `foundry queue resume ${short(asking.id)} --note "<your answer>"`,
    `foundry queue land ${short(unapproved.id)} --revision ${unapproved.revision?.slice(0, 10)}`,
  ];
  expect(await own.json(['report'])).toMatchObject({
    landed: [{ id: landed.id }],
    needs_owner: commands.map((next_command) => ({ next_command })),
    under_way: [{ id: queued }],
    spend: (await own.json(['spend'])).total,
  });
  const [report, status] = [(await own.cli(['report'])).stdout, (await own.cli(['status'])).stdout];
  for (const part of [
    '1 landed, 2 need you, 1 under way',
    '$0.75',
    'Dried? (1) Yes (2) No',
    ...commands,
    'foundry pacing resume',
  ])
    for (const output of [report, status]) expect(output).toContain(part);
  expect(report).toContain('test flaked 1 time');
  expect((await own.json(['report', '--since', '2999-01-01'])).landed).toEqual([]);
  expect(Object.keys(await own.json(['status']))).toEqual(['workflows']);
  expect(project.launches).toHaveLength(5);
});
