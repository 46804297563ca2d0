import { join } from 'node:path';
import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { TestMcp } from '#test/mcp';
import { TestRepository } from '#test/repository';
import { writeFiles } from '#test/scratch';

const KEY = 'shop';
const PROOF = { verification: ['npm test: 4 passed'] };

let foundry: TestFoundry;
let repository: TestRepository;
let mcp: TestMcp;
let count = 0;

beforeAll(async () => {
  foundry = await TestFoundry.prepare();
  const project = JSON.stringify({ checks: [{ name: 'test', command: '! grep -q broken app.txt' }] });
  repository = TestRepository.create(join(foundry.folder, KEY), {
    'app.txt': 'fine\n',
    '.foundry/project.json': project,
  });
  mcp = await TestMcp.connect(foundry, repository.path);
});

const edit = (text = 'fine') => writeFiles(repository.path, { 'app.txt': `${text} ${++count}\n` });
beforeEach(() => edit());

const event = async (details: object = PROOF, more: object = {}, key = KEY) =>
  `agent_event:${(await mcp.log(key, 'verification_result', 'It works', { details, ...more })).event_id}`;
const loop = async () => (await mcp.log(KEY, 'open_loop', `Loop ${++count}`)).open_loop_ids[0];
const decision = async () => (await mcp.log(KEY, 'decision', `Decision ${++count}`)).decision_ids[0];
const finding = async () =>
  (
    await mcp.call('propose_finding', {
      project_key: KEY,
      finding_class: 'gap',
      category: 'c',
      statement: `Finding ${++count}`,
      severity: 'low',
    })
  ).finding_id;
const receipt = async (): Promise<string> => (await mcp.call('run_checks')).ref;
const mark = (decision_id: string, outcome: string, ...evidence_refs: string[]) =>
  mcp.call('mark_decision_outcome', { decision_id, outcome, evidence_refs });

async function decidedOn(outcome: string, ...refs: string[]): Promise<string> {
  const id = await decision();
  await mark(id, outcome, ...refs);
  return `decision:${id}`;
}

/** The refusal's message, having seen that it changed nothing. */
async function refused(name: string, args: object): Promise<string> {
  const before = foundry.read(`memory/${KEY}/journal.jsonl`);
  const message = await mcp.refusal(name, args);
  expect(foundry.read(`memory/${KEY}/journal.jsonl`)).toBe(before);
  return message;
}
const refusedLoop = (loop_id: string, ...evidence_refs: string[]) =>
  refused('mark_open_loop_resolved', { loop_id, evidence_refs });
const resolve = (loop_id: string, ...evidence_refs: string[]) =>
  mcp.call('mark_open_loop_resolved', { loop_id, evidence_refs });

test('no gated change is made on a word, whatever else the call claims', async () => {
  const claims = { operator: true, by_operator: true, override: true, actor: 'operator', grade: 'verified' };
  const confirmed = await finding();
  await mcp.call('confirm_finding', { finding_id: confirmed, evidence_refs: [await event()] });
  const calls: [string, object][] = [
    ['mark_open_loop_resolved', { loop_id: await loop() }],
    ['confirm_finding', { finding_id: await finding() }],
    ['dismiss_finding', { finding_id: await finding(), reason: 'Trust me' }],
    ['resolve_finding', { finding_id: confirmed }],
  ];
  for (const outcome of ['validated', 'incorrect', ' Reverted '])
    calls.push(['mark_decision_outcome', { decision_id: await decision(), outcome }]);
  for (const [name, args] of calls) {
    for (const evidence_refs of [undefined, null, []])
      expect(await refused(name, { ...args, ...claims, evidence_refs })).toMatch(
        /evidence_refs is empty.*Admissible: a receipt.*agent_event/,
      );
  }
  await expect(mcp.attempt('override_loop_resolution', { loop_id: await loop() })).rejects.toThrow(
    'not found',
  );
});

test('one ref that is malformed, unknown or of another project refuses the call', async () => {
  const id = await loop();
  const good = await event();
  const other = TestRepository.create(join(foundry.folder, 'other'), {
    '.foundry/project.json': '{"checks":[{"name":"t","command":"true"}]}',
  });
  const foreignReceipt = (await (await TestMcp.connect(foundry, other.path)).call('run_checks')).ref;
  for (const bad of ['', 'done', 'url:https://example.test', `${good} ${good}`])
    expect(await refusedLoop(id, good, bad)).toContain('is not <kind>:<id>');
  const absent = [
    'agent_event:aev_0',
    'receipt:rcp_0',
    'work_item:wi_0',
    'commit:HEAD',
    good.replace('agent_event', 'decision'),
  ];
  for (const bad of [...absent, await event(PROOF, {}, 'other'), foreignReceipt])
    expect(await refusedLoop(id, good, bad)).toContain('does not exist in the project shop');
  expect(
    await refused('mark_decision_outcome', {
      decision_id: await decision(),
      outcome: 'accepted',
      evidence_refs: ['receipt:rcp_0'],
    }),
  ).toContain('does not exist');
  expect(await resolve(id, good)).toMatchObject({ grade: 'reported' });
});

test('a receipt that was edited to say that it passed is refused', async () => {
  const id = await loop();
  edit('broken');
  const ref = await receipt();
  const file = `evidence/${ref.split(':')[1]}/receipt.json`;
  foundry.write(
    file,
    foundry
      .read(file)
      .replace('"passed": false', '"passed": true')
      .replace('"exit_code": 1', '"exit_code": 0'),
  );
  expect(await refusedLoop(id, ref)).toContain('does not match its id');
});

describe('nothing vouches for itself', () => {
  test('not the target, nor the event that created it, however much proof that carries', async () => {
    const logged = await mcp.log(KEY, 'checkpoint', 'Did it all', {
      details: { ...PROOF, decisions: ['Own'], open_loops: ['Own'] },
    });
    const [[loop_id], [decision_id]] = [logged.open_loop_ids, logged.decision_ids];
    expect(await refusedLoop(loop_id, `open_loop:${loop_id}`)).toContain('is the target itself');
    for (const kind of ['agent_event', 'event', ' agent_event'])
      expect(await refusedLoop(loop_id, `${kind}:${logged.event_id}`)).toContain(
        `created open_loop:${loop_id}`,
      );
    const refute = (ref: string) =>
      refused('mark_decision_outcome', { decision_id, outcome: 'incorrect', evidence_refs: [ref] });
    expect(await refute(`agent_event:${logged.event_id}`)).toContain('created decision');
    await mark(decision_id, 'validated', await event());
    expect(await refute(`decision:${decision_id}`)).toContain('is the target itself');
  });

  test('not through a chain of decisions', async () => {
    const logged = await mcp.log(KEY, 'open_loop', 'Chained', { details: PROOF });
    const chain = await decidedOn(
      'incorrect',
      await decidedOn('incorrect', `agent_event:${logged.event_id}`),
    );
    expect(await refusedLoop(logged.open_loop_ids[0], chain)).toMatch(
      /rests on agent_event:\w+, which created/,
    );

    const first = await decidedOn('incorrect', await event());
    const second = await decidedOn('incorrect', first);
    const args = { decision_id: first.split(':')[1], outcome: 'reverted', evidence_refs: [second] };
    expect(await refused('mark_decision_outcome', args)).toContain('which is the target itself');
  });

  test('nor do two decisions that only cite each other', async () => {
    const id = await loop();
    const [one, two] = [await decision(), await decision()];
    await mark(one, 'accepted', `decision:${two}`);
    await mark(two, 'accepted', `decision:${one}`);
    expect(await refusedLoop(id, `decision:${one}`)).toContain('nothing but other decisions');
  });
});

test('a loop, a finding, a bare event and an unproven decision are no evidence, even at one remove', async () => {
  const [id, resolved, confirmed] = [await loop(), await loop(), await finding()];
  await resolve(resolved, await event());
  await mcp.call('confirm_finding', { finding_id: confirmed, evidence_refs: [await event()] });
  expect(await refusedLoop(id, `open_loop:${resolved}`)).toContain('is a loop');
  expect(await refusedLoop(id, `finding:${confirmed}`)).toContain('is a finding');
  expect(
    await refused('confirm_finding', {
      finding_id: await finding(),
      evidence_refs: [`finding:${confirmed}`],
    }),
  ).toContain('is a finding');
  const empty = ['', ' \n', '\u200b', [], [''], {}, { log: [] }, null, true, 1];
  for (const details of [
    {},
    { passed: true },
    { notes: 'all green' },
    ...empty.map((verification) => ({ verification })),
  ])
    expect(await refusedLoop(id, await event(details))).toContain('is a bare statement');
  expect(await refusedLoop(id, `decision:${await decision()}`)).toContain(
    'has no outcome that rests on evidence',
  );
  expect(await refusedLoop(id, await decidedOn('accepted'))).toContain(
    'has no outcome that rests on evidence',
  );
  expect(await refusedLoop(id, await decidedOn('accepted', await event({})))).toContain(
    'which is a bare statement',
  );
});

test.each(['verification', 'output', 'test_results', 'captured_output', 'ci'])(
  'details.%s makes an event reported evidence',
  async (field) => {
    expect(await resolve(await loop(), await event({ [field]: { suite: 'green' } }))).toMatchObject({
      grade: 'reported',
    });
  },
);

describe('old evidence settles nothing', () => {
  test('not when it is dated ahead, or the target is dated back, or a fresh outcome cites it', async () => {
    const [old, ahead, oldReceipt] = [
      await event(),
      await event(PROOF, { occurred_at: '2999-01-01T00:00:00Z' }),
      await receipt(),
    ];
    edit();
    const [id] = (await mcp.log(KEY, 'open_loop', 'Dated back', { occurred_at: '2001-01-01T00:00:00Z' }))
      .open_loop_ids;
    const [decision_id, finding_id] = [await decision(), await finding()];
    const toldLate = await event(PROOF, { occurred_at: '2002-01-01T00:00:00Z' });
    await mcp.call('confirm_finding', { finding_id, evidence_refs: [old] });
    for (const ref of [old, ahead, oldReceipt, toldLate, await decidedOn('incorrect', old)]) {
      expect(await refusedLoop(id, ref)).toContain('older than');
      expect(await refused('resolve_finding', { finding_id, evidence_refs: [ref] })).toContain('older than');
      expect(
        await refused('mark_decision_outcome', { decision_id, outcome: 'validated', evidence_refs: [ref] }),
      ).toContain('older than');
    }
    expect(await refusedLoop(id, await event(), old)).toContain('older than');
    expect(await mark(decision_id, 'incorrect', old)).toMatchObject({ status: 'incorrect' });
  });

  test('nor does a fresh receipt on the same files, even after an empty commit or through a decision', async () => {
    const [id, finding_id, decision_id] = [await loop(), await finding(), await decision()];
    repository.git('commit', '--quiet', '--all', '--message', 'The same files');
    repository.git('commit', '--quiet', '--allow-empty', '--message', 'Nothing');
    const same = await receipt();
    await mcp.call('confirm_finding', { finding_id, evidence_refs: [same] });
    expect(await mark(decision_id, 'validated', same)).toMatchObject({ grade: 'verified' });
    for (const ref of [same, `decision:${decision_id}`]) {
      expect(await refusedLoop(id, ref)).toContain('the very tree');
      expect(await refused('resolve_finding', { finding_id, evidence_refs: [ref] })).toContain(
        'the very tree',
      );
    }
    edit();
    expect(await resolve(id, await receipt())).toMatchObject({ grade: 'verified' });
  });
});

test('a failure backs a refutation or a confirmation, and nothing else', async () => {
  const [id, decision_id, confirmed, proposed] = [
    await loop(),
    await decision(),
    await finding(),
    await finding(),
  ];
  edit('broken');
  const failures = [
    await receipt(),
    await event({ ...PROOF, passed: false }),
    await event({ test_results: [{ Passed: 'false' }] }),
    await event({ test_results: { passed: 0, failed: 9 } }),
    await event({ ...PROOF, exit_code: 1 }),
  ];
  await mcp.call('confirm_finding', { finding_id: confirmed, evidence_refs: failures });
  for (const ref of [...failures, await decidedOn('reverted', ...failures)]) {
    const evidence_refs = [await event(), ref];
    expect(await refusedLoop(id, ...evidence_refs)).toContain('a record of a failure');
    expect(await refused('resolve_finding', { finding_id: confirmed, evidence_refs })).toContain(
      'a record of a failure',
    );
    expect(await refused('dismiss_finding', { finding_id: proposed, evidence_refs })).toContain(
      'a record of a failure',
    );
    expect(
      await refused('mark_decision_outcome', { decision_id, outcome: 'validated', evidence_refs }),
    ).toContain('a record of a failure');
  }
  expect(await mark(decision_id, 'incorrect', ...failures)).toMatchObject({ grade: 'verified' });
});

test('a trap stays one when it is marked without evidence, restated, or validated by what came before', async () => {
  const [decision_id] = (await mcp.log(KEY, 'decision', 'Cache the prices')).decision_ids;
  const earlier = await event();
  await mcp.call('mark_decision_outcome', {
    decision_id,
    outcome: 'incorrect',
    corrected_rule: 'Read them each time',
    evidence_refs: [await event()],
  });
  for (const outcome of ['accepted', 'unresolved'])
    expect(
      await refused('mark_decision_outcome', { decision_id, outcome, evidence_refs: [await event()] }),
    ).toContain('is a known trap');
  expect(
    await refused('mark_decision_outcome', { decision_id, outcome: 'validated', evidence_refs: [earlier] }),
  ).toContain('older than the outcome');
  await mark(decision_id, 'reverted', earlier);
  for (const statement of ['Cache the prices', ' cache the  PRICES.']) {
    expect(await mcp.log(KEY, 'checkpoint', 'Again', { details: { decisions: [statement] } })).toMatchObject({
      decisions_created: 0,
      warnings: [expect.stringContaining('Corrected rule: Read them each time')],
    });
  }
  expect(await mark(decision_id, 'validated', await event())).toMatchObject({ status: 'validated' });
});

test('a pass from before the failure that confirmed a finding does not resolve it', async () => {
  const finding_id = await finding();
  edit();
  const green = await receipt();
  edit('broken');
  await mcp.call('confirm_finding', { finding_id, evidence_refs: [await receipt()] });
  expect(await refused('resolve_finding', { finding_id, evidence_refs: [green] })).toContain(
    'older than the evidence that confirmed',
  );
});

test('a finding is dismissed on the checks of the checkout as it stands, when the reason names one', async () => {
  const finding_id = await finding();
  edit();
  const args = { finding_id, evidence_refs: [await receipt()] };
  expect(await refused('dismiss_finding', args)).toContain('nothing ties');
  const reason = 'The tests cover it';
  edit();
  expect(await refused('dismiss_finding', { ...args, reason })).toContain('for neither the tree');
  expect(
    await mcp.call('dismiss_finding', { finding_id, reason, evidence_refs: [await receipt()] }),
  ).toMatchObject({ status: 'dismissed' });
});

test('a finding moves only forward', async () => {
  const [finding_id, dismissed] = [await finding(), await finding()];
  const evidence_refs = [await event()];
  expect(await refused('resolve_finding', { finding_id, evidence_refs })).toContain('confirm it first');
  await mcp.call('confirm_finding', { finding_id, evidence_refs });
  await mcp.call('resolve_finding', { finding_id, evidence_refs });
  await mcp.call('dismiss_finding', { finding_id: dismissed, evidence_refs });
  for (const name of ['confirm_finding', 'dismiss_finding'])
    expect(await refused(name, { finding_id, evidence_refs })).toContain('is resolved');
  for (const name of ['confirm_finding', 'resolve_finding'])
    expect(await refused(name, { finding_id: dismissed, evidence_refs })).toContain('is dismissed');
});

test('a strict project takes no report, not beside a receipt and not as a decision that rests on one', async () => {
  await foundry.cli(['memory', 'projects', 'set-strict', KEY]);
  const [id, decision_id] = [await loop(), await decision()];
  edit();
  const verified = await receipt();
  await mark(decision_id, 'validated', verified);
  for (const refs of [
    [await event()],
    [verified, await event()],
    [`decision:${decision_id}`],
    [await event({ verification: verified })],
  ])
    expect(await refusedLoop(id, ...refs)).toMatch(/is only reported.*this project is strict/);
  expect(await resolve(id, verified)).toMatchObject({ grade: 'verified' });
});
