// Managed sessions with the pinned OpenCode, against a scripted model.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { sha256 } from '#domain/ids';
import { hashFile } from '#stores/files/hash';
import { TestFoundry } from '#test/foundry';
import { startModelServer } from '#test/model-server';
import { pinnedProgram } from '#test/pinned-agents';
import { isAlive } from '#test/processes';
import { PLAN, SPEC, TestWorkspace } from '#test/scoped';
import { scratchFolder, writeFiles } from '#test/scratch';
import { sessionProfile } from '#test/session-profile';
import { until } from '#test/wait';

const binary = realpathSync(pinnedProgram('opencode'));
let binaryDigest: string;
beforeAll(async () => {
  binaryDigest = await hashFile(binary);
});

const bash = (command: string) => ({
  toolCalls: [{ name: 'bash', arguments: JSON.stringify({ command, description: 'Work' }) }],
});

async function setUp(changes: object = {}) {
  const outside = scratchFolder();
  const plan = { command: `setsid sleep 600 & echo $! > ${outside}/pid; wait`, endless: false };
  const model = await startModelServer(({ afterTool }) =>
    afterTool && !plan.endless ? { content: 'Done.' } : bash(plan.command),
  );
  const foundry = await TestFoundry.prepare({ env: { OPENAI_API_KEY: 'the-owners-key' } });
  const workspace = await TestWorkspace.create(foundry, { contract: { plan: PLAN } });
  await workspace.start();
  await workspace.approve();
  const profile = { ...sessionProfile(binary, binaryDigest, model.url), ...changes };
  const withProfile = (more: object = {}) => {
    const name = `${randomUUID()}.json`;
    writeFiles(outside, { [name]: JSON.stringify({ ...profile, ...more }) });
    return ['--profile', join(outside, name)];
  };
  const words = (args: string[]) => ['session', ...args, '--project', workspace.path];
  const json = (...args: string[]) => foundry.json(words(args));
  const request = (verb: string, revision: number, id = randomUUID()) => [
    verb,
    '--request-id',
    id,
    '--expected-revision',
    `${revision}`,
  ];
  const starting = (more?: object) => [
    'start',
    ...withProfile(more),
    '--confirmed',
    '--request-id',
    randomUUID(),
  ];
  return {
    ...{ model, foundry, workspace, plan, outside, profile, withProfile, json, request, starting },
    refusal: async (...args: string[]) => (await foundry.cli(words(args))).stderr,
    launchRun: () => foundry.launch(words(['run', ...withProfile(), '--json'])),
    run: () => json('run', ...withProfile()),
    control: async (verb: string) => json(...request(verb, (await json('status')).revision)),
    descendant: () =>
      until(
        'the shell runs',
        () => existsSync(join(outside, 'pid')) && Number(readFileSync(join(outside, 'pid'), 'utf8')),
      ),
  };
}

test("a turn's usage is recorded, and none starts past the daily cap", async () => {
  const { model, foundry, plan, json, starting, withProfile, refusal, run } = await setUp();
  plan.command = 'true';
  const { id } = await json(...starting());
  foundry.write('pacing.json', { daily_tokens: 0 });
  expect(await refusal('run', ...withProfile())).toContain('daily budget spent');
  expect([model.requests, (await json('status')).status]).toEqual([[], 'queued']);

  foundry.write('pacing.json', {});
  expect((await run()).status).toBe('candidate');
  await foundry.up();
  expect((await foundry.json(['spend', '--by', 'item'])).rows).toMatchObject([
    { key: id, spend: { sessions: 1, input_tokens: 2000 } },
  ]);
});

test('start, run, pause from a second process, resume, a failed check, retry, verify, record, release', async () => {
  const {
    model,
    workspace,
    plan,
    outside,
    json,
    request,
    starting,
    refusal,
    launchRun,
    run,
    control,
    descendant,
  } = await setUp();
  const start = starting();
  expect(await json(...start)).toMatchObject({ status: 'queued', revision: 1, task_id: 'TASK-01' });
  expect(await json(...start)).toMatchObject({ revision: 1, repeated: true });
  expect(await workspace.refusal('verify')).toContain('has claimed this project');

  const running = launchRun();
  const pid = await descendant();
  expect(await refusal('release')).toContain('this one is running');
  expect(await refusal('recover')).toContain('the lease lasts');
  const pause = request('pause', 2);
  expect(await json(...pause)).toMatchObject({ status: 'pausing' });
  expect(JSON.parse((await running.finished).stdout)).toMatchObject({ status: 'paused', revision: 4 });
  expect(isAlive(pid)).toBe(false);
  expect(await json(...pause)).toMatchObject({ status: 'paused', revision: 4, repeated: true });

  plan.command = `env > ${outside}/env`;
  expect(await control('resume')).toMatchObject({ status: 'queued', turns_used: 1 });
  expect(await run()).toMatchObject({ status: 'candidate' });
  expect(readFileSync(join(outside, 'env'), 'utf8')).not.toContain('the-owners-key');
  expect(await refusal('record')).toContain('this one is candidate');
  expect(await json('verify')).toMatchObject({ status: 'failed', success: false });
  plan.command = 'echo fixed > app.txt';
  await control('retry');
  await run();
  expect(model.requests.at(-1)?.text).toContain('grep -q fixed app.txt) failed');
  expect(await json('verify')).toMatchObject({ status: 'verified' });
  workspace.write({ 'later.txt': '' });
  expect(await refusal('record')).toContain('the evidence is stale');
  const { receipt } = await json('verify');
  expect(await json('record')).toMatchObject({ status: 'recorded' });
  expect(await json('release')).toMatchObject({ released: true });

  expect(await workspace.context()).toMatchObject({
    tasks: [{ status: 'done', receipt }, { status: 'pending' }],
    review: { status: 'missing' },
  });
  const { events, cursor } = await json('events', '--after', '2');
  expect(events.slice(0, 3).map(({ type }: { type: string }) => type)).toEqual([
    'pause.accepted',
    'execution.paused',
    'resume.accepted',
  ]);
  expect(await json('events', '--after', `${cursor}`)).toMatchObject({ events: [], cursor });
  expect(await json(...start)).toMatchObject({ released: true, repeated: true });
  expect(await json(...starting())).toMatchObject({ task_id: 'TASK-02' });
});

test('after SIGKILL, recover sends no prompt and is blocked while a descendant lives', async () => {
  const { model, foundry, json, starting, refusal, launchRun, descendant } = await setUp();
  await json(...starting());
  const running = launchRun();
  const pid = await descendant();
  running.child.kill('SIGKILL');
  await until('the lease has expired', async () => (await json('status')).lease.expired);
  const prompts = model.requests.length;

  const { blocked, live, inspection_digest } = await json('recover');
  expect(blocked).toBe(true);
  expect(live).toContainEqual({ pid, command: 'sleep 600' });
  expect(await refusal('recover', '--inspection-digest', inspection_digest)).toContain('blocked by pid');
  expect(isAlive(pid)).toBe(true);

  // The agent goes first, so that it cannot tell the model about its shell's death.
  process.kill(live.find(({ command }: { command: string }) => command.startsWith(binary)).pid, 'SIGKILL');
  await until('nothing of it is left', async () => !(await json('recover')).blocked);
  expect(await refusal('recover', '--inspection-digest', sha256('another'))).toContain('digest is wrong');
  expect(await json('recover', '--inspection-digest', inspection_digest)).toMatchObject({ status: 'failed' });
  expect(await refusal('verify')).toContain('this one is failed');
  expect(model.requests).toHaveLength(prompts);
  expect(foundry.read(`spend/${new Date().toISOString().slice(0, 10)}.jsonl`)).toContain('"session":"ses_');
});

test('Ctrl+C pauses, and neither a changed scope nor a spent allowance resumes', async () => {
  const { workspace, json, request, starting, refusal, launchRun, control, descendant } = await setUp({
    maxTurns: 1,
  });
  await json(...starting());
  await control('pause');
  const spec = workspace.read(SPEC);
  workspace.write({ [SPEC]: '# Something else\n' });
  await workspace.approve();
  expect(await refusal(...request('resume', 2))).toContain('the scope changed');
  workspace.write({ [SPEC]: spec });
  await workspace.approve();
  await control('resume');

  const running = launchRun();
  const pid = await descendant();
  running.child.kill('SIGINT');
  const { status, revision } = JSON.parse((await running.finished).stdout);
  expect([status, isAlive(pid)]).toEqual(['paused', false]);
  expect(await refusal(...request('resume', revision))).toContain('maxTurns of 1 is used up');
  expect(await control('stop')).toMatchObject({ status: 'stopped' });
  await json('release');
  expect(await workspace.refusal('verify')).toContain('Not verified');
});

test('read-edit has no shell, and a turn cannot go past its steps', async () => {
  const { workspace, plan, json, starting, run } = await setUp({ permissions: 'read-edit', maxSteps: 2 });
  Object.assign(plan, { command: 'echo fixed > app.txt', endless: true });
  await json(...starting());

  expect(await run()).toMatchObject({
    status: 'failed',
    failure: expect.stringContaining('limit of 2 steps'),
  });
  expect(workspace.read('app.txt')).toBe('broken\n');
});

test('each rule of the profile, the storage and the requests refuses by name', async () => {
  const { model, foundry, workspace, outside, profile, withProfile, json, request, starting, refusal } =
    await setUp();
  const old = '#!/bin/sh\necho 1.18.9\n';
  writeFiles(outside, { old });
  mkdirSync(join(outside, 'open'), { mode: 0o755 });
  const provider = (more: object) => starting({ provider: { ...profile.provider, ...more } });
  for (const [args, cause] of [
    [starting({ binaryDigest: sha256('another') }), "not the profile's binaryDigest"],
    [starting({ binary: join(outside, 'old'), binaryDigest: sha256(old) }), 'need OpenCode 1.19.x'],
    [provider({ baseURL: 'http://model.invalid/v1' }), 'not a loopback endpoint'],
    [provider({ apiKey: 'dummy' }), 'no provider key is accepted'],
    [starting({ maxTurns: 4 }), 'maxTurns must be <= 3'],
    [starting({ deadlineMs: undefined }), 'has no "deadlineMs"'],
    [starting().filter((word) => word !== '--confirmed'), 'consent with --confirmed'],
    [[...starting(), '--storage', join(workspace.path, 'new/folder')], 'is inside the git tree'],
    [[...starting(), '--storage', join(outside, 'open')], 'is not private'],
    [['status'], 'has no session'],
  ] as const)
    expect(await refusal(...args)).toContain(cause);

  await json(...starting());
  expect(await refusal(...starting(), '--storage', join(outside, 'other'))).toContain(
    'has claimed this project',
  );
  expect(await refusal('run', ...withProfile({ maxSteps: 5 }))).toContain('the profile has changed');
  expect(await refusal(...request('pause', 7))).toContain('the revision 7 is stale');
  const id = randomUUID();
  const answers = await Promise.all([1, 2, 3].map(() => json(...request('pause', 1, id))));
  expect(answers.filter(({ repeated }) => !repeated)).toHaveLength(1);
  expect(await refusal(...request('stop', 2, id))).toContain('was used for another request');
  expect(await json('status')).toMatchObject({ status: 'paused', revision: 2 });
  expect(model.requests).toEqual([]);

  rmSync(join(foundry.env.HOME ?? '', '.local'), { recursive: true });
  expect(await json('release')).toEqual({ released: true });
  expect(await workspace.refusal('verify')).toContain('Not verified');
});
