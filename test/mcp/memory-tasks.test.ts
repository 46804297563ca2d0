import { beforeAll, expect, test } from '@jest/globals';
import type { JournalEntry, RecordKind, RecordOf } from '#domain/memory/records';
import type { WorkItem } from '#domain/work-items/work-item';
import { TestFoundry } from '#test/foundry';
import { TestMcp } from '#test/mcp';
import { inCheckout } from '#test/processes';
import { FIX, type ProjectOptions, TestProject, verdict } from '#test/project';
import { until } from '#test/wait';

let foundry: TestFoundry;
let mcp: TestMcp;

beforeAll(async () => {
  const NODE_OPTIONS = `--require "${inCheckout('test/support/crash-at-memory.cjs')}"`;
  foundry = await TestFoundry.start({ env: { NODE_OPTIONS, FOUNDRY_MERGE_POLL_SECS: '0.3' } });
  const { repository } = await TestProject.create(foundry);
  mcp = await TestMcp.connect(foundry, repository.path, ['--tools', 'memory']);
});

const create = (options?: ProjectOptions) =>
  TestProject.create(foundry, { execute: `${FIX}; echo $TURN > turn`, ...options });
const journalOf = ({ name }: TestProject) => `memory/${name}/journal.jsonl`;
const entries = (project: TestProject): JournalEntry[] =>
  (foundry.read(journalOf(project)).match(/.+\n/g) ?? []).map((line) => JSON.parse(line));
const writes = (project: TestProject, action: string) =>
  entries(project).filter((entry) => entry.action === action).length;
function records<Kind extends RecordKind>(project: TestProject, kind: Kind): RecordOf<Kind>[] {
  const all = entries(project).flatMap((entry) => entry.records);
  const latest = new Map(all.map((record) => [record.id, record]));
  return [...latest.values()].filter((record): record is RecordOf<Kind> => record.kind === kind);
}
const loopIn = (project: TestProject) => records(project, 'open_loop')[0];
const openLoop = async ({ name }: TestProject, text = 'Mend the app'): Promise<string> =>
  (await mcp.log(name, 'open_loop', text)).open_loop_ids[0];
const items = (): WorkItem[] => JSON.parse(foundry.read('work-items.json')).items;
const stored = (id: string) => items().find((item) => item.id === id);
const itemsOf = ({ name }: TestProject) => items().filter(({ project }) => project === name);
const caughtUp = (id: string, state = 'landed') =>
  until(`${id} is ${state} and owes nothing`, () => stored(id)?.state === state && !stored(id)?.memory_due);
const crashed = async () => {
  await until('the crash', () => foundry.read('crash-at') === '');
};
const apiIsBack = () =>
  until('the API answers', () => foundry.client.listWorkItems({}).catch(() => undefined));
const remainder = (...gaps: string[]) => verdict({ verdict: 'remainder', gaps });
const DEFECT = verdict({ verdict: 'defect', diagnosis: 'It drops the last row' });
const owner = { operator_origin: 'test' };

test("a decision marked incorrect shows, with its corrected rule, in the next task's prompt", async () => {
  const project = await create();
  await foundry.settled(await project.submit({}, 1));
  expect(foundry.read(journalOf(project))).toBe('');
  const { decision_ids } = await mcp.log(project.name, 'decision', 'Keep money in floats');
  const first = await project.run({ prompt: 'Round the invoices' });
  await mcp.call('mark_decision_outcome', {
    decision_id: decision_ids[0],
    outcome: 'incorrect',
    corrected_rule: 'Keep money in whole cents',
    evidence_refs: [`work_item:${first.id}`],
  });
  await project.run();
  expect(project.note('prompt-execute-1')).toMatch(/Live decisions:\n- \w+ Keep money in floats/);
  expect(project.note('prompt-execute-2')).toMatch(
    /Known traps:\n.*Corrected rule: Keep money in whole cents\n {2}Wrong: Keep money in floats/,
  );
  expect(project.note('prompt-execute-2')).not.toContain('Live decisions');
  const hits = await mcp.call('search_memory', { query: 'invoices', project_key: project.name });
  expect(JSON.stringify(hits)).toContain(first.id);
});

test('a remainder opens a loop per gap, and a task resolves one, each once through a crash', async () => {
  const project = await create({
    review: remainder('Add a test', 'Drop password=hunter2hunter2', 'Add a test'),
  });
  foundry.write('crash-at', 'after task_landed');
  const { id } = await project.run();
  await crashed();
  expect(project.note('prompt-execute-1')).not.toContain('Project memory');
  const origin = [`work_item:${id}`, `receipt:${stored(id)?.disposition?.receipt}`];
  const tree = project.repository.git('rev-parse', 'main^{tree}');
  expect(records(project, 'open_loop')).toMatchObject([
    { description: 'Add a test', origin, tree },
    { description: 'Drop [REDACTED SECRET]', origin, tree },
  ]);

  project.script({ execute: 'echo test > test.txt' });
  const args = ['task', project.name, '--loop', loopIn(project)?.id ?? '', '--idempotency-key', 'once'];
  const second = await foundry.json(args);
  expect(second).toMatchObject({ state: 'landed', objective: 'Add a test' });
  expect(loopIn(project)).toMatchObject({
    status: 'resolved',
    owner: second.id,
    resolution: { grade: 'verified', evidence_refs: [`receipt:${stored(second.id)?.disposition?.receipt}`] },
  });
  expect((await foundry.json([...args, '--no-wait'])).id).toBe(second.id);
  await expect(project.submit({ memory_loop: loopIn(project)?.id })).rejects.toThrow('already resolved');
  expect([writes(project, 'task_landed'), writes(project, 'claim_loop')]).toEqual([2, 1]);
});

test('one of two tasks gets a loop, a refusal queues nothing, and a cancellation releases it', async () => {
  const [project, other] = [await create(), await create()];
  const [memory_loop, foreign] = [await openLoop(project), await openLoop(other)];
  for (const id of ['loop_none', foreign])
    await expect(project.submit({ memory_loop: id })).rejects.toThrow(`has no loop "${id}"`);
  await expect(project.submit({ memory_loop, depends_on: ['wi_none'] })).rejects.toThrow('not in the ledger');
  expect([itemsOf(project), loopIn(project)?.owner]).toEqual([[], undefined]);

  const waiting = { memory_loop, not_before: '2999-01-01T00:00:00Z' };
  const outcomes = await Promise.all([1, 2].map(() => project.submit(waiting).catch(String)));
  const id = loopIn(project)?.owner ?? '';
  expect(outcomes.sort()).toEqual([expect.stringContaining(`already claimed by ${id}`), id]);
  expect(itemsOf(project)).toHaveLength(1);
  await foundry.client.cancelWorkItem({ id, ...owner });
  expect(loopIn(project)?.owner).toBeUndefined();

  const before = foundry.read(journalOf(project));
  await foundry.settled(await project.submit({ memory_loop }, 1));
  expect(foundry.read(journalOf(project))).toBe(before);
});

test('a claim whose submission was killed is released', async () => {
  const project = await create();
  const memory_loop = await openLoop(project);
  foundry.write('crash-at', 'after claim_loop');
  await expect(project.submit({ memory_loop })).rejects.toThrow();
  await until('the release', () => writes(project, 'release_loop') === 1);
  expect([itemsOf(project), loopIn(project)?.owner]).toEqual([[], undefined]);
  await apiIsBack();
});

test('a defect proposes a finding and keeps the claim, which a resumption carries to its end', async () => {
  const project = await create({ review: DEFECT });
  const { id } = await project.run({ memory_loop: await openLoop(project) });
  expect(project.note('prompt-review-1')).toContain('Mend the app');
  expect(records(project, 'finding')).toMatchObject([
    {
      status: 'proposed',
      statement: 'It drops the last row',
      origin: [`work_item:${id}`, expect.stringMatching(/^receipt:rcp_/)],
      tree: project.repository.git('rev-parse', `${stored(id)?.disposition?.preservation_ref}^{tree}`),
    },
  ]);
  expect(loopIn(project)).toMatchObject({ status: 'open', owner: id });
  project.script({});
  await foundry.client.resumeWorkItem({ id, ...owner });
  await caughtUp(itemsOf(project).find(({ resumes }) => resumes === id)?.id ?? '');
  expect(loopIn(project)).toMatchObject({ status: 'resolved', resolution: { grade: 'verified' } });
  expect([writes(project, 'task_defect'), writes(project, 'task_landed')]).toEqual([1, 1]);
});

test('work that the owner merged by hand is remembered, and its loop released', async () => {
  const project = await create({ review: DEFECT });
  const { id } = await project.run({ memory_loop: await openLoop(project) });
  project.repository.git('merge', '--ff-only', stored(id)?.disposition?.preservation_ref ?? '');
  await foundry.client.emit({ event_type: 'work_reconcile_started', project: project.name });
  await caughtUp(id);
  expect(records(project, 'work_item')).toMatchObject([{ id, commit: project.repository.trunk }]);
  expect([loopIn(project)?.status, loopIn(project)?.owner]).toEqual(['open', undefined]);
});

test('a claim passes to the resumption of an item that is closed, and its remainder releases it', async () => {
  const project = await create({ review: DEFECT });
  const { id } = await project.run({ memory_loop: await openLoop(project) });
  project.script({ execute: 'pause work', review: remainder('Add a test') });
  await foundry.client.resumeWorkItem({ id, ...owner });
  await project.pausedAt('work');
  await foundry.client.closeWorkItem({ id, reason: 'Carried on', ...owner });
  const heir = itemsOf(project).find(({ resumes }) => resumes === id)?.id ?? '';
  expect(loopIn(project)?.owner).toBe(heir);
  project.release('work');
  await caughtUp(heir);
  expect([loopIn(project)?.status, loopIn(project)?.owner]).toEqual(['open', undefined]);
});

test('a loop that the gate will not resolve stays open and is released', async () => {
  const project = await create({ execute: FIX, review: remainder('Explain it') });
  await project.run();
  // The second task comes back to the very tree that the loop was raised on.
  project.repository.commit({ 'app.txt': 'broken\n' });
  project.script({});
  const { id } = await project.run({ memory_loop: loopIn(project)?.id });
  await caughtUp(id);
  expect([loopIn(project)?.status, loopIn(project)?.owner]).toEqual(['open', undefined]);
  expect(foundry.read('foundryd.log')).toMatch(/stays open: .* very tree/);
});

test.each(['before', 'after'])(
  'a merged branch is remembered once, with a crash %s the write',
  async (moment) => {
    const project = await create({ review: remainder('Add a test') });
    const origin = project.repository.addOrigin();
    await foundry.client.registryEdit({ name: project.name, landing: 'branch' });
    const { id } = await project.run({ memory_loop: await openLoop(project) });
    expect(records(project, 'open_loop')).toMatchObject([{ owner: id }]);
    foundry.write('crash-at', `${moment} task_landed`);
    origin.git('update-ref', 'refs/heads/main', stored(id)?.disposition?.delivery?.commit ?? '');
    await crashed();
    await caughtUp(id);
    expect(
      records(project, 'open_loop').map(({ description, owner, status }) => [description, owner, status]),
    ).toEqual([
      ['Mend the app', undefined, 'open'],
      ['Add a test', undefined, 'open'],
    ]);
    expect(writes(project, 'task_landed')).toBe(1);
  },
);

test('a task lands past a damaged memory, which catches up once it is mended', async () => {
  const project = await create({ review: remainder('Add a test') });
  foundry.write(journalOf(project), 'not a journal\n');
  const { id, state } = await project.run();
  expect(state).toBe('landed');
  expect(foundry.read('foundryd.log')).toContain('the prompt goes without project memory');
  foundry.write(journalOf(project), '');
  await caughtUp(id);
  expect(records(project, 'open_loop')).toMatchObject([{ description: 'Add a test' }]);
});

test("an owner's campaign decision becomes one decision through any crash, and reaches the formation", async () => {
  const project = await create({ plan: `echo '{"decision":"escalate","reason":"Which?"}'` });
  const { name } = project;
  const done_evidence = [{ kind: 'review', statement: 'It works' }];
  const definition = { name, project: name, mission: 'Mend it', authorized_by: 'ann', done_evidence };
  await foundry.client.addCampaign({ definition_json: JSON.stringify({ ...definition, status: 'active' }) });
  const written = () =>
    until('the campaign owes nothing', () => !foundry.read('campaigns.json').includes('memory_due'));
  await foundry.client.decideCampaign({ name, decision: 'Use tabs' });
  expect(records(project, 'decision')).toMatchObject([{ statement: 'Use tabs', status: 'active' }]);
  for (const moment of ['before', 'after']) {
    foundry.write('crash-at', `${moment} campaign_decision`);
    await (moment === 'before'
      ? foundry.client.decideCampaign({ name, decision: 'Use UTC' }).catch(() => {})
      : foundry.cli(['campaign', 'decide', name, '--decision', 'Use metres', '--offline']));
    expect(foundry.read('campaigns.json')).toContain(moment === 'before' ? 'Use UTC' : 'Use metres');
    await crashed();
    await written();
  }
  expect(records(project, 'decision').map(({ statement }) => statement)).toEqual([
    'Use tabs',
    'Use UTC',
    'Use metres',
  ]);
  expect(writes(project, 'campaign_decision')).toBe(3);
  await apiIsBack();
  await foundry.client.advanceCampaign({ name });
  await until('the formation', () =>
    /# Project memory.*Live decisions:.*Use UTC/s.test(project.note('prompt-formation-1')),
  );
});

test('only what Foundry landed in this project is verified evidence', async () => {
  const [project, other] = [await create(), await create()];
  const loops = [
    await openLoop(project, 'One'),
    await openLoop(project, 'Two'),
    await openLoop(project, 'Three'),
  ];
  const [{ id }, foreign] = await Promise.all([project.run(), other.run()]);
  const { landed_commit = '', receipt } = stored(id)?.disposition ?? {};
  project.script({ execute: 'echo more > other.txt', review: DEFECT });
  const unlanded = await project.run();
  const { repository } = project;
  const message = repository.git('log', '-1', '--format=%B', landed_commit);
  const copy = repository.git(
    'commit-tree',
    `${landed_commit}^{tree}`,
    '-p',
    `${landed_commit}^`,
    '-m',
    message,
  );
  const refused = {
    [`work_item:${unlanded.id}`]: 'is preserved, not landed',
    [`work_item:${foreign.id}`]: 'does not exist in the project',
    [`commit:${repository.commit({ 'plain.txt': 'plain' })}`]: 'was not landed by Foundry',
    [`commit:${copy}`]: 'was not landed by Foundry',
  };
  for (const [ref, cause] of Object.entries(refused))
    expect(
      await mcp.refusal('mark_open_loop_resolved', { loop_id: loops[0], evidence_refs: [ref] }),
    ).toContain(cause);
  for (const [index, ref] of [`work_item:${id}`, `commit:${landed_commit}`, `receipt:${receipt}`].entries())
    expect(
      await mcp.call('mark_open_loop_resolved', { loop_id: loops[index], evidence_refs: [ref] }),
    ).toMatchObject({
      status: 'resolved',
      grade: 'verified',
    });
});
