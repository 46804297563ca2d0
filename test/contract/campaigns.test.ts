import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { CAMPAIGN_STATUSES } from '#domain/campaigns/campaign';
import { ContractServer } from '#test/contract';
import { anEvent, anItem } from '#test/records';
import { scratchFolder, writeFiles } from '#test/scratch';

const server = new ContractServer();
const checkout = scratchFolder();
const gate = (command: string, rest = {}) => ({ done_evidence: [{ kind: 'gate', command, ...rest }] });
const DEFINITION = {
  name: 'csv',
  project: 'kiln',
  mission: 'Export CSV',
  ...gate('npm test'),
  authorized_by: 'owner',
};
const PENDING = { verdict: 'defect', diagnosis: 'd', landed: false };
const ESCALATION = {
  reason: 'Which?',
  escalated_at: '2026-03-02T10:00:00Z',
  cycles_completed: 1,
  cycles_landed: 0,
  question: 'Which?',
  choices: ['a'],
};
const REQUEST = { name: 'csv', reason: 'because', decision: ' Use commas ', operator_origin: 'host desk' };

beforeAll(() => {
  writeFiles(checkout, { 'docs/plan.md': '' });
  symlinkSync(process.execPath, join(checkout, 'link'));
});
beforeEach(() => {
  const project = (name: string, path: string) => ({
    name,
    path,
    stack: 'other',
    agent: 'codex',
    repo: '',
    branch: 'main',
  });
  server.foundry.write('registry.json', {
    version: 2,
    projects: [project('kiln', checkout), project('gone', join(checkout, 'gone'))],
  });
});

const record = (status: string, fields = {}) => ({
  ...DEFINITION,
  status,
  cycles_completed: 1,
  budget: { max_cycles: 3 },
  pending_run_result: PENDING,
  initiative: 'theirs',
  ...(status === 'escalated' && { open_escalation: ESCALATION }),
  ...fields,
});
const seed = (...campaigns: object[]) =>
  server.foundry.write('campaigns.json', { version: 1, campaigns, findings: [1] });
const stored = () => server.stored('campaigns.json').campaigns[0];
const add = (changes: object | string) =>
  server.client.addCampaign({
    definition_json: typeof changes === 'string' ? changes : JSON.stringify({ ...DEFINITION, ...changes }),
  });
const eventTypes = () => server.foundry.events().map(({ event_type }) => event_type);

describe('AddCampaign', () => {
  test('stores a staged campaign with its defaults, which Get gives whole', async () => {
    const done_evidence = [
      { kind: ' Gate', command: 'make', artifacts: ['out'] },
      { kind: 'gate', command: 'ssh host true', required: false },
      { kind: 'review', statement: 'Reads well' },
    ];
    const { campaign } = await add(
      `// mine\n${JSON.stringify({ ...DEFINITION, done_evidence, context_paths: ['docs/plan.md'], intent_refs: ['r'], escalation: ['e'] })}`,
    );
    expect(campaign).toMatchObject({
      status: 'staged',
      max_cycles: 20,
      cycles_completed: 0,
      context_paths: ['docs/plan.md'],
      intent_refs: ['r'],
      escalation: ['e'],
      done_evidence: [
        { kind: 'gate', required: true, artifacts: ['out'] },
        { required: false },
        { kind: 'review', statement: 'Reads well', command: '' },
      ],
    });
    expect((await server.client.getCampaign({ name: 'csv' })).campaign).toEqual(campaign);
    await server.expectRefusal('ALREADY_EXISTS', () => add({}));
  });

  test.each<[string, object | string, string]>([
    ['INVALID_ARGUMENT', '{"name": ', 'not valid JSON'],
    ['INVALID_ARGUMENT', { mission: ' ' }, 'mission is empty'],
    ['INVALID_ARGUMENT', { mission: undefined }, 'has no "mission"'],
    ['INVALID_ARGUMENT', { done_evidence: [] }, 'done_evidence is empty'],
    ['INVALID_ARGUMENT', { done_evidence: [{ kind: 'vote' }] }, 'done_evidence[0].kind'],
    ['INVALID_ARGUMENT', { done_evidence: [{ kind: 'review' }] }, 'has no "statement"'],
    ['INVALID_ARGUMENT', { budget: { max_cycles: 0 } }, 'budget.max_cycles'],
    ['INVALID_ARGUMENT', { budget: { max_cycle: 3 } }, 'did you mean "max_cycles"'],
    ['INVALID_ARGUMENT', { writable_repositories: ['other'] }, 'writable_repositories'],
    ['INVALID_ARGUMENT', gate('make && /usr/bin/ssh host test'), 'runs ssh'],
    ['INVALID_ARGUMENT', gate('timeout 5 sh -c "sudo systemctl is-active x"'), 'runs systemctl'],
    ['INVALID_ARGUMENT', gate('sudo -u me rsync a b'), 'runs rsync'],
    ['INVALID_ARGUMENT', gate('make', { artifacts: ['../x'] }), 'outside the repository'],
    ['FAILED_PRECONDITION', { project: 'anvil' }, 'not registered'],
    ['FAILED_PRECONDITION', { project: 'gone' }, 'cannot be read'],
    ['FAILED_PRECONDITION', { context_paths: ['missing.md'] }, 'does not exist'],
    ['FAILED_PRECONDITION', { context_paths: ['docs'] }, 'not a file'],
    ['FAILED_PRECONDITION', { context_paths: [join(checkout, 'docs/plan.md')] }, 'leaves the checkout'],
    ['FAILED_PRECONDITION', { context_paths: ['../x'] }, 'leaves the checkout'],
    ['FAILED_PRECONDITION', { context_paths: ['link'] }, 'leaves the checkout'],
    ['FAILED_PRECONDITION', { mission: 'x'.repeat(40_000) }, 'formation_prompt_bytes'],
  ])('is %s for a bad definition, by name (%#)', async (code, changes, message) => {
    await server.expectRefusal(code, () => add(changes));
    await expect(add(changes)).rejects.toThrow(message);
  });

  test('takes a gate that only mentions a remote tool', async () => {
    expect((await add(gate('grep -q ssh docs/service'))).campaign?.name).toBe('csv');
  });
});

test('List goes by name, filters by project, and takes a missing or blank store for empty', async () => {
  const names = async (project = '') =>
    (await server.client.listCampaigns({ project })).campaigns.map(({ name }) => name);
  expect(await names()).toEqual([]);
  server.foundry.write('campaigns.json', ' \n');
  expect(await names()).toEqual([]);
  seed(
    record('active', { name: 'b' }),
    record('paused', { name: 'c', project: 'gone' }),
    record('staged', { name: 'a' }),
  );
  expect([await names(), await names('gone')]).toEqual([['a', 'b', 'c'], ['c']]);
});

describe.each([
  ['Get', async () => (await server.client.getCampaign({ name: 'csv' })).campaign],
  ['List', async () => (await server.client.listCampaigns({})).campaigns[0]],
])('%s', (_name, read) => {
  test('gives an escalation from the record, else from the newest event, which it never writes back', async () => {
    seed(record('escalated'));
    expect((await read())?.open_escalation).toEqual({ ...ESCALATION, from_event_log: false });
    seed(record('escalated', { open_escalation: undefined }));
    const line = (campaign: string, reason: string, occurred_at: string) =>
      `${JSON.stringify(anEvent({ event_type: 'campaign_escalated', occurred_at, payload: { campaign, reason, cycles_completed: 4 } }))}\n`;
    server.foundry.write(
      'events/2019-01.jsonl',
      line('csv', 'newest', '2019-01-09T00:00:00Z') + line('csv', 'older', '2019-01-01T00:00:00Z'),
    );
    server.foundry.write('events/2020-01.jsonl', line('csv2', 'other', '2020-01-01T00:00:00Z'));
    await server.expectRefusal('OK', async () =>
      expect((await read())?.open_escalation).toMatchObject({
        reason: 'newest',
        cycles_completed: 4,
        from_event_log: true,
      }),
    );
    server.makeUnreadable('events/2020-01.jsonl');
    await expect(read()).rejects.toMatchObject({ code: 13 });
  });
});

const UNENDED = ['staged', 'active', 'paused', 'escalated'];
const CALLS = [
  { rpc: 'pauseCampaign', from: UNENDED, to: 'paused', keepsResult: true },
  { rpc: 'resumeCampaign', from: ['paused', 'escalated'], to: 'active', keepsResult: true },
  { rpc: 'decideCampaign', from: ['escalated'], to: 'active', keepsResult: true, also: ['active', 'paused'] },
  {
    rpc: 'completeCampaign',
    from: UNENDED,
    to: 'completed',
    event: 'campaign_completed',
    also: ['completed'],
  },
  { rpc: 'cancelCampaign', from: UNENDED, to: 'cancelled', event: 'campaign_cancelled', also: ['cancelled'] },
] as {
  rpc: 'pauseCampaign';
  from: string[];
  to: string;
  keepsResult?: true;
  event?: string;
  also?: string[];
}[];

describe.each(CALLS)('$rpc', ({ rpc, from, to, keepsResult, event, also = [] }) => {
  const call = (request = {}) => server.client[rpc]({ ...REQUEST, ...request });

  test.each(from)(`makes a %s campaign ${to}, and keeps its counts and unknown keys`, async (status) => {
    seed(record(status));
    expect((await call()).campaign).toMatchObject({
      status: to,
      cycles_completed: 1,
      max_cycles: 3,
      open_escalation: undefined,
    });
    expect([
      stored().status,
      stored().pending_run_result,
      stored().initiative,
      server.stored('campaigns.json').findings,
    ]).toEqual([to, keepsResult && PENDING, 'theirs', [1]]);
    expect(eventTypes()).toEqual(event ? [event] : []);
  });

  test.each(CAMPAIGN_STATUSES.filter((status) => ![...from, ...also].includes(status)))(
    'refuses a %s campaign',
    (status) => {
      seed(record(status));
      return server.expectRefusal('FAILED_PRECONDITION', call);
    },
  );

  test('is INTERNAL when the save fails, and emits nothing', () => {
    seed(record('escalated'));
    server.makeUnsavable('campaigns.json');
    return server.expectRefusal('INTERNAL', call);
  });
});

test.each([...CALLS.map(({ rpc }) => rpc), 'getCampaign', 'advanceCampaign'] as const)(
  '%s tells an unknown name, a malformed store and an unreadable one apart',
  async (rpc) => {
    seed(record('active'));
    await server.expectRefusal('NOT_FOUND', () => server.client[rpc]({ ...REQUEST, name: 'cs' }));
    server.foundry.write('campaigns.json', '{"campaigns": [');
    await server.expectRefusal('FAILED_PRECONDITION', () => server.client[rpc](REQUEST));
    server.makeUnreadable('campaigns.json');
    await server.expectRefusal('INTERNAL', () => server.client[rpc](REQUEST));
  },
);

test('Add and List meet faults of the store likewise', async () => {
  server.foundry.write('campaigns.json', '[');
  for (const call of [() => add({}), () => server.client.listCampaigns({})])
    await server.expectRefusal('FAILED_PRECONDITION', call);
  seed();
  server.makeUnsavable('campaigns.json');
  await server.expectRefusal('INTERNAL', () => add({}));
  server.makeUnreadable('campaigns.json');
  await server.expectRefusal('INTERNAL', () => server.client.listCampaigns({}));
});

describe.each(['resumeCampaign', 'decideCampaign'] as const)('%s of an escalated campaign', (rpc) => {
  const call =
    (request = {}) =>
    () =>
      server.client[rpc]({ ...REQUEST, ...request });

  test('needs more cycles when they are spent, an owner, and a sum that does not overflow', async () => {
    seed(record('escalated', { cycles_completed: 3 }));
    await server.expectRefusal('FAILED_PRECONDITION', call());
    await server.expectRefusal('FAILED_PRECONDITION', call({ add_cycles: Number.MAX_SAFE_INTEGER }));
    seed(record('escalated', { authorized_by: undefined }));
    await server.expectRefusal('FAILED_PRECONDITION', call());
  });

  test('raises each budget, and dispatches nothing', async () => {
    seed(record('escalated', { cycles_completed: 3, budget: { max_cycles: 3, max_usd: 1, max_tokens: 10 } }));
    const { campaign } = await call({ add_cycles: 2, add_usd: 0.5, add_tokens: 5, add_stalled_cycles: 1 })();
    expect(campaign).toMatchObject({
      status: 'active',
      max_cycles: 5,
      max_usd: 1.5,
      max_tokens: 15,
      max_stalled_cycles: 4,
    });
    expect([campaign?.owner_decisions.length, server.foundry.read('work-items.json')]).toEqual([
      rpc === 'decideCampaign' ? 1 : 0,
      '',
    ]);
  });
});

describe('DecideCampaign', () => {
  const decide = (request = {}) => server.client.decideCampaign({ ...REQUEST, ...request });

  test.each(['active', 'paused'])(
    'on a %s campaign with a spent budget records the decision and nothing else, once',
    async (status) => {
      const before = record(status, { cycles_completed: 3 });
      seed(before);
      await server.expectRefusal('FAILED_PRECONDITION', () => decide({ add_cycles: 1 }));
      await server.expectRefusal('INVALID_ARGUMENT', () => decide({ decision: ' ' }));
      await decide();
      expect([stored(), eventTypes()]).toEqual([
        {
          ...before,
          owner_decisions: [
            { decision: 'Use commas', authorized_by: 'owner', decided_at: expect.any(String) },
          ],
        },
        [],
      ]);
      await server.expectRefusal('FAILED_PRECONDITION', () => decide({ decision: 'Use commas' }));
    },
  );

  test('that is retried applies nothing twice, but the same words may answer a new escalation', async () => {
    seed(record('escalated'));
    await decide({ add_cycles: 2 });
    await expect(decide({ add_cycles: 2 })).rejects.toMatchObject({
      details: "campaign 'csv' already records this owner decision as its latest; nothing to apply",
    });
    seed({ ...stored(), status: 'escalated' });
    expect((await decide()).campaign).toMatchObject({ max_cycles: 5, owner_decisions: [{}, {}] });
  });
});

test.each([
  ['completeCampaign', 'FAILED_PRECONDITION'],
  ['cancelCampaign', 'OK'],
] as const)(
  '%s records its reason, is harmless to repeat, and without an owner is %s',
  async (rpc, unowned) => {
    seed(record('active'));
    await server.expectRefusal('INVALID_ARGUMENT', () => server.client[rpc]({ ...REQUEST, reason: ' ' }));
    const first = await server.client[rpc](REQUEST);
    expect(first.campaign?.owner_decisions).toMatchObject([{ decision: 'because', authorized_by: 'owner' }]);
    const event_id = (id: string | undefined) => (rpc === 'cancelCampaign' ? { event_id: id } : {});
    expect(first).toMatchObject(event_id(server.foundry.events()[0]?.id));
    await server.expectRefusal('OK', async () =>
      expect(await server.client[rpc](REQUEST)).toEqual({ ...first, ...event_id('') }),
    );

    seed(record('active', { authorized_by: undefined }));
    const outcome = await server.client[rpc](REQUEST).then(
      ({ campaign }) => `OK ${campaign?.owner_decisions.length}`,
      () => 'FAILED_PRECONDITION 0',
    );
    expect(outcome).toBe(`${unowned} 0`);
  },
);

test("Cancel withdraws its own waiting and open cycles, and nobody else's", async () => {
  seed(record('active'));
  const cycle = (id: string, ref: string, state: 'held' | 'preserved' | 'running') =>
    anItem(id, { state, source: { kind: 'campaign', ref, cycle: 1 } });
  server.seed(
    cycle('a', 'csv', 'held'),
    cycle('b', 'csv', 'preserved'),
    cycle('c', 'csv', 'running'),
    cycle('d', 'csv-c2', 'held'),
  );
  await server.client.cancelCampaign(REQUEST);
  expect(server.stored('work-items.json').items.map(({ state }: { state: string }) => state)).toEqual([
    'cancelled',
    'cancelled',
    'running',
    'held',
  ]);
});

describe('AdvanceCampaign', () => {
  const advance = () => server.client.advanceCampaign(REQUEST);

  test.each(['staged', 'active'])(
    '20 times at once on a %s campaign dispatches one workflow',
    async (status) => {
      seed(record(status));
      const answers = await Promise.all(Array.from({ length: 20 }, advance));
      const [dispatched, ...others] = answers.sort((a, b) => b.event_id.length - a.event_id.length);
      const in_flight = {
        kind: 'advance',
        state: 'queued',
        work_item_id: dispatched?.work_item_id,
        event_id: dispatched?.event_id,
      };
      expect(others).toMatchObject(Array(19).fill({ event_id: '', in_flight }));
      expect(server.stored('work-items.json').items).toMatchObject([
        { lane: 'campaign', kind: 'workflow', origin: 'host desk' },
      ]);
    },
  );

  test.each(['submitted', 'queued', 'held', 'running'] as const)(
    'dispatches nothing beside a %s cycle',
    (state) => {
      seed(record('active'));
      server.seed(anItem('a', { state, source: { kind: 'campaign', ref: 'csv', cycle: 1 } }));
      return server.expectRefusal('OK', async () =>
        expect((await advance()).in_flight).toMatchObject({ kind: 'cycle', work_item_id: 'a', state }),
      );
    },
  );

  test.each(['paused', 'escalated', 'completed', 'cancelled'])('refuses a %s campaign', (status) => {
    seed(record(status));
    return server.expectRefusal('FAILED_PRECONDITION', advance);
  });

  test('dispatches nothing while the owner resumes one of its cycles', () => {
    seed(record('active'));
    server.seed(
      anItem('a', { state: 'preserved', source: { kind: 'campaign', ref: 'csv', cycle: 1 } }),
      anItem('b', { resumes: 'a' }),
    );
    return server.expectRefusal('OK', async () =>
      expect((await advance()).in_flight?.work_item_id).toBe('b'),
    );
  });

  test('tells a malformed ledger from an unreadable one', async () => {
    seed(record('active'));
    server.foundry.write('work-items.json', '{');
    await server.expectRefusal('FAILED_PRECONDITION', advance);
    server.makeUnreadable('work-items.json');
    await server.expectRefusal('INTERNAL', advance);
  });
});

test('the CLI takes a template through its whole life offline, with no event, and refuses what needs the daemon', async () => {
  const campaign = (...args: string[]) => server.foundry.cli(['campaign', ...args]);
  await campaign('new', 'csv', '--project', 'kiln');
  expect((await campaign('add', 'csv.campaign.json', '--offline')).stderr).toContain('mission is empty');
  writeFiles(server.foundry.folder, {
    'filled.json': Buffer.from(
      `\uFEFF${server.foundry.read('../csv.campaign.json').replace('"mission": ""', '"mission": "Go"')}`,
      'utf16le',
    ),
  });
  const steps = [
    ['add', 'filled.json'],
    ['pause', 'csv'],
    ['resume', 'csv'],
    ['decide', 'csv', '--decision', 'd'],
    ['list'],
    ['show', 'csv'],
    ['advance', 'csv'],
    ['cancel', 'csv', '--reason', 'r', '--now'],
    ['complete', 'csv', '--reason', 'r'],
  ];
  const codes = [];
  for (const step of steps) codes.push((await campaign(...step, '--offline')).code);
  expect([codes, stored().status, eventTypes()]).toEqual([[0, 0, 0, 0, 0, 0, 1, 1, 0], 'completed', []]);
  expect((await campaign('cancel', 'csv', '--reason', 'r', '--discard-work')).code).toBe(2);
});
