import { expect, test } from '@jest/globals';
import { say } from '#test/chaos/run';
import { addMission, campaignIn, formationsOf, missionProject, step } from '#test/mission';
import { allLanded, foundryFor, statesOf, submitAll } from '#test/night';
import { verdict } from '#test/project';
import { timed } from './measure';

const WAIT = 'sleep 10';

test('a mission of 12 tasks in 3 repositories takes at most 1.5 times as long as 3 tasks in series', async () => {
  const foundry = await foundryFor(12);
  // Every agent takes 10 s: each coder, each reviewer and each formation.
  const project = () =>
    missionProject(foundry, WAIT, {
      review: `${WAIT}; ${verdict({ verdict: 'complete' })}`,
      plan: `${WAIT}; cat "$NOTES/answer-$TURN" 2>/dev/null || ${verdict({ decision: 'done', reason: 'all is there' })}`,
    });
  const [alone, ...projects] = await Promise.all([project(), project(), project(), project()]);
  const [series] = await timed(async () => {
    for (const name of ['one', 'two', 'three']) {
      const ids = await submitAll(alone, [`Add ${name}`]);
      expect(await statesOf(foundry, ids)).toEqual(allLanded(ids));
    }
  });

  // Four chains of three, each of which passes through every repository.
  const plan = [0, 1, 2, 3].flatMap((chain) =>
    [0, 1, 2].map((link) =>
      step(
        `c${chain}l${link}`,
        projects[(chain + link) % 3] ?? alone,
        ...(link > 0 ? [`c${chain}l${link - 1}`] : []),
      ),
    ),
  );
  const name = await addMission(foundry, projects, [plan], { budget: { max_parallel: 12 } });
  const [mission, campaign] = await timed(async () => {
    await foundry.client.advanceCampaign({ name });
    expect((await foundry.cli(['campaign', 'follow', name])).code).toBe(0);
    return campaignIn(foundry, name, 'completed');
  });
  say(
    `a mission of 12 tasks: ${mission.toFixed(0)} ms against ${series.toFixed(0)} ms, ${(mission / series).toFixed(2)} times`,
  );
  expect([campaign.cycles_landed, formationsOf(projects[0])]).toEqual([12, 2]);
  expect(mission / series).toBeLessThanOrEqual(1.5);
}, 600_000);
