import { beforeAll, expect, test } from '@jest/globals';
import type { TestFoundry } from '#test/foundry';
import { addMission, campaignIn, formationsOf, missionProject, step } from '#test/mission';
import { foundryFor } from '#test/night';
import { verdict } from '#test/project';
import { until } from '#test/wait';

const QUESTION = verdict({ verdict: 'blocked_on_decision', finding: 'Which port?', options: ['80', '443'] });

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryFor(4);
});

const statesOf = async (name: string) =>
  Object.fromEntries(
    (await foundry.client.getCampaign({ name })).campaign?.plan?.objectives.map(({ id, state }) => [
      id,
      state,
    ]) ?? [],
  );

test('a plan is shown, and then runs side by side across projects, around a question, with two formations', async () => {
  const api = await missionProject(foundry, '[ $ID != client ] || pause client');
  const web = await missionProject(foundry, '[ $ID != port ] || pause port', {
    review: `if grep -q '^+port' "$PROMPT" && ! grep -q 'Use 443' "$PROMPT"; then ${QUESTION}\nelse ${verdict({ verdict: 'complete' })}\nfi`,
  });
  const plan = [
    step('client', api),
    step('port', web),
    step('page', web, 'client'),
    step('proxy', api, 'port'),
  ];
  const name = await addMission(foundry, [api, web], [plan]);

  const shown = await foundry.cli(['campaign', 'plan', name]);
  expect([shown.code, shown.stdout]).toEqual([
    0,
    expect.stringContaining(`○ page, in ${web.name}, after client`),
  ]);
  expect(await foundry.json(['campaign', 'show', name])).toMatchObject({
    status: 'staged',
    cycles_completed: 0,
  });
  await foundry.cli(['campaign', 'advance', name]);
  const following = foundry.cli(['campaign', 'follow', name]);
  await Promise.all([api.pausedAt('client'), web.pausedAt('port')]);

  web.release('port');
  await until('port asks', async () => (await statesOf(name)).port === 'question');
  const [asking, ...others] = (await foundry.extensions.listInbox({})).items;
  expect([asking?.reason, others, (await foundry.json(['campaign', 'show', name])).commands[0]]).toEqual([
    'Which port?',
    [],
    `foundry queue resume ${asking?.id} --note "<your answer>"`,
  ]);
  api.release('client');
  expect((await campaignIn(foundry, name, 'escalated')).open_escalation).toMatchObject({
    question: 'port: Which port?',
    choices: ['80', '443'],
  });
  expect(await statesOf(name)).toEqual({
    client: 'landed',
    port: 'question',
    page: 'landed',
    proxy: 'waiting',
  });
  expect(await following).toMatchObject({ code: 1, stdout: expect.stringMatching(/page \(.*\): landed as/) });
  expect(web.note('prompt-of-page')).toMatch(/What came before it[\s\S]*I added client\.[\s\S]*\n\+client\n/);

  await foundry.cli(['queue', 'resume', asking?.id ?? '', '--note', 'Use 443']);
  expect(await campaignIn(foundry, name, 'completed')).toMatchObject({
    cycles_completed: 4,
    cycles_landed: 4,
  });
  const added = (project: typeof api) =>
    project.repository.git('log', '--reverse', '--format=%s', 'main').split('\n').slice(1);
  expect([added(api), added(web), formationsOf(api)]).toEqual([
    ['Add client', 'Add proxy'],
    ['Add page', 'Add port'],
    2,
  ]);
  const story = (await foundry.cli(['campaign', 'show', name])).stdout;
  expect(story).toMatch(/✓ client .*landed[\s\S]*· ✓ page .*client +landed/);
  expect(story).toMatch(/formation +\d[\s\S]*coding +\d[\s\S]*checks +\d[\s\S]*review +\d[\s\S]*landing +\d/);
});

test('each plan waits for approval, and a failed cycle is planned again from its preserved work', async () => {
  const api = await missionProject(foundry, 'echo "$TURN" >> turns.txt', {
    config: { repairs: 0 },
    review: `if [ $TURN = 1 ]; then ${verdict({ verdict: 'defect', diagnosis: 'it leaks' })}\nelse ${verdict({ verdict: 'complete' })}\nfi`,
  });
  const plan = [step('client', api), step('docs', api, 'client')];
  const name = await addMission(foundry, [api], [[step('wrong', api)], plan, plan], {
    approve_plans: true,
    budget: { max_cycles: 2 },
  });
  const proposal = async (formations: number) => {
    await until('it has formed', () => formationsOf(api) === formations);
    return (await campaignIn(foundry, name, 'escalated')).proposed_plan?.made_at ?? '';
  };
  const approve = (madeAt: string) => foundry.cli(['campaign', 'approve', name, '--made-at', madeAt]);
  await foundry.client.advanceCampaign({ name });
  const first = await proposal(1);
  await foundry.cli(['campaign', 'resume', name, '--advance']);
  await foundry.cli(['campaign', 'decide', name, '--decision', 'Begin with the client', '--advance']);
  const second = await proposal(2);
  expect(api.note('prompt-formation-2')).toMatch(
    /Begin with the client\s+That answers: Shall this plan[\s\S]*Add wrong/,
  );
  expect([(await approve(first)).stderr, api.launches]).toEqual([
    expect.stringContaining('another plan since'),
    ['formation', 'formation'],
  ]);

  await approve(second);
  await approve(await proposal(3));
  expect(api.note('prompt-formation-3')).toMatch(
    /client .*not landed: it leaks[\s\S]*Preserved work that trunk lacks: client/,
  );
  expect((await campaignIn(foundry, name, 'escalated')).open_escalation?.reason).toBe(
    'the cycle budget is spent (2 of 2)',
  );
  await foundry.cli(['campaign', 'resume', name, '--add-cycles', '1']);
  await campaignIn(foundry, name, 'completed');
  const { items } = await foundry.client.listWorkItems({ project: api.name, state: 'cancelled' });
  expect([
    api.repository.show('main', 'turns.txt'),
    formationsOf(api),
    items.map(({ reason }) => reason),
  ]).toEqual(['1\n2\n3', 4, [expect.stringContaining('carried forward')]]);
});
