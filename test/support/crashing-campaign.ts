import { expect } from '@jest/globals';
import { TestFoundry } from './foundry';
import { inCheckout } from './processes';
import { TestProject } from './project';
import { until } from './wait';

/**
 * Runs a three-cycle campaign while every service is killed after each change to the campaign or to an item's
 * state, and after each journal line that matches `crashAfter`. Returns how often that was.
 */
export async function completeThroughCrashes(crashAfter: RegExp): Promise<number> {
  const env = {
    NODE_OPTIONS: `--require "${inCheckout('test/support/crash-after-write.cjs')}"`,
    CRASH_AFTER: crashAfter.source,
  };
  const foundry = await TestFoundry.start({ env });
  const project = await TestProject.create(foundry, {
    files: { 'app.txt': 'fixed', steps: '' },
    execute: 'echo step >> steps',
    plan: `if [ "$(grep -c . steps)" = 3 ]; then echo '{"decision":"done"}'; else echo '{"decision":"advance","objective":"Add a step"}'; fi`,
  });
  const { name } = project;
  const done_evidence = [{ kind: 'gate', command: 'test "$(grep -c . steps)" = 3' }];
  await foundry.client.addCampaign({
    definition_json: JSON.stringify({
      name,
      project: name,
      mission: 'Three steps',
      authorized_by: 'owner',
      done_evidence,
    }),
  });
  // The first crash may come before the answer does.
  await foundry.client.advanceCampaign({ name }).catch(() => {});

  const settled = () => project.payloads('work_item_settled').length;
  for (let crashes = 0; settled() < 7; crashes = foundry.read('crashes').length) {
    await until(
      'the campaign gets further',
      () => settled() >= 7 || foundry.read('crashes').length > crashes,
    );
  }
  expect(JSON.parse(foundry.read('campaigns.json')).campaigns).toMatchObject([
    { status: 'completed', cycles_completed: 3, cycles_landed: 3 },
  ]);
  expect(project.launches).toEqual([
    ...Array(3).fill(['formation', 'execute', 'review']).flat(),
    'formation',
  ]);
  expect([
    project.repository.git('rev-list', '--count', 'main'),
    project.repository.branches,
    project.repository.worktreeCount,
  ]).toEqual(['4', ['main'], 1]);
  const ids = foundry.events().map(({ id }) => id);
  expect([
    new Set(ids).size,
    project.payloads('campaign_completed').length,
    project.payloads('work_item_submitted').length,
  ]).toEqual([ids.length, 1, 7]);
  return foundry.read('crashes').length;
}
