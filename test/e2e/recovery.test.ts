import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { connectRedis, redisAddress } from '#lanes/redis';
import { resolveHome } from '#stores/home';
import { TestFoundry } from '#test/foundry';
import { isAlive, parentOf } from '#test/processes';
import { CHECK, FIX, TestProject } from '#test/project';
import { writeFiles } from '#test/scratch';
import { until } from '#test/wait';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

const execute = `echo begun >> begun.txt; pause work; ${FIX}`;
const claimsOf = (id: string) =>
  foundry.read(`runs/${id}/journal.jsonl`).match(/"type":"claim"/g)?.length ?? 0;

/** Submits a task and waits until one of its processes is at `pause work`. */
async function pausedTask(project: TestProject): Promise<string> {
  const id = await project.submit();
  await project.pausedAt('work');
  return id;
}

function keeperOf(id: string, session: string): number {
  const sessions = join(foundry.home, 'runs', id, 'sessions');
  const folder = readdirSync(sessions).find((name) => name.includes(session)) ?? '';
  return Number(readFileSync(join(sessions, folder, 'lock'), 'utf8'));
}

async function expectLandedOnce(project: TestProject, id: string, launches = ['execute', 'review']) {
  project.release('work');
  expect(await foundry.settled(id)).toMatchObject({
    state: 'landed',
    landed_commit: project.repository.trunk,
  });
  expect(project.launches).toEqual(launches);
  expect(project.repository.git('rev-list', '--count', 'main')).toBe('2');
  const events = await until('the settlement is logged', () => {
    const logged = foundry.events({ project: project.name });
    return logged.at(-1)?.event_type === 'work_item_settled' ? logged : undefined;
  });
  const count = (type: string) => events.filter(({ event_type }) => event_type === type).length;
  expect(new Set(events.map((event) => event.id)).size).toBe(events.length);
  expect(['work_item_started', 'task_run_completed', 'agent_session_ended'].map(count)).toEqual([
    1,
    1,
    launches.length,
  ]);
}

describe('a worker that is killed with SIGKILL is replaced', () => {
  async function killWorkerAndAwaitTakeover(id: string) {
    const [worker, claims] = [foundry.pidOf('worker'), claimsOf(id)];
    process.kill(worker, 'SIGKILL');
    await until('another worker claims the run', () => claimsOf(id) > claims);
    expect(foundry.pidOf('worker')).not.toBe(worker);
  }

  test('while its agent runs, and the task lands with one launch of that agent', async () => {
    const project = await TestProject.create(foundry, { execute });
    const id = await pausedTask(project);
    await killWorkerAndAwaitTakeover(id);
    expect(project.agentPids.map(isAlive)).toEqual([true]);
    await expectLandedOnce(project, id);
  });

  test('while a check runs, and no check runs twice', async () => {
    const checks = [
      { name: 'a', command: 'echo a >> $NOTES/ran' },
      { name: 'b', command: `echo b >> $NOTES/ran; $NOTES/pause work; ${CHECK.command}` },
    ];
    const project = await TestProject.create(foundry, { config: { checks } });
    const id = await pausedTask(project);
    await killWorkerAndAwaitTakeover(id);
    await expectLandedOnce(project, id);
    expect(project.note('ran')).toBe('a\nb\n');
  });

  test('just as trunk has moved, and the commit lands once', async () => {
    const project = await TestProject.create(foundry);
    writeFiles(project.repository.path, {
      '.git/hooks/post-merge': `#!/bin/sh\n${project.notes}/pause work\n`,
    });
    const id = await pausedTask(project);
    await killWorkerAndAwaitTakeover(id);
    await expectLandedOnce(project, id);
  });
});

test('a frozen worker loses the run to another, and records nothing when it wakes', async () => {
  const project = await TestProject.create(foundry, { execute });
  const id = await pausedTask(project);
  const frozen = foundry.pidOf('worker');
  process.kill(frozen, 'SIGSTOP');
  const second = foundry.launch(['serve', 'worker']);
  try {
    await until('the second worker claims the run', () => claimsOf(id) > 1).finally(() =>
      process.kill(frozen, 'SIGCONT'),
    );
    await expectLandedOnce(project, id);
  } finally {
    second.child.kill();
  }
  expect(await second.finished).toMatchObject({ code: 0, stdout: expect.stringContaining('settled a run') });
});

test('when a keeper is killed, its agent is ended before another carries on in the same worktree', async () => {
  const project = await TestProject.create(foundry, { execute });
  const id = await pausedTask(project);
  process.kill(keeperOf(id, 'agent-1'), 'SIGKILL');
  await until('a second agent starts', () => project.launches.length === 2);
  expect(project.agentPids.map(isAlive)).toEqual([false, true]);
  await expectLandedOnce(project, id, ['execute', 'execute', 'review']);
  expect(project.repository.show('main', 'begun.txt')).toBe('begun\nbegun');
});

test('a shutdown that signals a check and its keeper together costs no repair', async () => {
  const project = await TestProject.create(foundry, {
    config: { checks: [{ name: 'test', command: 'echo $$ > $NOTES/check; exec $NOTES/pause work' }] },
  });
  const id = await pausedTask(project);
  const keeper = keeperOf(id, 'check-0-1');
  for (const pid of [keeper, Number(project.note('check'))]) process.kill(pid, 'SIGTERM');
  await until('the keeper has gone', () => !isAlive(keeper));
  await expectLandedOnce(project, id);
});

test('a follower enforces the deadline when the keeper is frozen', async () => {
  const project = await TestProject.create(foundry, { execute, registry: { timeout_secs: 3 } });
  const id = await pausedTask(project);
  const keeper = keeperOf(id, 'agent-1');
  process.kill(keeper, 'SIGSTOP');
  expect((await foundry.settled(id)).reason).toContain('deadline');
  expect([keeper, ...project.agentPids].filter(isAlive)).toEqual([]);
});

test("a lander that is killed in mid-move leaves git's locks, which its successor clears", async () => {
  const project = await TestProject.create(foundry);
  // The hook runs while git holds the lock on trunk's ref, after it has updated the checkout's files.
  const hook = `#!/bin/sh\n[ "$1" = prepared ] && grep -q refs/heads/main || exit 0\necho $PPID > ${project.notes}/git\n${project.notes}/pause work\n`;
  writeFiles(project.repository.path, { '.git/hooks/reference-transaction': hook });
  const id = await pausedTask(project);
  const keeper = keeperOf(id, 'move-0-1');
  const git = Number(project.note('git'));
  const lander = parentOf(git);
  const doomed = [git, lander, parentOf(lander), keeper];
  for (const pid of doomed) process.kill(pid, 'SIGSTOP');
  for (const pid of doomed) process.kill(pid, 'SIGKILL');
  await expectLandedOnce(project, id);
  expect(project.repository.git('status', '--porcelain')).toBe('');
});

test('after Redis is flushed, the running and the waiting item both land', async () => {
  const project = await TestProject.create(foundry, { execute });
  const ids = [await pausedTask(project), await project.submit()];
  const redis = connectRedis(redisAddress(resolveHome(foundry.env), foundry.env));
  await redis.flushall();
  await until(
    'the lane has its cap, and the worker its job',
    async () =>
      (await redis.hget('bull:interactive:meta', 'concurrency')) === '2' &&
      (await redis.keys(`bull:worker-*:${ids[0]}-1:lock`)).length === 1,
  );
  redis.disconnect();
  project.release('work');
  expect(await Promise.all(ids.map(async (id) => (await foundry.settled(id)).state))).toEqual([
    'landed',
    'landed',
  ]);
  expect(project.launches).toEqual(['execute', 'review', 'execute', 'review']);
});

test('`foundry task` keeps following through `down` and `up`, which leave the agent running', async () => {
  const project = await TestProject.create(foundry, { execute });
  const task = foundry.launch(['task', project.name, 'Fix the app']);
  await project.pausedAt('work');
  expect((await foundry.cli(['down'])).stdout).toContain('1 item left running');
  expect(project.agentPids.map(isAlive)).toEqual([true]);
  await foundry.up();
  await expectLandedOnce(project, /wi_\w+/.exec(task.output.stdout)?.[0] ?? '');
  expect(await task.finished).toMatchObject({ code: 0, lastLine: expect.stringMatching(/^Landed as/) });
});

test.each([
  ['with the daemon up', false],
  ['after a plain `down`', true],
])('`down --now` %s stops the agent and keeps its work', async (_when, alreadyDown) => {
  const project = await TestProject.create(foundry, { execute });
  const [running, waiting] = [await pausedTask(project), await project.submit()];
  if (alreadyDown) await foundry.cli(['down']);
  expect((await foundry.cli(['down', '--now'])).code).toBe(0);
  expect(project.agentPids.map(isAlive)).toEqual([false]);

  project.release('work');
  await foundry.up();
  const item = await foundry.settled(running);
  expect(item).toMatchObject({ state: 'preserved', reason: 'stopped by `foundry down --now`' });
  expect(project.repository.show(item.preservation_ref, 'begun.txt')).toBe('begun');
  expect((await foundry.settled(waiting)).state).toBe('landed');
});
