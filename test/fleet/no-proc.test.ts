import { spawnSync } from 'node:child_process';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { signalProcess } from '#host/processes/capture';
import { type FleetMember, freezeTree, TestFleet } from '#test/fleet';
import { withoutProc } from '#test/namespaces';
import { isAlive } from '#test/processes';
import { FIX, HANG, TestProject } from '#test/project';
import { scratchFolder } from '#test/scratch';
import { until } from '#test/wait';

const [unshare = '', ...flags] = withoutProc(scratchFolder());
const canHideProc = spawnSync(unshare, [...flags, 'ps', '-p', '1']).status === 0;

(canHideProc ? describe : describe.skip)('without /proc', () => {
  let fleet: TestFleet;
  let worker: FleetMember;

  /** Node finds its own path through /proc, unless it is started by that path. */
  const startWorker = (host: string) =>
    fleet.serve('worker', [], {
      env: { PATH: `${fleet.foundry.env.PATH}:/usr/bin:/bin` },
      under: [
        ...withoutProc(scratchFolder()),
        'sh',
        '-c',
        'hostname "$0" && exec "$@"',
        host,
        process.execPath,
      ],
    });

  beforeAll(async () => {
    fleet = await TestFleet.start();
    worker = await startWorker('at-home');
  });

  test('descendants are found by marker, by group and by parentage', async () => {
    const project = await TestProject.create(fleet.foundry, {
      execute: `ls /proc > "$NOTES/proc"; echo listed >> "$NOTES/proc"
(setsid sleep 600 & echo $! >> "$NOTES/strays")
(env -i sleep 600 & echo $! >> "$NOTES/strays")
env -i setsid sleep 600 & echo $! >> "$NOTES/strays"
until grep -qs "\\"$!\\"" "\${FOUNDRY_RESULT_FILE%/*}/processes.json"; do sleep 0.05; done
${FIX}`,
    });
    expect((await project.run()).state).toBe('landed');
    expect(project.note('proc')).toBe('listed\n');
    const strays = project.note('strays').trim().split('\n').map(Number);
    expect(strays.map(isAlive)).toEqual([false, false, false]);
  });

  test('an agent that has lost its keeper and guard is ended, though the host name has changed', async () => {
    const project = await TestProject.create(fleet.foundry, {
      execute: `if [ $TURN = 1 ]; then touch "$NOTES/at-work"; ${HANG}; fi; ${FIX}`,
    });
    const id = await project.submit();
    await project.pausedAt('work');
    const [agent = 0] = project.agentPids;
    await worker.stop();
    const keeper = fleet.keeperOf(id, 'execute');
    const session = freezeTree(keeper);
    const isGuard = (pid: number) =>
      spawnSync('ps', ['-o', 'args=', '-p', String(pid)]).stdout.includes('foundry-guard');
    for (const pid of session.reverse())
      signalProcess(pid, pid === keeper || isGuard(pid) ? 'SIGKILL' : 'SIGCONT');
    await until('the keeper is dead', () => !isAlive(keeper));
    expect(isAlive(agent)).toBe(true);

    await startWorker('in-a-cafe');
    expect((await fleet.foundry.settled(id)).state).toBe('landed');
    expect(isAlive(agent)).toBe(false);
  });
});
