import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { sha256 } from '#domain/ids';
import { TestFoundry } from '#test/foundry';
import { TestMcp } from '#test/mcp';
import { inCheckout } from '#test/processes';
import { TestRepository } from '#test/repository';

let foundry: TestFoundry;
let repository: TestRepository;
let mcp: TestMcp;

beforeAll(async () => {
  foundry = await TestFoundry.prepare();
  repository = TestRepository.create(join(foundry.folder, 'Café Shop'), { 'app.txt': 'one\n' });
  mcp = await TestMcp.connect(foundry, repository.path, ['--tools', 'memory']);
});

const proof = async (key: string, more = {}) =>
  `agent_event:${(await mcp.log(key, 'verification_result', 'Ran the tests', { details: { output: '4 passed', ...more } })).event_id}`;
const state = (project_key: string) => mcp.call('get_project_state', { project_key });

test('the tools have their names and arguments, the optional ones last', async () => {
  const { tools } = await mcp.client.listTools();
  const signatures = tools.map(({ name, inputSchema: { properties = {}, required = [] } }) => {
    const names = Object.keys(properties).map((key) => (required.includes(key) ? key : `${key}?`));
    return `${name}(${names.join(', ')})`;
  });
  expect(signatures.filter((signature) => !signature.startsWith('run_checks'))).toEqual([
    'start_session(project_key, agent_name?)',
    'end_session(session_id, summary, project_key, agent_name?)',
    'log_agent_event(event_json)',
    'get_project_state(project_key)',
    'get_open_loops(project_key, owner?, lane?, claimable?)',
    'claim_open_loop(loop_id, owner, lane?)',
    'mark_open_loop_resolved(loop_id, evidence_refs?)',
    'get_decisions(project_key)',
    'get_decision(decision_id)',
    'mark_decision_outcome(decision_id, outcome, reason?, corrected_rule?, evidence_refs?, severity?, applies_to?)',
    'get_known_traps(project_key)',
    'propose_finding(project_key, finding_class, category, statement, severity, impact?, resolution_condition?, source_session_id?)',
    'confirm_finding(finding_id, evidence_refs?)',
    'resolve_finding(finding_id, evidence_refs?)',
    'dismiss_finding(finding_id, reason?, evidence_refs?)',
    'get_evidence(refs, max_chars?)',
    'search_memory(query, project_key?, limit?)',
  ]);
  expect(tools.filter(({ description }) => !description?.startsWith('Call this'))).toEqual([]);
});

test("the server tells its client the project's key, which is the same in every worktree", async () => {
  expect(mcp.client.getInstructions()).toContain('"cafe-shop"');
  const worktree = join(foundry.folder, 'elsewhere');
  repository.git('worktree', 'add', '--quiet', worktree);
  expect((await TestMcp.connect(foundry, worktree)).client.getInstructions()).toContain('"cafe-shop"');
  foundry.write('registry.json', {
    version: 2,
    projects: [
      { name: 'Store.Front', path: repository.path, stack: 'other', agent: 'a', repo: '', branch: 'main' },
    ],
  });
  const registered = await TestMcp.connect(foundry, worktree);
  expect(registered.client.getInstructions()).toContain('"store-front"');
  expect(JSON.stringify(await registered.client.listTools())).toContain('store-front');
});

test('a session leaves decisions, loops and a summary for the next', async () => {
  const project_key = 'sessions';
  const started = await mcp.call('start_session', { project_key });
  expect(started).toEqual({ session_id: expect.stringMatching(/^ses_/), project_key });
  const { session_id } = started;
  const details = {
    decisions: ['Use SQLite', 'Use SQLite', 7],
    open_loops: ['Expire carts', 'expire carts'],
  };
  expect(
    await mcp.log(project_key, 'checkpoint', 'Carts work', { session_id, details, mood: 'fine' }),
  ).toMatchObject({
    event_id: expect.stringMatching(/^aev_/),
    session_id,
    decisions_created: 1,
    warnings: [expect.stringContaining('details.decisions has entries that are not strings')],
    open_loops_created: 2,
  });
  expect(
    await mcp.log(project_key, 'checkpoint', 'Again', { session_id: 'ses_none', details }),
  ).toMatchObject({
    session_id: null,
    decisions_created: 0,
    open_loops_created: 0,
  });
  await mcp.log(project_key, 'decision', 'Prices are integers', { details: { rationale: 'No rounding' } });
  await mcp.log(project_key, 'blocker', 'No test account');
  await mcp.log(project_key, 'open_loop', 'Translate the mails');
  const proofs = [];
  for (let count = 0; count < 6; count++) proofs.push(await proof(project_key));
  const end = { session_id, summary: 'Carts are done', project_key };
  for (const _time of [1, 2])
    expect(await mcp.call('end_session', end)).toEqual({ session_id, status: 'ended', project_key });
  expect(await mcp.call('end_session', { ...end, session_id: 'ses_none', summary: 'Lost' })).toMatchObject({
    status: 'orphan_end',
  });
  await mcp.call('start_session', { project_key, agent_name: 'codex' });

  const found = await state(project_key);
  expect(found).toMatchObject({
    project_key,
    objective: null,
    last_session_id: session_id,
    last_session_summary: 'Carts are done',
    known_traps: [],
    confirmed_gaps: [],
    confirmed_caveats: [],
    evidence_ids: proofs
      .slice(1)
      .reverse()
      .map((ref) => ref.split(':')[1]),
    totals: { open_loops: 4, decisions: 2 },
    truncated: [],
  });
  for (const key of ['created_at', 'last_session_started', 'last_session_ended', 'retrieved_at'])
    expect(found[key]).toMatch(/Z$/);
  expect(found.recent_verifications).toHaveLength(5);
  expect(found.open_loops.map(({ description }: { description: string }) => description)).toEqual([
    'Expire carts',
    'expire carts',
    '[blocker] No test account',
    'Translate the mails',
  ]);
  expect(await mcp.call('get_decisions', { project_key })).toEqual([
    {
      id: expect.any(String),
      statement: 'Prices are integers',
      rationale: 'No rounding',
      status: 'active',
      created_at: expect.any(String),
    },
    expect.objectContaining({ statement: 'Use SQLite', rationale: null }),
  ]);
  expect(foundry.read('memory/sessions/journal.jsonl')).toContain('"event_type":"orphan_end"');
});

test('a start with a client session id is idempotent, and a start closes sessions that were idle for a day', async () => {
  const key = 'idle';
  const start = (client: TestMcp, id: string) =>
    client.log(key, 'session_started', 'Begin', { details: { client_session_id: id } });
  const { session_id } = await start(mcp, 'one');
  expect((await start(mcp, 'one')).session_id).toBe(session_id);
  foundry.write('clock', String(Date.now() + 25 * 3_600_000));
  const tomorrow = await TestMcp.connect(foundry, repository.path, [], {
    NODE_OPTIONS: `--require ${inCheckout('test/support/movable-clock.cjs')}`,
    CLOCK_FILE: join(foundry.home, 'clock'),
  });
  await start(tomorrow, 'two');
  const last = JSON.parse(foundry.read(`memory/${key}/journal.jsonl`).trim().split('\n').at(-1) ?? '');
  expect(last.records[0]).toMatchObject({ id: session_id, status: 'ended' });
  expect(await state(key)).toMatchObject({ last_session_id: null });
});

test('loops are filtered, claimed once and resolved once', async () => {
  const project_key = 'loops';
  const [first, second] = (
    await mcp.log(project_key, 'checkpoint', 'Noted', { details: { open_loops: ['One', 'Two'] } })
  ).open_loop_ids;
  const claimed = { id: first, status: 'open', owner: 'builder', lane: 'api' };
  expect(await mcp.call('claim_open_loop', { loop_id: first, owner: 'builder', lane: 'api' })).toEqual(
    claimed,
  );
  expect(await mcp.call('claim_open_loop', { loop_id: first, owner: 'builder' })).toEqual(claimed);
  expect(await mcp.refusal('claim_open_loop', { loop_id: first, owner: 'rival' })).toContain(
    'claimed by builder',
  );
  const listed = async (filter: object) =>
    (await mcp.call('get_open_loops', { project_key, ...filter })).map(({ id }: { id: string }) => id);
  expect(await listed({ owner: null })).toEqual([first, second]);
  for (const filter of [{ owner: 'builder' }, { lane: 'api' }, { claimable: false }])
    expect(await listed(filter)).toEqual([first]);
  for (const filter of [{ owner: 'unassigned' }, { claimable: true }])
    expect(await listed(filter)).toEqual([second]);
  expect(await listed({ lane: 'api', claimable: true })).toEqual([]);
  expect(Object.keys((await mcp.call('get_open_loops', { project_key }))[0])).toEqual([
    'id',
    'description',
    'project_key',
    'status',
    'owner',
    'lane',
    'created_at',
    'updated_at',
  ]);

  await mcp.call('claim_open_loop', { loop_id: second, owner: 'one@example.com' });
  expect(await mcp.refusal('claim_open_loop', { loop_id: second, owner: 'two@example.com' })).toContain(
    '[REDACTED EMAIL]',
  );

  const resolved = await mcp.call('mark_open_loop_resolved', {
    loop_id: first,
    evidence_refs: [await proof(project_key)],
  });
  expect(resolved).toMatchObject({
    id: first,
    status: 'resolved',
    resolved_at: expect.any(String),
    grade: 'reported',
  });
  expect(await mcp.call('mark_open_loop_resolved', { loop_id: first })).toEqual(resolved);
  expect(await listed({})).toEqual([second]);
  expect((await mcp.log(project_key, 'open_loop', 'One')).open_loops_created).toBe(1);
});

test('a decision gets an outcome, and a later one supersedes it', async () => {
  const project_key = 'outcomes';
  const [decision_id] = (await mcp.log(project_key, 'decision', 'Cache prices')).decision_ids;
  expect(await mcp.call('get_decision', { decision_id })).toMatchObject({
    id: decision_id,
    status: 'active',
    outcome: null,
  });
  const accepted = await mcp.call('mark_decision_outcome', { decision_id, outcome: 'accepted' });
  expect(accepted).toMatchObject({
    decision_id,
    outcome: 'accepted',
    status: 'accepted',
    superseded: null,
    evidence_refs: [],
  });
  const evidence_refs = [await proof(project_key, { passed: false })];
  const lesson = { corrected_rule: 'Read prices each time', severity: 'high', evidence_refs };
  const wrong = await mcp.call('mark_decision_outcome', {
    decision_id,
    outcome: 'incorrect',
    applies_to: 'src/',
    ...lesson,
  });
  expect(wrong).toMatchObject({
    status: 'incorrect',
    superseded: accepted.id,
    marked_at: expect.any(String),
    ...lesson,
  });
  expect(await mcp.call('get_decisions', { project_key })).toEqual([]);
  expect(await mcp.call('get_known_traps', { project_key })).toMatchObject([
    { decision_id, statement: 'Cache prices', outcome: 'incorrect', marked_at: wrong.marked_at, ...lesson },
  ]);
  expect((await mcp.call('get_decision', { decision_id })).outcome).toMatchObject({
    id: wrong.id,
    applies_to: ['src/'],
    grade: 'reported',
  });
});

test('a finding is trusted only while it is confirmed, and its return is a regression', async () => {
  const project_key = 'findings';
  const proposal = {
    project_key,
    finding_class: 'gap',
    category: 'Missing-Evidence',
    statement: 'No load test.',
    severity: 'low',
  };
  const first = await mcp.call('propose_finding', proposal);
  const { finding_id } = first;
  const fingerprint = sha256('findings|gap|missing-evidence|no load test').slice(0, 16);
  expect(first).toMatchObject({
    status: 'proposed',
    finding_class: 'gap',
    statement: 'No load test.',
    severity: 'low',
    created: true,
    fingerprint,
  });
  expect(await mcp.call('propose_finding', { ...proposal, statement: '  no  LOAD test!' })).toMatchObject({
    finding_id,
    created: false,
  });
  expect((await state(project_key)).confirmed_gaps).toEqual([]);

  const evidence_refs = [await proof(project_key)];
  expect(await mcp.call('confirm_finding', { finding_id, evidence_refs })).toMatchObject({
    status: 'confirmed',
    confirmed_at: expect.any(String),
  });
  expect((await state(project_key)).confirmed_gaps).toMatchObject([{ finding_id }]);
  expect(await mcp.call('resolve_finding', { finding_id, evidence_refs })).toMatchObject({
    status: 'resolved',
    resolved_at: expect.any(String),
  });
  expect((await state(project_key)).confirmed_gaps).toEqual([]);

  const again = await mcp.call('propose_finding', proposal);
  expect(again).toMatchObject({ created: true, regression: true });
  expect(
    await mcp.call('dismiss_finding', {
      finding_id: again.finding_id,
      reason: 'It exists',
      evidence_refs: [await proof(project_key)],
    }),
  ).toMatchObject({
    status: 'dismissed',
    dismissed_at: expect.any(String),
  });
  expect(await mcp.call('propose_finding', proposal)).toMatchObject({ created: true, regression: false });
});

test('evidence is shown within its bound, and a bad ref fails nothing', async () => {
  const [long, short] = [await proof('evidence', { output: '🙂'.repeat(4000) }), await proof('evidence')];
  const bad = [
    'nonsense',
    'receipt:rcp_none',
    'receipt:../../token',
    'commit:--all',
    'work_item:wi_0',
    'decision:dec_0',
  ];
  const { evidence, unresolved, truncated_refs } = await mcp.call('get_evidence', {
    refs: [long, short, ...bad],
  });
  expect([unresolved, truncated_refs]).toEqual([bad, [long]]);
  expect([...evidence[0].content]).toHaveLength(3000);
  expect(evidence[1]).toMatchObject({
    ref: short,
    kind: 'agent_event',
    content: expect.stringContaining('4 passed'),
  });
  expect((await mcp.call('get_evidence', { refs: [short], max_chars: 5 })).evidence[0].content).toHaveLength(
    5,
  );
});

test('a list that is cut at 200 says so', async () => {
  await mcp.log('long', 'checkpoint', 'Many', {
    details: { open_loops: Array.from({ length: 203 }, (_, index) => `Loop ${index}`) },
  });
  const found = await state('long');
  expect([found.open_loops.length, found.totals.open_loops, found.truncated]).toEqual([
    200,
    203,
    ['open_loops'],
  ]);
  expect(await mcp.call('get_open_loops', { project_key: 'long' })).toHaveLength(203);
});

const event = (fields: object) => ({
  event_json: JSON.stringify({
    event_type: 'checkpoint',
    project_key: 'untouched',
    agent: { name: 'a' },
    summary: 'S',
    ...fields,
  }),
});

test.each<[string, object, string]>([
  ['log_agent_event', { event_json: '{"event_type":' }, 'not valid JSON'],
  ['log_agent_event', { event_json: { summary: 'an object' } }, 'event_json must be of type string'],
  ['log_agent_event', event({ event_type: 'chekpoint' }), 'did you mean "checkpoint"'],
  ['log_agent_event', event({ project_key: '../Up' }), 'try "up"'],
  ['log_agent_event', event({ summary: ' ' }), 'summary is empty'],
  ['log_agent_event', event({ agent: {} }), 'agent has no "name"'],
  ['log_agent_event', event({ occurred_at: '2030-01-31T09:00:00' }), 'a time with a zone'],
  ['log_agent_event', event({ summary: 'x'.repeat(1_100_000) }), '1 MiB'],
  ['log_agent_event', event({ details: JSON.parse(`${'{"a":'.repeat(70)}1${'}'.repeat(70)}`) }), '64 levels'],
  [
    'log_agent_event',
    event({ details: { env: { DB_PASSWORD: 'hunter22' } } }),
    'details.env.DB_PASSWORD holds',
  ],
  ['start_session', { project_key: 'Untouched' }, 'try "untouched"'],
  [
    'end_session',
    { project_key: 'untouched', session_id: 's', summary: `used ghp_${'a1'.repeat(18)}` },
    'a GitHub token',
  ],
  [
    'propose_finding',
    { project_key: 'untouched', finding_class: 'bug', category: 'c', statement: 's', severity: 'low' },
    'gap, caveat',
  ],
  ['get_project_state', { project_key: 'untouched' }, 'has no memory'],
  ['get_open_loops', { project_key: 'untouched' }, 'has no memory'],
  ['get_decision', { decision_id: 'dec_0' }, 'there is no decision'],
])('%s answers bad input with an error and stores nothing (%#)', async (name, args, cause) => {
  expect(await mcp.attempt(name, args)).toEqual({
    isError: false,
    result: { error: true, message: expect.stringContaining(cause) },
  });
  expect(foundry.read('memory/untouched/journal.jsonl')).toBe('');
});

test('personal data is replaced in every kind of write, and a time is stored as UTC', async () => {
  const project_key = 'private';
  const text = 'ask who@example.com';
  const { session_id } = await mcp.call('start_session', { project_key, agent_name: text });
  const logged = await mcp.log(project_key, 'decision', text, {
    occurred_at: '2030-01-31T09:00:00+02:00',
    details: { [text]: [{ text }], open_loops: [text] },
  });
  const evidence_refs = [await proof(project_key)];
  await mcp.call('claim_open_loop', { loop_id: logged.open_loop_ids[0], owner: text, lane: text });
  const lesson = { reason: text, corrected_rule: text, applies_to: [text] };
  await mcp.call('mark_decision_outcome', {
    decision_id: logged.decision_ids[0],
    outcome: 'reverted',
    evidence_refs,
    ...lesson,
  });
  const texts = {
    category: text,
    statement: text,
    impact: text,
    resolution_condition: text,
    source_session_id: text,
  };
  const { finding_id } = await mcp.call('propose_finding', {
    project_key,
    finding_class: 'caveat',
    severity: 'low',
    ...texts,
  });
  await mcp.call('dismiss_finding', { finding_id, reason: text, evidence_refs: [await proof(project_key)] });
  await mcp.call('end_session', { project_key, session_id, summary: text });
  const journal = foundry.read('memory/private/journal.jsonl');
  expect(journal).not.toContain('example.com');
  expect(journal).toContain('ask [REDACTED EMAIL]');
  expect(journal).toContain('"occurred_at":"2030-01-31T07:00:00.000Z"');
});
