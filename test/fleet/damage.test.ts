// A damaged file or a runaway process costs no work and no money, and is named.
import { readdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { CHECK, FIX, resultFile, TestProject, verdict } from '#test/project';
import { until } from '#test/wait';

const waitsBecause = (foundry: TestFoundry, id: string, reason: string) =>
  until(`${id} waits because of "${reason}"`, async () => {
    const item = await foundry.item(id);
    return item.state === 'queued' && item.reason.includes(reason) ? item : undefined;
  });

const findingsOf = async (foundry: TestFoundry): Promise<string> =>
  JSON.stringify((await foundry.json(['fsck'])).findings);

describe('with the daily cap spent by a first turn', () => {
  const costly = resultFile({ usage: { cost_usd: 500 } });

  test('red work waits with its workspace, and goes on when the cap is raised', async () => {
    const foundry = await TestFoundry.start();
    await foundry.cli(['pacing', 'set', '--daily-usd', '1']);
    const project = await TestProject.create(foundry, {
      execute: `if [ $TURN = 1 ]; then touch begun; ${costly}; else ${FIX}; fi`,
    });
    const id = await project.submit();
    expect((await waitsBecause(foundry, id, 'daily budget spent')).spend?.usd).toBe(500);
    expect(project.launches).toEqual(['execute']);
    await foundry.cli(['pacing', 'set', '--daily-usd', 'none']);
    expect([(await foundry.settled(id)).state, project.launches]).toEqual([
      'landed',
      ['execute', 'execute', 'review'],
    ]);
    expect(project.repository.filesAt()).toContain('begun');
  });

  test('green work is reviewed, and no slip in pacing.json lifts the cap, also after a restart', async () => {
    const foundry = await TestFoundry.start();
    foundry.write('pacing.json', { daily_usd: 2, max_running: 5 });
    const project = await TestProject.create(foundry, { execute: `${FIX}; ${costly}` });
    expect((await project.run()).state).toBe('landed');
    const id = await project.submit();
    for (const text of ['{"daily_usd": "2"}', '{"daily_uds": 2}', '{"dai', '']) {
      foundry.write('pacing.json', text);
      expect((await foundry.item(id)).reason).toBe('daily budget spent');
    }
    await foundry.cli(['down']);
    await foundry.up();
    expect((await foundry.item(id)).reason).toBe('daily budget spent');
    expect((await foundry.cli(['pacing', 'show'])).stdout).toMatch(/\b5\b/);
    expect(project.launches).toEqual(['execute', 'review']);
    foundry.write('pacing.json', {});
    await until('it starts', () => project.launches.length > 2);
  });
});

test('while agents.json is broken, a running item and a queued one wait, and say why', async () => {
  const foundry = await TestFoundry.start();
  const project = await TestProject.create(foundry, { execute: `${FIX}; touch turn-$TURN; pause work` });
  const ids = [await project.submit(), await project.submit()];
  await project.pausedAt('work');
  const good = foundry.read('agents.json');
  foundry.write('agents.json', '{"providers": ');
  project.release('work');
  for (const id of ids) await waitsBecause(foundry, id, 'agents.json, line 1: not valid JSON');
  foundry.write('agents.json', good);
  for (const id of ids) expect((await foundry.settled(id)).state).toBe('landed');
  expect(project.launches).toEqual(['execute', 'review', 'execute', 'review']);
});

test('a program that writes its result and prints on until its deadline has not finished', async () => {
  const foundry = await TestFoundry.start();
  const project = await TestProject.create(foundry, {
    execute: `${FIX}; ${resultFile({})}; while :; do echo still here; sleep 0.1; done`,
    registry: { timeout_secs: 3 },
  });
  const item = await project.run();
  expect([item.state, item.failure_kind, project.launches]).toEqual(['failed', 'deadline', ['execute']]);
  expect(project.repository.show(item.preservation_ref ?? '', 'app.txt')).toBe('fixed');
});

test('an agent or a check that prints without end is ended at the limit, and the work is kept', async () => {
  const foundry = await TestFoundry.start({ env: { FOUNDRY_MAX_OUTPUT_MIB: '1' } });
  const flood = 'while :; do yes | head -c 100000; sleep 0.01; done';
  const agent = await TestProject.create(foundry, { execute: `${FIX}; trap '' TERM; ${flood}` });
  const check = await TestProject.create(foundry, {
    config: { repairs: 0, checks: [{ name: 'test', command: flood }] },
  });
  const [first, second] = await Promise.all([agent.run(), check.run()]);
  expect(first).toMatchObject({
    state: 'failed',
    reason: expect.stringContaining('limit of 1 MiB of output'),
  });
  expect(second.state).toBe('preserved');
  expect(agent.repository.show(first.preservation_ref ?? '', 'app.txt')).toBe('fixed');
});

describe('while Foundry is down under a check', () => {
  async function interrupted(damage: (runFolder: string) => void) {
    const foundry = await TestFoundry.start();
    const project = await TestProject.create(foundry, {
      config: { checks: [{ name: 'test', command: `$NOTES/pause work; ${CHECK.command}` }] },
    });
    const id = await project.submit();
    await project.pausedAt('work');
    await foundry.cli(['down']);
    const folder = join(foundry.home, 'runs', id);
    project.release('work');
    await until('the check has ended', () => exitsIn(folder).length === 2);
    damage(folder);
    return { foundry, project, id, folder };
  }

  const exitsIn = (folder: string) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('exit.json'))
      .map((name) => join(folder, name));

  test('its journal is emptied: the work is preserved, and can be resumed', async () => {
    const { foundry, project, id } = await interrupted((folder) =>
      truncateSync(join(folder, 'journal.jsonl')),
    );
    await foundry.up();
    const item = await foundry.settled(id);
    expect([item.state, item.failure_kind, project.launches]).toEqual([
      'failed',
      'journal_lost',
      ['execute'],
    ]);
    expect(project.repository.show(item.preservation_ref ?? '', 'app.txt')).toBe('fixed');
    project.script({ execute: 'true', review: verdict({ verdict: 'complete' }) });
    const resumed = await foundry.client.resumeWorkItem({ id, operator_origin: 'test' });
    expect((await foundry.settled(resumed.item?.id ?? '')).state).toBe('landed');
  });

  test('the records of its exits are cut short: they are named, and the task lands', async () => {
    const { foundry, project, id, folder } = await interrupted((each) => {
      for (const path of exitsIn(each)) truncateSync(path, 5);
    });
    const [path = ''] = exitsIn(folder);
    expect(await findingsOf(foundry)).toContain(`${path} cannot be read`);
    await foundry.up();
    expect([(await foundry.settled(id)).state, project.launches]).toEqual(['landed', ['execute', 'review']]);
    expect(foundry.read('foundryd.log')).toContain(`${path} cannot be read`);
  });
});

test('a ledger that is gone and a spend file that is cut are named by fsck and in the log', async () => {
  const foundry = await TestFoundry.start();
  await (await TestProject.create(foundry)).run();
  await foundry.cli(['down']);
  expect(await findingsOf(foundry)).toBe('[]');
  rmSync(join(foundry.home, 'work-items.json'));
  const spend = join(foundry.home, 'spend', readdirSync(join(foundry.home, 'spend')).sort().at(-1) ?? '');
  truncateSync(spend, statSync(spend).size - 10);
  const findings = await findingsOf(foundry);
  await foundry.up();
  for (const text of [findings, foundry.read('foundryd.log')]) {
    expect(text).toContain('work-items.json is missing or empty');
    expect(text).toContain(`${spend} has a torn line`);
  }
});
