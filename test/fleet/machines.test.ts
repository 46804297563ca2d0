import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { TestFleet } from '#test/fleet';
import { canMakeNamespaces, ON_ANOTHER_MACHINE, outerPid } from '#test/namespaces';
import { isAlive } from '#test/processes';
import { FIX, TestProject } from '#test/project';
import { until } from '#test/wait';

const onLinux = canMakeNamespaces ? test : test.skip;

/** An agent runs on another machine, whose worker has died; a worker here has taken its run over. */
async function followedFromHere() {
  const fleet = await TestFleet.start();
  const machine = await fleet.serve('worker', [], { under: ON_ANOTHER_MACHINE });
  const project = await TestProject.create(fleet.foundry, {
    execute: `echo begun >> begun.txt; pause work; ${FIX}`,
  });
  const id = await project.submit();
  await project.pausedAt('work');
  const [there] = (await fleet.foundry.extensions.listWorkers({})).workers;
  const [worker = 0, keeper = 0, agent = 0] = [
    there?.pid,
    fleet.keeperOf(id, 'agent-1'),
    project.agentPids[0],
  ].map((pid) => outerPid(machine.pid, pid ?? 0));
  const here = await fleet.serve('worker');
  process.kill(worker, 'SIGKILL');
  await until('the run is taken over', () => fleet.claimsOf(id).at(-1)?.worker === here.id);
  const finish = async () => {
    project.release('work');
    const item = await fleet.foundry.settled(id);
    await machine.stop('SIGKILL');
    await fleet.stop();
    return item;
  };
  return { fleet, machine, project, id, keeper, agent, finish };
}

onLinux('an agent on another machine is followed to its end', async () => {
  const { project, finish } = await followedFromHere();
  expect((await finish()).state).toBe('landed');
  expect(project.launches).toEqual(['execute', 'review']);
});

onLinux('when a whole machine dies, its agent is carried on in the same worktree', async () => {
  const { machine, project, finish } = await followedFromHere();
  await machine.kill('SIGKILL');
  await until('a second agent starts', () => project.launches.length === 2);
  expect((await finish()).state).toBe('landed');
  expect(project.repository.show('main', 'begun.txt')).toBe('begun\nbegun');
});

onLinux('a keeper that is killed there has its agent ended there, before another starts here', async () => {
  const { project, keeper, agent, finish } = await followedFromHere();
  process.kill(keeper, 'SIGKILL');
  await until('a second agent starts', () => project.launches.length === 2);
  expect(isAlive(agent)).toBe(false);
  expect((await finish()).state).toBe('landed');
});

onLinux('an agent there that nobody can end is waited for, and not launched again', async () => {
  const { fleet, project, keeper, finish } = await followedFromHere();
  const guard = Number(execFileSync('pgrep', ['-P', String(keeper), '-f', 'foundry-guard']));
  for (const pid of [guard, keeper]) process.kill(pid, 'SIGKILL');
  // A task in another repository gives the worker here ample time to act wrongly.
  expect((await (await TestProject.create(fleet.foundry)).run()).state).toBe('landed');
  expect((await finish()).state).toBe('landed');
  expect(project.launches).toEqual(['execute', 'review']);
});

onLinux('a stop reaches an agent on another machine', async () => {
  const { fleet, project, id, agent, finish } = await followedFromHere();
  const { item } = await fleet.foundry.extensions.stopWorkItem({ id, operator_origin: 'test' });
  expect([item?.state, isAlive(agent)]).toEqual(['preserved', false]);
  expect(project.repository.show(item?.preservation_ref, 'begun.txt')).toBe('begun');
  await finish();
});
