// Usage counts while a session runs, and a spent budget ends it.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { isAlive } from '#test/processes';
import { FIX, HANG, resultFile, TestProject, verdict } from '#test/project';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

const using = (usage: object) => resultFile({ usage });
const spentBy = async (id: string) =>
  (await foundry.json(['spend', '--by', 'item'])).rows.find(({ key }: { key: string }) => key === id)?.spend;
const queue = async (project: TestProject, ...flags: string[]) =>
  (await foundry.json(['task', project.name, 'Fix the app', '--no-wait', ...flags])).id as string;

test('usage counts as it is reported, and only once when the session has ended', async () => {
  const project = await TestProject.create(foundry, {
    execute: `${using({ cost_usd: 295 })}; pause work; ${FIX}; ${using({ cost_usd: 300 })}`,
  });
  const id = await project.submit();
  expect(await until('its usage shows', () => spentBy(id))).toMatchObject({ sessions: 1, usd: 295 });
  project.release('work');
  expect((await foundry.settled(id)).state).toBe('landed');
  expect(await spentBy(id)).toMatchObject({ sessions: 2, usd: 300 });
  expect(readdirSync(join(foundry.home, 'spend/running'))).toEqual([]);
});

test('a spent budget ends the turn, keeps the work and asks the owner; it binds every resumption', async () => {
  const project = await TestProject.create(foundry, {
    execute: `echo "$TURN" >> turns; echo working; ${using({ cost_usd: 3 })}; [ "$TURN" = 3 ] || ${HANG}; ${FIX}`,
  });
  const first = await foundry.settled(await queue(project, '--max-usd', '2'));
  expect(first).toMatchObject({
    state: 'needs_decision',
    failure_kind: 'budget_spent',
    reason: 'the money budget is spent ($3.00 of $2.00)',
    options: [expect.stringContaining(`queue resume ${first.id} --max-usd`), expect.any(String)],
    max_usd: 2,
  });
  expect(project.payloads('agent_session_ended')).toMatchObject([
    { status: 'interrupted', cost: { usd: 3 } },
  ]);
  expect([
    project.agentPids.some(isAlive),
    project.repository.show(first.preservation_ref ?? '', 'turns'),
  ]).toEqual([false, '1']);

  const refused = await foundry.cli(['queue', 'resume', first.id, '--max-usd', '3']);
  expect([refused.code, refused.stderr]).toEqual([
    1,
    expect.stringContaining('($3.00 of $3.00); allow more'),
  ]);
  const second = await foundry.settled(
    (await foundry.json(['queue', 'resume', first.id, '--max-usd', '5'])).id,
  );
  expect(second.reason).toBe('the money budget is spent ($6.00 of $5.00)');
  // The first item's lineage includes what the second has spent.
  expect((await foundry.cli(['queue', 'resume', first.id, '--max-usd', '5'])).stderr).toContain(
    '$6.00 of $5',
  );

  const third = await foundry.settled(
    (await foundry.json(['queue', 'resume', second.id, '--max-usd', '10'])).id,
  );
  expect([third.state, project.repository.show('main', 'turns')]).toEqual(['landed', '1\n2\n3']);
});

test("a project's limit binds a task that sets none, and no review starts past it", async () => {
  const project = await TestProject.create(foundry, {
    execute: `${FIX}; echo "$TURN" > turn; ${using({ input_tokens: 900, output_tokens: 200 })}`,
  });
  await foundry.cli(['registry', 'edit', project.name, '--max-tokens', '1000']);
  expect((await foundry.cli(['registry', 'show', project.name])).stdout).toMatch(
    /Task budget: +1,000 tokens/,
  );
  expect(await project.run()).toMatchObject({
    state: 'needs_decision',
    reason: 'the token budget is spent (1100 of 1000)',
    options: [expect.stringContaining('--max-tokens'), expect.any(String)],
  });
  expect(project.launches).toEqual(['execute']);

  expect((await foundry.settled(await queue(project, '--max-tokens', '5000'))).state).toBe('landed');
  await foundry.cli(['registry', 'edit', project.name, '--max-tokens', '0']);
  expect((await project.run()).state).toBe('landed');
});

test('a verdict that was given as the budget ran out stands', async () => {
  const project = await TestProject.create(foundry, {
    review: `${verdict({ verdict: 'complete' })}\n${using({ cost_usd: 9 })}`,
  });
  expect((await foundry.settled(await queue(project, '--max-usd', '1'))).state).toBe('landed');
});

test('the budget binds through the death of its worker', async () => {
  const project = await TestProject.create(foundry, {
    execute: `${FIX}; pause work; ${using({ cost_usd: 3 })}; ${HANG}`,
  });
  const id = await queue(project, '--max-usd', '2');
  await project.pausedAt('work');
  process.kill(foundry.pidOf('worker'), 'SIGKILL');
  project.release('work');
  expect(await foundry.settled(id)).toMatchObject({
    state: 'needs_decision',
    spend: { sessions: 1, usd: 3 },
  });
});

test('what a worker has counted stands, even if its successor finds no result file', async () => {
  const project = await TestProject.create(foundry, {
    execute: `${FIX}; ${using({ cost_usd: 3 })}; pause work; rm "$FOUNDRY_RESULT_FILE"`,
  });
  const id = await project.submit();
  await until('its usage shows', () => spentBy(id));
  process.kill(foundry.pidOf('worker'), 'SIGKILL');
  project.release('work');
  expect([(await foundry.settled(id)).spend?.usd, (await spentBy(id)).usd]).toEqual([3, 3]);
});

test('a planner that is stopped while its provider is held leaves no workspace', async () => {
  const project = await TestProject.create(foundry, {
    plan: resultFile({ error: { kind: 'quota', message: 'used up' } }),
  });
  const root = { event_type: 'project_iteration_requested', project: project.name, payload_json: '{}' };
  const { work_item_id: id } = await foundry.client.emit(root);
  await until('it waits', () => project.payloads('work_item_requeued').length);
  const workspace = String(project.payloads('agent_session_started')[0]?.working_dir);
  expect(existsSync(workspace)).toBe(true);
  await foundry.cli(['queue', 'stop', id]);
  expect([(await foundry.settled(id)).state, existsSync(workspace)]).toEqual(['cancelled', false]);
});

test("a campaign's budget ends its cycle's turn, and the campaign asks its owner", async () => {
  const project = await TestProject.create(foundry, {
    plan: `echo '{"decision":"advance","objective":"Fix the app","reason":"it is broken"}'`,
    execute: `${FIX}; ${using({ cost_usd: 3 })}; ${HANG}`,
  });
  const done_evidence = [{ kind: 'review', statement: 'It works' }];
  const definition = {
    name: 'thrift',
    project: project.name,
    mission: 'Mend it',
    done_evidence,
    authorized_by: 'owner',
  };
  foundry.write('thrift.json', { ...definition, budget: { max_usd: 2 } });
  await foundry.cli(['campaign', 'add', join(foundry.home, 'thrift.json')]);
  await foundry.cli(['campaign', 'advance', 'thrift']);
  const [escalation] = await until('it escalates', () => {
    const found = project.payloads('campaign_escalated');
    return found.length > 0 ? found : undefined;
  });
  expect(escalation?.reason).toBe('the money budget is spent ($3.00 of $2.00)');
  expect(project.payloads('task_run_completed')).toMatchObject([
    { failure_kind: 'budget_spent', preservation_ref: expect.stringContaining('foundry-task/') },
  ]);
});

test.each([
  ['--max-usd', '0'],
  ['--max-usd', '1,50'],
  ['--max-usd', 'two'],
  ['--max-tokens', '1.5'],
])('task %s %s is refused', async (flag, value) => {
  const { code, stderr } = await foundry.cli(['task', 'any', 'Fix it', flag, value]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(`${flag} takes a number above 0`)]);
});
