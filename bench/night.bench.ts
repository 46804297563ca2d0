import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import pRetry from 'p-retry';
import { say } from '#test/chaos/run';
import { allLanded, FRUIT, foundryFor, launchesOf, orchard, statesOf, submitAll } from '#test/night';
import { freePort } from '#test/processes';
import { writeFiles } from '#test/scratch';
import { compare, timed } from './measure';

const TIMEOUT_MS = 1_800_000;

test(
  'eight independent tasks with a 10 s check take at most 2.6 times as long as one',
  async () => {
    const foundry = await foundryFor(8);
    const project = await orchard(foundry, 'sleep 10');
    let round = 0;
    async function land(names: readonly string[]) {
      round++;
      const ids = await submitAll(
        project,
        names.map((name) => `Add ${name}${round}`),
      );
      expect(await statesOf(foundry, ids)).toEqual(allLanded(ids));
    }
    const ratio = await compare('eight tasks with a 10 s check, and one', {
      rounds: 3,
      own: () => land(FRUIT),
      baseline: () => land(['quince']),
    });
    await foundry.cli(['down']);
    expect(ratio).toBeLessThanOrEqual(2.6);
  },
  TIMEOUT_MS,
);

/** By the task's number. The mishaps of the other tasks here are in the check, and in what the owner does. */
const MISHAPS: Record<number, string> = {
  3: 'careless carelessly',
  8: 'first to the list',
  9: 'second to the list',
  13: 'flaky',
  18: 'port',
  23: 'edited',
  28: 'busy',
  33: 'red',
  38: 'hasty carelessly',
};

const checkWith = (port: number) => `
mine() { git diff --name-only HEAD^ HEAD | grep -qx "$1.txt"; }
sleep 2
! test -e poison || exit 1
! { mine flaky && mkdir $NOTES/flaked; } || exit 1
! test -e port.txt || '${process.execPath}' -e "require('net').createServer().listen(${port}, () => setTimeout(process.exit, 500))"`;

test(
  'a night of 40 tasks, 8 at a time and one in five with a mishap, lands with no launch beyond what those need',
  async () => {
    const foundry = await foundryFor(8);
    const project = await orchard(foundry, checkWith(await freePort()));
    const { repository } = project;
    const prompts = Array.from(
      { length: 40 },
      (_none, number) => `Add ${MISHAPS[number] ?? `task${number}`}`,
    );
    const held = ['first', 'second', 'busy', 'red'];
    project.setNote('gated');
    for (const prompt of prompts)
      if (!held.includes(prompt.split(' ')[1] ?? '')) project.release(prompt.split(' ')[1] ?? '');
    writeFiles(repository.path, { 'edited.txt': 'a draft\n' });

    const reaches = async (name: string) => {
      while (!project.isPausedAt(name)) await sleep(100);
    };
    // Foundry moves the same checkout, so the owner's git can find it locked.
    const asOwner = (action: () => unknown) => pRetry(action, { retries: 10, minTimeout: 50 });
    async function owner(ids: string[]) {
      await Promise.all([reaches('first'), reaches('second')]);
      for (const name of ['first', 'second']) project.release(name);
      await reaches('busy');
      project.release('busy');
      for (let commits = 0; commits < 10; commits++)
        await sleep(1500).then(() => asOwner(() => repository.commit({ 'other.txt': `${commits}` })));
      while ((await foundry.item(ids[23] ?? '')).retry_obstacle !== 'checkout') await sleep(100);
      rmSync(join(repository.path, 'edited.txt'));
      await reaches('red');
      await asOwner(() => repository.commit({ poison: '' }));
      project.release('red');
      while (project.payloads('project_held').length === 0) await sleep(200);
      await asOwner(
        () =>
          repository.git('rm', '--quiet', '--ignore-unmatch', 'poison') +
          repository.git('commit', '--message', 'Mend trunk'),
      );
    }
    const [ms, ids] = await timed(async () => {
      const submitted = await submitAll(project, prompts);
      await owner(submitted);
      const isOver = async () =>
        (await foundry.client.listWorkItems({})).items.every(
          ({ settled_at, retry_at }) => settled_at && !retry_at,
        );
      while (!(await isOver())) await sleep(500);
      return submitted;
    });
    const states = await statesOf(foundry, ids);
    const waits = project
      .payloads('work_item_settled')
      .flatMap(({ retry }) => (retry as { obstacle: string } | undefined)?.obstacle ?? []);
    const flakes = (await foundry.client.getPacing({})).pacing?.projects[0]?.flaky_checks;
    say(
      `a night of 40 tasks: ${(ms / 1000).toFixed(0)} s, ${JSON.stringify({ launches: launchesOf(project), waits, flakes })}`,
    );
    await foundry.cli(['down']);
    expect(states).toEqual(allLanded(ids));
    // Two findings and one conflict each need a turn and a review. A task that starts on the red trunk needs a turn to find that out.
    const causes = project.payloads('retry_requested').map(({ cause = 'red trunk' }) => cause);
    const onRedTrunk = causes.filter((cause) => cause === 'red trunk').length;
    expect(causes.filter((cause) => cause !== 'red trunk').sort()).toEqual([
      'conflict',
      'finding',
      'finding',
    ]);
    say(`repairs: ${causes.join(', ')}`);
    expect(launchesOf(project)).toEqual({ execute: 43 + onRedTrunk, review: 43 });
  },
  TIMEOUT_MS,
);
