import { rmSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { FIX, TestProject, verdict } from '#test/project';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

const by = (id: string) => ({ id, operator_origin: 'test' });
const close = (id: string, more = {}) =>
  foundry.client.closeWorkItem({ ...by(id), reason: 'no', whole_lineage: true, ...more });
const reopen = (id: string) => foundry.extensions.reopenWorkItem(by(id));
const becomes = (id: string, state: string) =>
  until(`it is ${state}`, async () => (await foundry.item(id)).state === state);

test('a stale answer is refused, and a closed lineage comes back whole with its loop and its dependant', async () => {
  const project = await TestProject.create(foundry, { execute: `${FIX}; [ $TURN != 2 ] || pause again` });
  const entry = {
    event_type: 'open_loop',
    project_key: project.name,
    agent: { name: 't' },
    summary: 'Fix it',
  };
  await foundry.cli(['memory', 'log', '-'], { input: JSON.stringify(entry) });
  const loop = async () => (await foundry.json(['memory', 'state', project.name])).open_loops[0];
  const first = await project.run({ needs_approval: true, memory_loop: (await loop()).id });
  const seen = { ...by(first.id), as_of: first.settled_at };
  const id = (await foundry.client.resumeWorkItem({ ...seen, note: 'In UTC' })).item?.id ?? '';
  await project.pausedAt('again');
  await expect(close(first.id, seen)).rejects.toThrow(`resumed as ${id}, which is running`);
  project.release('again');
  const second = await foundry.settled(id);
  for (const stale of [
    () => foundry.client.resumeWorkItem({ ...seen, note: 'Late' }),
    () => foundry.extensions.landWorkItem({ ...seen, revision: first.revision }),
    () => close(first.id, { ...seen, stop_successor: true }),
  ])
    await expect(stale()).rejects.toThrow(`resumed as ${id}, which is needs_decision`);
  await expect(close(id, { as_of: 'yesterday' })).rejects.toThrow('no time');

  const dependant = await project.submit({ depends_on: [id] });
  await close(id, { as_of: second.settled_at });
  await expect(close(id, { as_of: second.settled_at })).rejects.toThrow('has been closed');
  await becomes(dependant, 'needs_decision');
  expect([(await foundry.item(id)).commands, (await loop()).owner]).toEqual([['reopen'], null]);

  await reopen(id);
  for (const was of [first, second])
    expect(await foundry.item(was.id)).toEqual({
      ...was,
      operator_action: expect.objectContaining({ command: 'reopen' }),
    });
  expect((await loop()).owner).toBe(id);
  await becomes(dependant, 'queued');
  await foundry.client.cancelWorkItem(by(dependant));
  await expect(reopen(id)).rejects.toThrow('reopen takes an item that its owner has closed');
  expect(await foundry.cli(['fsck'])).toMatchObject({ code: 0 });

  await foundry.cli(['pacing', 'pause']);
  const approval = { ...by(id), as_of: second.settled_at, revision: second.revision };
  const landing = (await foundry.extensions.landWorkItem(approval)).item?.id ?? '';
  expect((await foundry.extensions.landWorkItem(approval)).item?.id).toBe(landing);
  expect((await close(id, { as_of: second.settled_at, stop_successor: true })).also_closed).toHaveLength(2);
  await reopen(id);
  await close(first.id, { whole_lineage: false });
  await foundry.cli(['pacing', 'resume']);
  expect((await foundry.settled(landing)).state).toBe('landed');
  await expect(reopen(first.id)).rejects.toThrow('its work has landed through');
});

test('work that is gone, and a cycle whose campaign went on, stay closed', async () => {
  const project = await TestProject.create(foundry, {
    plan: verdict({ decision: 'advance', objective: 'Store the data', reason: 'red' }),
    registry: { approval: 'required' },
  });
  const item = await project.run();
  await close(item.id, { delete_branches: true });
  rmSync(item.bundle ?? '');
  await expect(reopen(item.id)).rejects.toThrow('no longer exists');

  const done_evidence = [{ kind: 'gate', command: 'grep -q fixed app.txt' }];
  const definition = { name: 'c', project: project.name, mission: 'Fix', done_evidence, authorized_by: 'me' };
  await foundry.client.addCampaign({ definition_json: JSON.stringify(definition) });
  await foundry.client.advanceCampaign({ name: 'c', operator_origin: 'test' });
  const cycle = await until(
    'its cycle waits',
    async () =>
      (await foundry.client.listWorkItems({ project: project.name, state: 'needs_decision' })).items[0],
  );
  await close(cycle.id);
  await expect(reopen(cycle.id)).rejects.toThrow('its campaign c went on');
});
