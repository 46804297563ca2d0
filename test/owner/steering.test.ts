import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import type { TestFoundry } from '#test/foundry';
import { allLanded, foundryFor, orchard, statesOf } from '#test/night';
import { ONCE } from '#test/owner';
import { resultFile, type TestProject, verdict } from '#test/project';
import { writeFiles } from '#test/scratch';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryFor(8);
});

const say = (id: string, text: string, ...flags: string[]) =>
  foundry.cli(['queue', 'say', id.slice(3, 9), ...flags, '--', text]);
const timesIn = (project: TestProject, note: string, word: string) =>
  project.note(note).split(word).length - 1;

test('a running agent is launched again in its workspace with the message, which costs no repair', async () => {
  const project = await orchard(foundry, 'true', {
    // As a CLI does whose connection goes first, it takes its own ending for a fault of its provider.
    execute: `lost() { echo lost; ${resultFile({ error: { kind: 'transient', message: 'connection dropped' } })}; exit 1; }; trap lost TERM
echo $TURN >> turns.txt; grep -q TEAL "$PROMPT" || pause "turn-$TURN" || lost`,
    config: { repairs: 0 },
  });
  const id = await project.submit();
  await project.pausedAt('turn-1');
  for (let times = 0; times < 2; times++)
    expect(await say(id, '- MAROON $(false)', '--idempotency-key', 'one')).toMatchObject({ code: 0 });
  await project.pausedAt('turn-2');
  await say(id, 'TEAL');
  expect(await foundry.settled(id)).toMatchObject({
    state: 'landed',
    messages: ['- MAROON $(false)', 'TEAL'],
  });
  expect([project.repository.show('main', 'turns.txt'), project.launches]).toEqual([
    '1\n2\n3',
    ['execute', 'execute', ...ONCE],
  ]);
  expect(project.payloads('agent_session_ended').filter(({ fault }) => fault)).toEqual([]);
  const notes = ['prompt-execute-1', 'prompt-execute-2', 'prompt-execute-3', 'prompt-review-1'];
  expect(notes.map((note) => timesIn(project, note, 'MAROON'))).toEqual([0, 1, 1, 1]);
  expect([project.payloads('retry_requested'), (await say(id, 'Late')).stderr]).toEqual([
    [],
    expect.stringContaining('is landed'),
  ]);
});

const OBEYS = 'touch pear.txt; ! grep -q MAROON "$PROMPT" || touch maroon.txt';

test.each([
  ['the checks', '$NOTES/pause work', undefined, ['execute', ...ONCE]],
  ['the review', 'true', `touch litter; pause work; ${verdict({ verdict: 'complete' })}`, [...ONCE, ...ONCE]],
  [
    'a review that ends in a question',
    'true',
    `pause work; if [ $TURN = 1 ]; then echo '{"verdict":"blocked_on_decision"}'; else echo '{"verdict":"complete"}'; fi`,
    [...ONCE, ...ONCE],
  ],
])('a message during %s reaches the agent before anything lands', async (_when, check, review, launches) => {
  const project = await orchard(foundry, check, { execute: OBEYS, review, config: { repairs: 0 } });
  const id = await project.submit();
  await project.pausedAt('work');
  await say(id, 'MAROON');
  project.release('work');
  expect([(await foundry.settled(id)).state, project.launches]).toEqual(['landed', launches]);
  expect(project.repository.git('diff', '--name-only', 'main~', 'main')).toBe('maroon.txt\npear.txt');
});

test('a message to a task that waits is in its first prompt, and goes on to its resumption', async () => {
  const project = await orchard(foundry, 'true', { execute: OBEYS });
  const first = await project.submit({ prompt: 'First', needs_approval: true });
  await foundry.settled(first);
  const second = await project.submit({ depends_on: [first], needs_approval: true });
  await say(second, 'MAROON');
  await foundry.cli(['queue', 'land', first]);
  await foundry.settled(second);
  await foundry.settled((await foundry.json(['queue', 'resume', second])).id);
  expect([2, 3].map((turn) => timesIn(project, `prompt-execute-${turn}`, 'MAROON'))).toEqual([1, 1]);
  expect(project.launches).toHaveLength(6);
});

test('a message is refused once the work has begun to land, so that none is lost', async () => {
  const project = await orchard(foundry, 'test ! -e mine.txt || $NOTES/pause queue', {
    execute: `pause work; ${OBEYS}`,
  });
  const id = await project.submit();
  await project.pausedAt('work');
  project.repository.commit({ 'mine.txt': '' });
  project.release('work');
  await project.pausedAt('queue');
  expect(await say(id, 'MAROON')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has not begun to land'),
  });
  project.release('queue');
  expect([(await foundry.settled(id)).state, project.launches]).toEqual(['landed', ONCE]);
});

test('attachments reach the agent, its repair, its reviewer and its resumption, and never land', async () => {
  const seen = 'cat .foundry/state/attachments/* | wc -c >> $NOTES/seen';
  const project = await orchard(foundry, 'test ! -e .foundry/state && test ! -e first', {
    execute: `${seen}; git add -f . && git commit -qm Mine; if [ $TURN = 1 ]; then touch first; else rm -f first; touch pear.txt; fi`,
    review: `${seen}; ${verdict({ verdict: 'complete' })}`,
  });
  writeFiles(foundry.folder, { 'a design.png': Buffer.alloc(6_000_000, 0x89), 'notes.md': 'ripe' });
  const task = (...files: string[]) => [
    'task',
    project.name,
    'Add pear',
    '--approve',
    ...files.flatMap((file) => ['--attach', file]),
  ];
  for (const [files, complaint] of [
    [['nothing.png'], 'cannot attach'],
    [['.'], 'cannot attach'],
    [['notes.md', './notes.md'], 'two attachments'],
  ] as const)
    expect(await foundry.cli(task(...files))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(complaint),
    });

  const item = await foundry.json(task('a design.png', 'notes.md'));
  expect(item).toMatchObject({
    land_blocked: 'awaiting_approval',
    attachments: ['a design.png', 'notes.md'],
  });
  expect(item.ignored_files).toBeUndefined();
  expect(project.note('prompt-execute-1')).toContain('.foundry/state/attachments/a design.png');
  const again = await foundry.settled((await foundry.json(['queue', 'resume', item.id])).id);
  await foundry.cli(['prune', '--before', '0s']);
  await foundry.cli(['queue', 'land', again.id]);
  expect(project.note('seen').split(/\s+/).filter(Boolean)).toEqual(Array(5).fill('6000004'));
  expect(project.repository.git('diff', '--name-only', 'main~', 'main')).toBe('pear.txt');
});

test("--model and --effort are the coder's, and --agent on a resumption leaves the model behind", async () => {
  const note = 'echo "$FOUNDRY_ROLE $FOUNDRY_MODEL $FOUNDRY_EFFORT" >> $NOTES/models';
  const project = await orchard(foundry, 'true', {
    execute: `${note}; touch pear.txt`,
    review: `${note}; ${verdict({ verdict: 'complete' })}`,
  });
  foundry.defineProvider('other', {
    kind: 'command',
    command: [join(project.notes, 'agent')],
    models: { balanced: 'its-own' },
  });
  const item = await foundry.json([
    'task',
    project.name,
    'Add pear',
    '--approve',
    '--model',
    'big',
    '--effort',
    'MAX',
  ]);
  expect((await foundry.cli(['queue', 'resume', item.id, '--agent', 'othre'])).stderr).toContain(
    'did you mean "other"',
  );
  const again = await foundry.json(['queue', 'resume', item.id, '--agent', 'other']);
  expect((await foundry.settled(again.id)).provider).toBe('other');
  expect(project.note('models')).toBe('execute big max\nreview  high\nexecute its-own max\nreview  high\n');
});

test('--onto lands on a branch, and leaves trunk alone', async () => {
  const project = await orchard(foundry, 'true', { execute: 'cp feature.txt copy.txt' });
  const { repository, name } = project;
  expect((await foundry.cli(['task', name, 'Copy', '--onto', 'feature'])).stderr).toContain(
    'has no branch "feature"',
  );
  repository.git('switch', '--quiet', '--create', 'feature');
  repository.commit({ 'feature.txt': 'mine' });
  const item = await foundry.json(['task', name, 'Copy', '--onto', 'feature', '--approve']);
  expect((await foundry.json(['queue', 'diff', item.id])).diff).not.toContain('b/feature.txt');
  expect(await foundry.json(['queue', 'land', item.id])).toMatchObject({
    state: 'landed',
    lands_on: 'feature',
  });
  expect([repository.read('copy.txt'), repository.trunk, project.launches]).toEqual([
    'mine',
    project.firstCommit,
    ONCE,
  ]);
  expect(await foundry.json(['queue', 'undo', item.id, '--reason', 'no'])).toMatchObject({
    state: 'landed',
    lands_on: 'feature',
  });
  expect([repository.read('copy.txt'), repository.trunk]).toEqual([undefined, project.firstCommit]);
});

test('the higher priority starts first', async () => {
  const alone = await foundryFor(1);
  const project = await orchard(alone, 'true');
  await alone.cli(['pacing', 'pause']);
  const ids = [];
  for (const [name, priority] of [
    ['low', 'low'],
    ['usual', '0'],
    ['least', '-20'],
    ['high', 'high'],
  ])
    ids.push(
      (await alone.json(['task', project.name, `Add ${name}`, '--priority', priority ?? '', '--no-wait'])).id,
    );
  await alone.cli(['pacing', 'resume']);
  expect(await statesOf(alone, ids)).toEqual(allLanded(ids));
  expect(project.repository.git('log', '--reverse', '--format=%s', 'main').split('\n').slice(1)).toEqual([
    'Add high',
    'Add usual',
    'Add low',
    'Add least',
  ]);
});

test('a message during a red check leaves the repairs for that check', async () => {
  const project = await orchard(foundry, '$NOTES/pause work; test ! -e typo.txt', {
    execute: `if grep -q '^# Repair' "$PROMPT"; then mv typo.txt pear.txt; else touch typo.txt; fi`,
    config: { repairs: 1 },
  });
  const id = await project.submit();
  await project.pausedAt('work');
  await say(id, 'MAROON');
  project.release('work');
  expect([(await foundry.settled(id)).state, project.launches]).toEqual([
    'landed',
    ['execute', 'execute', ...ONCE],
  ]);
});
