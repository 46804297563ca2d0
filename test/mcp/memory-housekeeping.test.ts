import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import type { Disposition, WorkItem } from '#domain/work-items/work-item';
import { TestFoundry } from '#test/foundry';
import { TestMcp } from '#test/mcp';
import { FIX, TestProject } from '#test/project';

let foundry: TestFoundry;
let project: TestProject;
let mcp: TestMcp;
let journal: string;
let whole: string;
let landings: Disposition[];

/** Four landings, of which memory cites the first three: by item, by commit and by receipt. */
beforeAll(async () => {
  foundry = await TestFoundry.start();
  project = await TestProject.create(foundry, { execute: `${FIX}; echo $TURN > turn` });
  mcp = await TestMcp.connect(foundry, project.repository.path, ['--tools', 'memory']);
  const details = { open_loops: ['One', 'Two', 'Three', 'Four'], decisions: ['Use UTC'] };
  const { open_loop_ids } = await mcp.log(project.name, 'checkpoint', 'Planned', { details });
  for (let count = 0; count < 4; count++) await project.run();
  await foundry.cli(['down']);
  const items: WorkItem[] = JSON.parse(foundry.read('work-items.json')).items;
  landings = items.map(({ disposition = {} }) => disposition);
  const refs = [
    `work_item:${items[0]?.id}`,
    `commit:${landings[1]?.landed_commit?.slice(0, 10)}`,
    `receipt:${landings[2]?.receipt}`,
  ];
  for (const [index, ref] of refs.entries())
    await mcp.call('mark_open_loop_resolved', { loop_id: open_loop_ids[index], evidence_refs: [ref] });
  journal = `memory/${project.name}/journal.jsonl`;
  whole = foundry.read(journal);
});

test('fsck reads every journal', async () => {
  foundry.write(journal, `${whole}damaged\n`);
  expect(await foundry.json(['fsck'])).toMatchObject({
    ok: false,
    findings: [{ kind: 'unreadable_store', cause: expect.stringContaining(journal) }],
  });
  foundry.write(journal, whole);
  expect(await foundry.json(['fsck'])).toMatchObject({ ok: true, findings: [] });
});

test('a backup has the whole lines of the journals and no index, and memory reads back', async () => {
  const state = async (server: TestMcp) => ({
    ...(await server.call('get_project_state', { project_key: project.name })),
    retrieved_at: null,
  });
  const before = await state(mcp);
  expect(readdirSync(join(foundry.home, 'memory-index'))).not.toEqual([]);
  foundry.write(journal, `${whole}{"version":1,"seq":`);
  const file = join(foundry.folder, 'backup.tar.gz');
  expect(await foundry.json(['backup', file])).toMatchObject({ unsaved: [] });
  foundry.write(journal, whole);
  const restored = await TestFoundry.prepare();
  expect((await restored.cli(['restore', file])).code).toBe(0);
  expect([restored.read(journal), existsSync(join(restored.home, 'memory-index'))]).toEqual([whole, false]);
  expect(
    await state(await TestMcp.connect(restored, project.repository.path, ['--tools', 'memory'])),
  ).toEqual(before);
});

test('prune keeps the logs of cited receipts, and all of them while memory cannot be read', async () => {
  const prune = () => foundry.json(['prune', '--older-than', '1d']);
  const hasLogs = () =>
    landings.map(({ receipt = '' }) => readdirSync(join(foundry.home, 'evidence', receipt)).length > 1);
  const ledger = JSON.parse(foundry.read('work-items.json'));
  for (const item of ledger.items) item.settled_at = '2020-01-01T00:00:00Z';
  foundry.write('work-items.json', ledger);
  foundry.write(journal, `${whole}damaged\n`);
  expect((await prune()).failures).toEqual([expect.stringContaining(journal)]);
  expect(hasLogs()).toEqual([true, true, true, true]);
  foundry.write(journal, whole);
  expect((await prune()).failures).toEqual([]);
  expect(hasLogs()).toEqual([true, true, true, false]);
});
