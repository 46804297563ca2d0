import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { isAlive } from '#test/processes';
import { FIX, TestProject, verdict } from '#test/project';
import { atEnd, scratchFolder } from '#test/scratch';
import { until } from '#test/wait';

const mayMount = process.platform === 'linux' && process.getuid?.() === 0;
const asRoot = mayMount ? test : test.skip;

/** A Foundry whose whole home, Redis and worktrees included, is on a tmpfs of 32 MB. */
async function onSmallDisk() {
  const disk = join(scratchFolder(), 'disk');
  mkdirSync(disk);
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=32m', 'tmpfs', disk]);
  atEnd(() => execFileSync('umount', ['--lazy', disk]));
  const env = { FOUNDRY_HOME: join(disk, 'home'), FOUNDRY_MIN_FREE_DISK_GB: '1' };
  const foundry = await TestFoundry.start({ env, privateRedis: true });
  const fill = () =>
    expect(() => writeFileSync(join(disk, 'ballast'), Buffer.alloc(32 * 2 ** 20))).toThrow('ENOSPC');
  return { foundry, disk, fill, makeRoom: () => rmSync(join(disk, 'ballast')) };
}

asRoot(
  'on a full disk calls fail clearly, the stores stay whole, and work goes on once there is room',
  async () => {
    const { foundry, fill, makeRoom } = await onSmallDisk();
    const project = await TestProject.create(foundry, {
      execute: `${FIX}; echo $TURN > turn.txt; pause work`,
    });
    const [running, waiting] = [await project.submit(), await project.submit()];
    await project.pausedAt('work');
    const stores = () =>
      readdirSync(foundry.home)
        .filter((name) => /\.(json|tmp)$/.test(name))
        .map((name) => [name, readFileSync(join(foundry.home, name), 'utf8')]);
    const before = stores();
    fill();
    project.release('work');

    for (const args of [
      ['task', project.name, 'More'],
      ['pacing', 'pause'],
      ['pacing', 'set', '--max-running', '3'],
      ['queue', 'hold', waiting],
    ]) {
      expect(await foundry.cli(args)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/^[^\n]*(no space left|free space)[^\n]*\n$/),
      });
    }
    expect((await foundry.json(['queue'])).items).toMatchObject([{ id: running }, { id: waiting }]);
    expect(stores()).toEqual(before);

    makeRoom();
    for (const id of [running, waiting]) expect((await foundry.settled(id)).state).toBe('landed');
    expect(project.launches).toEqual(['execute', 'review', 'execute', 'review']);
    expect(await foundry.json(['fsck'])).toMatchObject({ ok: true });
  },
);

asRoot('an answer or a check that a full disk spoilt is asked for again, and costs no repair', async () => {
  const { foundry, fill, makeRoom } = await onSmallDisk();
  // Its complaint cannot be saved either, so `head` may end by SIGPIPE.
  const command =
    'echo $PPID > $NOTES/witness; $NOTES/pause check; head -c 100000 /dev/zero > built; code=$(($? != 0)); echo $code >> $NOTES/checks; exit $code';
  const project = await TestProject.create(foundry, {
    config: { checks: [{ name: 'build', command }] },
    review: `pause review; ${verdict({ verdict: 'complete' })}`,
  });
  const id = await project.submit();
  await project.pausedAt('check');
  fill();
  project.release('check');
  await until(
    'its keeper has seen the check fail',
    () => project.note('checks') && !existsSync(`/proc/${project.note('witness').trim()}`),
  );
  makeRoom();
  await project.pausedAt('review');
  fill();
  project.release('review');
  await until('the reviewer has ended', () => !project.agentPids.some(isAlive));
  makeRoom();
  expect((await foundry.settled(id)).state).toBe('landed');
  expect([project.note('checks'), project.launches]).toEqual(['1\n0\n', ['execute', 'review', 'review']]);
});

asRoot('queued work waits while the disk is low, and starts when there is room', async () => {
  const { foundry, disk, makeRoom } = await onSmallDisk();
  const project = await TestProject.create(foundry);
  await foundry.client.pausePacing({ operator_origin: 'test' });
  const id = await project.submit();
  writeFileSync(join(disk, 'ballast'), Buffer.alloc(30 * 2 ** 20));
  await foundry.client.resumePacing({ operator_origin: 'test' });
  expect(await foundry.item(id)).toMatchObject({
    state: 'queued',
    reason: expect.stringMatching(/^low disk: .*make room/),
  });
  makeRoom();
  expect((await foundry.settled(id)).state).toBe('landed');
});
