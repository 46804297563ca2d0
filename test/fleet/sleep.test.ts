import type { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { signalProcess } from '#host/processes/capture';
import { freezeTree } from '#test/fleet';
import { TestFoundry } from '#test/foundry';
import { isAlive } from '#test/processes';
import { CHECK, FIX, HANG, type ProjectOptions, resultFile, TestProject } from '#test/project';
import { writeFiles } from '#test/scratch';
import { until } from '#test/wait';

const LIMIT_SECS = 10;
const LATE_WAKE_MS = 2500;
/** Beyond the deadline, the idle limit, the job lock and a worker's allowed silence. */
const SLEEP_MS = (LIMIT_SECS + 1) * 1000;

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.prepare();
  foundry.write('pacing.json', { max_running: 6 });
  await foundry.up();
});

const freezeFoundry = () => freezeTree(Number(foundry.read('foundryd.lock')));
const claimsOf = (id: string) => foundry.read(`runs/${id}/journal.jsonl`).match(/^\{"type":"claim"/gm) ?? [];

interface Task {
  project: TestProject;
  id: string;
}

async function pausedTask(project: TestProject): Promise<Task> {
  const id = await project.submit();
  await project.pausedAt('work');
  return { project, id };
}

/** A project whose remote is reached through an `ssh` that finds no host, twice, once `offline` exists. */
async function projectWithRemote(options: ProjectOptions, service: string): Promise<TestProject> {
  const project = await TestProject.create(foundry, { ...options, registry: { push: true } });
  const { notes, repository } = project;
  writeFiles(notes, {
    ssh: `#!/bin/sh
cd "${notes}"
case "$2" in ${service}*) if [ -e offline ] && [ "$(cat refusals | wc -l)" -lt 2 ]; then
  echo >> refusals; echo "ssh: Could not resolve hostname $1" >&2; exit 255
fi; esac
exec sh -c "git \${2#git-}"`,
    refusals: '',
  });
  repository.git('clone', '--quiet', '--bare', '.', join(notes, 'remote.git'));
  repository.git('remote', 'add', 'origin', `remote.invalid:${join(notes, 'remote.git')}`);
  repository.git('config', 'core.sshCommand', join(notes, 'ssh'));
  repository.git('config', 'ssh.variant', 'simple');
  return project;
}

describe('after all of Foundry has slept', () => {
  let second: ChildProcess;
  let tasks: Record<'quiet' | 'cutOff' | 'check' | 'fetch' | 'push', Task>;

  beforeAll(async () => {
    second = (await foundry.serve('worker')).child;
    const execute = `pause work; ${FIX}`;
    const create = (options: ProjectOptions) => TestProject.create(foundry, options).then(pausedTask);
    const brokenConnection = resultFile({ error: { kind: 'transient', message: 'connection reset' } });
    const failsOnce = `[ -e $NOTES/go-work ] || { $NOTES/pause work; exit 1; }; ${CHECK.command}`;
    const [cutOff, check, fetch, push] = await Promise.all([
      create({ execute: `if [ $TURN = 1 ]; then pause work; ${brokenConnection}; exit 1; fi; ${FIX}` }),
      create({ config: { checks: [{ name: 'test', command: failsOnce }] } }),
      projectWithRemote({ execute }, 'git-upload-pack').then(pausedTask),
      projectWithRemote({ execute }, 'git-receive-pack').then(pausedTask),
    ]);
    const quiet = await create({
      // It goes on in silence after the wake, so that its keeper has time to judge it.
      execute: `pause work; sleep 1; ${FIX}`,
      provider: { idle_secs: 5 },
      registry: { timeout_secs: LIMIT_SECS },
    });
    tasks = { quiet, cutOff, check, fetch, push };

    const frozen = freezeFoundry();
    const lateSleepers = freezeTree(second.pid ?? Number.NaN);
    for (const { project } of Object.values(tasks)) writeFiles(project.notes, { offline: '', 'go-work': '' });
    await sleep(SLEEP_MS);
    for (const pid of frozen) signalProcess(pid, 'SIGCONT');
    // One worker is slow to wake, and the other must leave its runs alone.
    await sleep(LATE_WAKE_MS);
    for (const pid of lateSleepers) signalProcess(pid, 'SIGCONT');
  });

  afterAll(() => new Promise((resolve) => second.once('exit', resolve).kill()));

  test('a task lands with one launch, under the claim that it had', async () => {
    const { project, id } = tasks.quiet;
    expect((await foundry.settled(id)).state).toBe('landed');
    expect(project.launches).toEqual(['execute', 'review']);
    expect(claimsOf(id)).toHaveLength(1);
  });

  test('a broken connection to the model uses up none of the waits', async () => {
    const { project, id } = tasks.cutOff;
    const waiting = await until('it waits', () => {
      const items: { id: string; not_before?: string }[] = JSON.parse(foundry.read('work-items.json')).items;
      return items.find((item) => item.id === id && item.not_before);
    });
    expect(waiting).not.toHaveProperty('transient_faults');
    expect((await foundry.settled(id)).state).toBe('landed');
    expect(project.launches).toEqual(['execute', 'execute', 'review']);
  });

  test('a check that failed across the sleep is run again, and costs no repair', async () => {
    const { project, id } = tasks.check;
    expect((await foundry.settled(id)).state).toBe('landed');
    expect(project.launches).toEqual(['execute', 'review']);
    expect(claimsOf(id)).toHaveLength(1);
  });

  test.each(['fetch', 'push'] as const)('a %s waits for the network', async (name) => {
    const { project, id } = tasks[name];
    expect((await foundry.settled(id)).state).toBe('landed');
    expect(project.note('refusals')).toBe('\n\n');
    expect(project.note('remote.git/refs/heads/main').trim()).toBe(project.repository.trunk);
    expect(claimsOf(id)).toHaveLength(1);
  });
});

test('after a reboot, the task goes on in the worktree that it had', async () => {
  const { project, id } = await pausedTask(
    await TestProject.create(foundry, {
      execute: `if [ $TURN = 1 ]; then echo early > early.txt; touch "$NOTES/at-work"; ${HANG}; fi; ${FIX}`,
    }),
  );
  const everything = freezeFoundry();
  expect(everything).toContain(project.agentPids[0]);
  for (const pid of everything) signalProcess(pid, 'SIGKILL');
  await until('all are dead', () => !everything.some(isAlive));

  await foundry.up();
  expect((await foundry.settled(id)).state).toBe('landed');
  expect(project.launches).toEqual(['execute', 'execute', 'review']);
  expect(project.repository.git('show', 'main:early.txt')).toBe('early');
});
