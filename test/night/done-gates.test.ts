import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { addMission, campaignIn, missionProject } from '#test/mission';
import { verdict } from '#test/project';
import { until } from '#test/wait';

const gate = (command: string, more: object = {}) => ({ kind: 'gate', command, ...more });
const setUpAs = (name: string) => ({
  files: { 'app.txt': 'fixed\n', [`${name}.txt`]: name, '.gitignore': 'built\n' },
  config: { setup: [`echo ${name} > built`] },
});

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

test('gates run where they say, tried or in a formation, which reads every trunk and outlives its worker', async () => {
  const api = await missionProject(foundry, '', {
    ...setUpAs('api'),
    plan: `ls */api.txt */web.txt */built > "$NOTES/seen" 2>/dev/null; pause formation; ${verdict({ decision: 'escalate', reason: 'look' })}`,
  });
  const web = await missionProject(foundry, '', setUpAs('web'));
  const name = await addMission(foundry, [api, web], [], {
    done_evidence: [
      gate(`cat ${api.name}/built ${web.name}/built; echo edited > ${web.name}/web.txt`, {
        all_projects: true,
      }),
      gate('grep api built', { project: web.name }),
      gate('grep api built'),
      gate(`grep -x web ${web.name}/web.txt && ! grpe old`, { all_projects: true }),
    ],
  });

  const tried = await foundry.cli(['campaign', 'try-gates', name, '--json']);
  expect([tried.code, JSON.parse(tried.stdout).gates]).toMatchObject([
    1,
    [
      { name: 'done-1 over all projects', state: 'green', output: expect.stringMatching(/^api\nweb/) },
      { name: `done-2 in ${web.name}`, state: 'red' },
      { name: `done-3 in ${api.name}`, state: 'green' },
      { state: 'looks wrong', doubt: 'a command was not found' },
    ],
  ]);
  expect([api.launches, await foundry.json(['campaign', 'show', name])]).toMatchObject([
    [],
    { status: 'staged', cycles_completed: 0, failing_gates: [] },
  ]);

  await foundry.client.advanceCampaign({ name });
  await api.pausedAt('formation');
  const workspaces = join(String(api.payloads('agent_session_started')[0]?.working_dir), '../..');
  const found = [await foundry.cli(['fsck']), await foundry.cli(['reconcile'])];
  expect([readdirSync(workspaces).length, ...found.map(({ code }) => code)]).toEqual([1, 0, 0]);
  expect(found[1]?.stdout).not.toContain('-all');
  process.kill(foundry.pidOf('worker'), 'SIGKILL');
  api.release('formation');
  await campaignIn(foundry, name, 'escalated');
  expect(api.note('seen').trim().split('\n').sort()).toEqual(
    [`${api.name}/api.txt`, `${web.name}/web.txt`].sort(),
  );
  expect(api.note('prompt-formation-1')).toMatch(
    new RegExp(
      `"done-2 in ${web.name}" .* failed[\\s\\S]*# Trunk of ${web.name}\\s+Its files are in ${web.name}/`,
    ),
  );
  const story = (await foundry.cli(['campaign', 'show', name])).stdout;
  expect(story.match(/grep api built.*/g)?.map((line) => line.includes('red at'))).toEqual([true, false]);
  await until('the copies are gone', () => readdirSync(workspaces).length === 0);
  expect(api.launches).toEqual(['formation']);
});

test("a gate over a sandboxed project and another runs in a sandbox, and so does the other's setup", async () => {
  const api = await missionProject(foundry, '', { registry: { sandbox: true } });
  const reachesOut = `if [ -e ${api.repository.path}/app.txt ]; then echo outside; else echo inside; fi`;
  const web = await missionProject(foundry, '', { config: { setup: [`${reachesOut} > built`] } });
  const command = `${reachesOut}; cat ${web.name}/built; git -C ${api.name} show HEAD:app.txt && touch ${api.name}/new ${web.name}/new && ! touch beside 2>/dev/null`;
  const definition = {
    name: 'both',
    projects: [web.name, api.name],
    mission: 'Move',
    authorized_by: 'owner',
    always_ask: true,
    done_evidence: [gate(command, { all_projects: true })],
  };
  foundry.write('both.json', definition);
  const added = await foundry.cli([
    'campaign',
    'add',
    join(foundry.home, 'both.json'),
    '--try-gates',
    '--json',
  ]);
  const said = [added.stderr, ...JSON.parse(added.stdout).warnings, (await foundry.cli(['fsck'])).stdout];
  expect(said).toEqual(Array(3).fill(expect.stringContaining('"always_ask" is not a key')));
  foundry.write('both.json', { ...definition, always_ask: undefined });
  const edit = ['campaign', 'edit', 'both', '--file', join(foundry.home, 'both.json'), '--reason', 'Stray'];
  expect((await foundry.cli(edit)).stdout).toContain('foundry campaign try-gates both');
  expect((await foundry.client.getCampaign({ name: 'both' })).campaign?.warnings).toEqual([]);
  expect([added.code, JSON.parse(added.stdout).gate_trial]).toMatchObject([
    1,
    {
      summary: expect.stringContaining('green before any work'),
      gates: [{ state: 'green', output: expect.stringMatching(/^inside\ninside\nfixed/) }],
    },
  ]);
});
