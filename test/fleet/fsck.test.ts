import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { settle } from '#domain/work-items/lifecycle';
import type { WorkItem } from '#domain/work-items/work-item';
import { fsck } from '#operations/housekeeping/fsck';
import { resolveHome } from '#stores/home';
import { TestFoundry } from '#test/foundry';
import { FIX, TestProject, verdict } from '#test/project';
import { anItem, NOW, testStores } from '#test/records';
import { TestRepository } from '#test/repository';
import { scratchFolder } from '#test/scratch';

const BLOCKED = verdict({ verdict: 'blocked_on_decision', finding: 'Which?', options: ['a', 'b'] });
const say = (answer: object) => `echo '${JSON.stringify(answer)}'`;
type Stores = ReturnType<typeof testStores>;
const findingsOf = async ({ home }: Stores) =>
  (await fsck(testStores(home), () => {})).findings.map(({ severity, kind }) => `${severity} ${kind}`);

let foundry: TestFoundry;
let project: TestProject;
const ids = { landed: '', open: '' };
const alarms: object[] = [];
let looks = 0;

beforeAll(async () => {
  foundry = await TestFoundry.start();
  project = await TestProject.create(foundry, { review: BLOCKED });
  const steps = await TestProject.create(foundry, {
    plan: `if grep -q fixed app.txt; then ${say({ decision: 'done' })}; else ${say({ decision: 'advance', objective: 'Fix' })}; fi`,
    registry: { maintain: true },
  });
  const tasks = async () => {
    await foundry.settled(await project.submit({}, 1));
    const first = await project.run();
    project.script({});
    const { item } = await foundry.client.resumeWorkItem({ id: first.id, operator_origin: 'test' });
    ids.landed = (await foundry.settled(item?.id ?? '')).id;
    project.script({ execute: `${FIX}; touch more`, review: BLOCKED });
    ids.open = (await project.run()).id;
    const payload_json = JSON.stringify({ item_id: ids.open, state: 'landed' });
    await foundry.client.emit({ event_type: 'work_item_settled', project: project.name, payload_json });
  };
  const campaign = async () => {
    const { name } = steps;
    const done_evidence = [{ kind: 'gate', command: 'true' }];
    await foundry.client.addCampaign({
      definition_json: JSON.stringify({
        name,
        project: name,
        mission: 'Fix',
        authorized_by: 'me',
        done_evidence,
      }),
    });
    await foundry.client.advanceCampaign({ name });
    expect(await foundry.json(['campaign', 'follow', name])).toMatchObject({ status: 'completed' });
    await foundry.settled(
      (await foundry.client.emit({ event_type: 'project_run_started', project: name })).work_item_id,
    );
  };
  let busy = true;
  const work = Promise.all([tasks(), campaign()]).finally(() => {
    busy = false;
  });
  for (const stores = testStores(resolveHome(foundry.env)); busy; looks++)
    alarms.push(...(await fsck(stores, () => {})).findings);
  await work;
  await foundry.cli(['down']);
});

test('a busy home raises no alarm, and checking it changes nothing', async () => {
  expect(looks).toBeGreaterThan(3);
  expect(alarms).toEqual([]);
  const state = () =>
    (readdirSync(foundry.home, { recursive: true }) as string[]).map((name) => [
      name,
      statSync(join(foundry.home, name)).mtimeMs,
    ]);
  const before = state();
  expect(await foundry.cli(['fsck'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('all agree'),
  });
  expect(state()).toEqual(before);
});

/** A home and a repository of its own, to be damaged. */
async function copyOfHome() {
  const folder = scratchFolder();
  cpSync(foundry.home, join(folder, 'home'), { recursive: true });
  cpSync(project.repository.path, join(folder, 'repository'), { recursive: true });
  const stores = testStores(resolveHome({ FOUNDRY_HOME: join(folder, 'home') }));
  const repository = new TestRepository(join(folder, 'repository'));
  await stores.registry.update((projects) =>
    Object.assign(projects.find(({ name }) => name === project.name) ?? {}, { path: repository.path }),
  );
  const itemOf = (id: string) => stores.ledger.read((ledger) => ledger.get(id)) as WorkItem;
  return {
    ...stores,
    repository,
    month: stores.log.pathOf(stores.log.months().at(-1) ?? ''),
    open: itemOf(ids.open),
    landed: itemOf(ids.landed),
    edit: (item: WorkItem, fields: Partial<WorkItem>) =>
      stores.ledger.update((ledger) => ledger.apply({ item: { ...item, ...fields }, events: [] })),
  };
}

type Copy = Awaited<ReturnType<typeof copyOfHome>>;

test.each<[string, (copy: Copy) => unknown, string[]]>([
  ['a malformed ledger', ({ home }) => writeFileSync(home.ledger, '{'), ['problem unreadable_store']],
  [
    'a newer store',
    ({ home }) => writeFileSync(home.pacingState, '{"version":9}'),
    ['problem unreadable_store'],
  ],
  ['a torn line', ({ month }) => appendFileSync(month, '{"id":"evt_'), ['warning torn_line']],
  [
    'an event logged twice',
    ({ month }) => appendFileSync(month, `${readFileSync(month, 'utf8').split('\n')[0]}\n`),
    ['problem duplicate_event'],
  ],
  [
    'a state that was never announced',
    ({ edit, open }) => edit(open, { state: 'failed' }),
    ['problem state_mismatch'],
  ],
  [
    'a lost ledger',
    ({ home }) => rmSync(home.ledger),
    ['problem missing_ledger', 'problem item_not_in_ledger', 'warning orphan_branch'],
  ],
  [
    'a trunk that lost a landing',
    ({ repository }) => repository.git('reset', '--hard', 'HEAD^'),
    ['problem landing_not_on_trunk', 'problem landing_not_on_trunk'],
  ],
  [
    'a second landing',
    ({ repository }) => repository.git('commit', '--allow-empty', '-C', 'HEAD'),
    ['problem landed_twice'],
  ],
  [
    'a landing that the ledger missed',
    ({ repository }) => repository.commit({ a: '' }, `Fix\n\nFoundry-Item: ${ids.open}`),
    ['problem unrecorded_landing'],
  ],
  [
    'a lost receipt',
    ({ receipts, landed }) => rmSync(receipts.pathOf(landed.disposition?.receipt ?? '')),
    ['problem missing_receipt'],
  ],
  [
    'a lost branch that has a bundle',
    ({ repository, open }) => repository.git('branch', '-D', open.disposition?.task_branch ?? ''),
    ['warning broken_ref'],
  ],
  [
    'a truncated bundle',
    ({ edit, open, home }) => {
      const bundle = join(home.preserved, project.name, `${open.id}.bundle`);
      truncateSync(bundle, statSync(bundle).size - 1);
      return edit(open, { disposition: { ...open.disposition, bundle } });
    },
    ['warning broken_bundle'],
  ],
  [
    'work that is nowhere',
    ({ edit, open }) =>
      edit(open, {
        disposition: {
          ...open.disposition,
          preservation_ref: 'gone',
          bundle: '/gone',
          worktree_removed: false,
        },
      }),
    ['problem broken_ref', 'problem broken_bundle', 'problem missing_worktree'],
  ],
  [
    'a stray worktree',
    ({ home }) => mkdirSync(join(home.workspaces, project.name, 'stray')),
    ['warning orphan_worktree'],
  ],
  [
    'a run without its journal',
    ({ edit, open, home }) => {
      rmSync(join(home.runs, open.id), { recursive: true });
      return edit(open, { state: 'running' });
    },
    ['problem state_mismatch', 'problem unreadable_journal'],
  ],
  [
    'a campaign for no project',
    ({ home }) =>
      writeFileSync(
        home.campaigns,
        JSON.stringify({ campaigns: [{ name: 'c', project: 'x', mission: 'm', done_evidence: [] }] }),
      ),
    ['problem unregistered_project'],
  ],
])('finds %s', async (_what, damage, expected) => {
  const copy = await copyOfHome();
  await damage(copy);
  expect(await findingsOf(copy)).toEqual(expected);
});

test('exits 0 on a warning and 1 on a problem, each with its fix', async () => {
  const { home, month } = await copyOfHome();
  const check = () => foundry.cli(['fsck'], { env: { FOUNDRY_HOME: home.root } });
  appendFileSync(month, '{');
  expect(await check()).toMatchObject({ code: 0, stdout: expect.stringMatching(/torn line.*\n {2}fix: /) });
  writeFileSync(home.sentinels, '[');
  expect(await check()).toMatchObject({ code: 1, stdout: expect.stringContaining('1 problem, 1 warning') });
});

describe('a ledger that has spilled', () => {
  async function spilled() {
    const stores = testStores();
    await stores.ledger.update((ledger) => {
      for (let n = 0; n < 120; n++)
        ledger.add(
          settle(
            anItem(`wi_${n}`, { attempt: 0, root_event_id: `evt_${n}` }),
            { state: 'cancelled', reason: 'r' },
            NOW,
          ),
        );
    });
    const head = JSON.parse(readFileSync(stores.home.ledger, 'utf8'));
    return { ...stores, head, segment: join(stores.home.root, 'work-items.segments', head.segments[0].file) };
  }

  test('is sound while its events wait in the outbox', async () => {
    const stores = await spilled();
    truncateSync(stores.log.pathOf('2030-01'));
    expect(await findingsOf(stores)).toEqual([]);
  });

  test('must have whole segments, and no item twice', async () => {
    const stores = await spilled();
    const { head, segment, home } = stores;
    head.items.push(JSON.parse(readFileSync(segment, 'utf8').split('\n')[1] ?? ''));
    writeFileSync(home.ledger, JSON.stringify(head));
    expect(await findingsOf(stores)).toEqual(['problem duplicate_item']);
    truncateSync(segment, statSync(segment).size - 10);
    expect(await findingsOf(stores)).toEqual(['problem unreadable_store']);
  });
});
