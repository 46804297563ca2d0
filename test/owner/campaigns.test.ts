import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import type { TestFoundry } from '#test/foundry';
import { foundryFor, orchard } from '#test/night';
import { ONCE } from '#test/owner';
import { type ProjectOptions, resultFile } from '#test/project';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryFor(8);
});

const COSTS = resultFile({ usage: { cost_usd: 0.25 } });
const ASKS = `echo '{"finding":"Which colour?","options":["Teal","Maroon"]}' > .foundry/blocker.json`;

/** Its first cycle asks a question, unless `options` say otherwise. */
async function campaign(options: ProjectOptions = {}, definition: object = {}) {
  const project = await orchard(foundry, 'true', {
    plan: `if [ -e pear.txt ]; then echo '{"decision":"done"}'; else echo '{"decision":"advance","objective":"Add pear"}'; fi`,
    execute: `touch pear.txt; ${COSTS}; if [ $TURN = 1 ]; then ${ASKS}; elif [ -e $NOTES/gated ]; then pause work; fi`,
    ...options,
  });
  const { name } = project;
  const done_evidence = [{ kind: 'gate', command: 'test -e pear.txt' }];
  const all = {
    name,
    project: name,
    mission: 'Fill the ORCHARD',
    escalation: ['A COLOUR is needed'],
    authorized_by: 'owner',
    done_evidence,
    ...definition,
  };
  await foundry.client.addCampaign({ definition_json: JSON.stringify(all) });
  await foundry.client.advanceCampaign({ name });
  const cycle = await until('its cycle settles', async () =>
    (await foundry.client.listWorkItems({ project: name })).items.find(
      ({ kind, settled_at }) => kind === 'campaign_cycle' && settled_at,
    ),
  );
  return { project, name, cycle, rested: () => foundry.json(['campaign', 'follow', name]) };
}

test.each([false, true])(
  'a decision carries its question (C1), and coder and reviewer see the mission (C2); paused: %s',
  async (paused) => {
    const { project, name, rested } = await campaign();
    expect((await rested()).status).toBe('escalated');
    if (paused) await foundry.client.pauseCampaign({ name });
    await foundry.client.decideCampaign({ name, decision: 'Option 2' });
    if (paused) await foundry.client.resumeCampaign({ name });
    await foundry.client.advanceCampaign({ name });
    expect(await rested()).toMatchObject({
      status: 'completed',
      owner_decisions: [{ decision: 'Option 2', question: 'Which colour? (1) Teal (2) Maroon' }],
    });
    const shown = [
      ...['formation-2', 'execute-2', 'review-1'].map((note) => project.note(`prompt-${note}`)),
      (await foundry.cli(['campaign', 'show', name])).stdout,
      (await foundry.cli(['memory', 'state', '--project', name])).stdout,
    ];
    for (const text of shown)
      expect(text).toMatch(/Option 2\s+That answers: Which colour\? \(1\) Teal \(2\) Maroon/);
    for (const note of ['execute-1', 'review-1'])
      expect(project.note(`prompt-${note}`)).toMatch(/ORCHARD.*COLOUR/s);
  },
);

const ANSWERED = ['formation', 'execute', ...ONCE, 'formation'];

test('a campaign that is resumed while its question is answered through the item goes on after that (C3)', async () => {
  const { project, name, cycle, rested } = await campaign();
  await rested();
  await foundry.client.pauseCampaign({ name });
  project.setNote('gated');
  const { id } = await foundry.json(['queue', 'resume', cycle.id, '--note', 'Option 2']);
  await project.pausedAt('work');
  expect(await foundry.json(['campaign', 'resume', name])).toMatchObject({
    status: 'active',
    resumptions: [id],
  });
  project.release('work');
  expect(await rested()).toMatchObject({ status: 'completed', cycles_completed: 1, cycles_landed: 1 });
  expect(project.launches).toEqual(ANSWERED);
  expect(project.note('prompt-execute-2')).toMatch(/ORCHARD.*Option 2\nThat answers: Which colour/s);
});

test.each([true, false])(
  'resumed after that item has landed, it counts it once and asks no more (C4); paused: %s',
  async (paused) => {
    const { project, name, cycle, rested } = await campaign();
    await rested();
    if (paused) await foundry.client.pauseCampaign({ name });
    await foundry.settled((await foundry.json(['queue', 'resume', cycle.id, '--note', 'Option 2'])).id);
    const after = await rested();
    expect([after.cycles_landed, after.spend.usd, after.open_escalation?.question]).toEqual([
      1,
      0.5,
      undefined,
    ]);

    expect(await foundry.json(['campaign', 'resume', name])).toMatchObject({ idle: true });
    expect((await foundry.json(['report', '--project', name])).campaigns).toMatchObject([
      { name, next_command: `foundry campaign advance ${name}` },
    ]);
    expect((await foundry.cli(['queue', 'open', '--project', name])).stdout).toContain(
      'until you advance it',
    );
    await foundry.client.advanceCampaign({ name });
    expect(await rested()).toMatchObject({ status: 'completed', cycles_completed: 1, cycles_landed: 1 });
    expect(project.launches).toEqual(ANSWERED);
  },
);

test('dollars add up as dollars (C7)', async () => {
  const { name, rested } = await campaign({}, { budget: { max_usd: 0.2 } });
  await rested();
  const raised = await foundry.json(['campaign', 'resume', name, '--add-usd', '0.1']);
  expect([raised.max_usd, JSON.parse(raised.definition_json).budget.max_usd]).toEqual([0.3, 0.3]);
});

test.each([
  ['land', { status: 'completed', cycles_landed: 1 }, ['formation', ...ONCE, 'formation']],
  ['close', { status: 'escalated', cycles_landed: 0 }, ['formation', ...ONCE]],
])('a campaign waits unpaid for its cycle to be approved: %s', async (command, outcome, launches) => {
  const { project, name, cycle, rested } = await campaign({
    execute: 'touch pear.txt',
    registry: { approval: 'required' },
  });
  expect((await foundry.client.advanceCampaign({ name })).in_flight?.work_item_id).toBe(cycle.id);
  expect((await foundry.json(['report', '--project', name])).needs_owner).toMatchObject([{ id: cycle.id }]);
  await foundry.cli(['queue', command, cycle.id, ...(command === 'close' ? ['--reason', 'no'] : [])]);
  expect([await rested(), project.launches]).toMatchObject([outcome, launches]);
});

test('a campaign asks the question that the resumption of its cycle has raised, and not the first again', async () => {
  const { project, cycle, rested } = await campaign();
  await rested();
  project.script({ execute: ASKS.replace('colour', 'size') });
  await foundry.settled((await foundry.json(['queue', 'resume', cycle.id, '--note', 'Teal'])).id);
  expect((await rested()).open_escalation.question).toBe('Which size?');
});

test('a campaign still waits for the successor of a cycle that its owner has closed', async () => {
  const { project, name, cycle, rested } = await campaign({
    execute: 'echo $TURN >> pear.txt; [ $TURN = 1 ] || pause work',
    registry: { approval: 'required' },
  });
  await foundry.client.registryEdit({ name, approval: 'none' });
  const { id } = await foundry.json(['queue', 'resume', cycle.id]);
  await project.pausedAt('work');
  await foundry.cli(['queue', 'close', cycle.id, '--reason', 'no']);
  expect((await foundry.client.advanceCampaign({ name })).in_flight?.work_item_id).toBe(id);
  project.release('work');
  expect(await rested()).toMatchObject({ status: 'completed', cycles_completed: 1, cycles_landed: 1 });
});

test('a campaign does not take over a cycle that its owner has checked out', async () => {
  const { project, name, cycle, rested } = await campaign();
  await rested();
  await foundry.cli(['queue', 'checkout', cycle.id, join(foundry.folder, 'cycle')]);
  await foundry.client.resumeCampaign({ name });
  expect((await foundry.client.advanceCampaign({ name })).in_flight?.work_item_id).toBe(cycle.id);
  await foundry.cli(['queue', 'land', cycle.id]);
  expect([(await rested()).status, project.launches]).toEqual([
    'completed',
    ['formation', 'execute', 'formation'],
  ]);
});
