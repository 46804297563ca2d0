import { expect } from '@jest/globals';
import { TestFoundry } from './foundry';
import { ended, orchard } from './night';
import { inCheckout } from './processes';
import type { TestProject } from './project';
import { until } from './wait';

export const ONCE = ['execute', 'review'];
export const OWNER = { operator_origin: 'test' };

/** What a commit attests, once `foundry attest verify` has passed it. */
export async function attestationOf(foundry: TestFoundry, { name }: TestProject, commit = 'main') {
  const { verified, findings, attestation } = await foundry.json([
    'attest',
    'verify',
    commit,
    '--project',
    name,
  ]);
  expect({ verified, findings }).toMatchObject({ verified: true });
  return attestation;
}

/**
 * Lands approved work, undoes it, and steers another task, while every service is killed after each change to an item's
 * state and after each journal line that matches `crashAfter`. Returns how often that was.
 */
export async function actThroughCrashes(crashAfter: RegExp): Promise<number> {
  const foundry = await TestFoundry.start();
  const project = await orchard(foundry, 'true');
  const { id } = await project.run({ prompt: 'Add pear', needs_approval: true });
  await foundry.cli(['down']);
  foundry.write('campaigns.json', { version: 1, campaigns: [] });
  const preload = `--require "${inCheckout('test/support/crash-after-write.cjs')}"`;
  await foundry.up({ env: { NODE_OPTIONS: preload, CRASH_AFTER: crashAfter.source } });

  const crashes = () => foundry.read('crashes').length;
  const settlements = () => project.payloads('work_item_settled').length;
  async function reaches(goal: () => boolean) {
    for (let seen = crashes(); !goal(); seen = crashes())
      await until('it gets further', () => goal() || crashes() > seen);
  }
  /** The answer may be lost in a crash, and so may be the request. */
  const ask = (call: () => Promise<unknown>, isDone: () => boolean) =>
    until(
      'the call is taken',
      async () =>
        isDone() ||
        call().then(
          () => true,
          () => false,
        ),
    );
  const submissions = () => project.payloads('work_item_submitted').length;

  await ask(
    () => foundry.extensions.landWorkItem({ id, ...OWNER }),
    () => submissions() > 1,
  );
  await reaches(() => settlements() === 3);
  expect([project.repository.show('main', 'pear.txt'), project.launches]).toEqual(['pear', ONCE]);

  await ask(
    () => foundry.extensions.undoWorkItem({ id, reason: 'No pears', ...OWNER }),
    () => submissions() > 2,
  );
  await reaches(() => settlements() === 4);
  expect([project.repository.filesAt().includes('pear.txt'), project.launches]).toEqual([false, ONCE]);

  project.script({ execute: 'grep -q MAROON "$PROMPT" || pause never; echo maroon > plum.txt' });
  const task = {
    event_type: 'execution_requested',
    project: project.name,
    payload_json: '{"prompt":"Add plum"}',
    idempotency_key: 'plum',
  };
  const { work_item_id: steered } = await until('it is queued', () =>
    foundry.client.emit(task).catch(() => undefined),
  );
  await reaches(() => project.isPausedAt('never'));
  await ask(
    () =>
      foundry.extensions.sayToWorkItem({ id: steered, text: 'MAROON', idempotency_key: 'once', ...OWNER }),
    () => false,
  );
  await reaches(() => settlements() === 5);
  await foundry.cli(['down']);
  await foundry.up();

  expect(await ended(foundry, steered)).toMatchObject({ state: 'landed', messages: ['MAROON'] });
  expect(project.launches).toEqual([...ONCE, 'execute', ...ONCE]);
  expect(project.note('prompt-execute-3').match(/MAROON/g)).toHaveLength(1);
  expect([
    project.repository.git('rev-list', '--count', 'main'),
    project.repository.branches,
    submissions(),
  ]).toEqual(['4', ['main'], 4]);
  expect((await foundry.item(id)).undone?.reason).toBe('No pears');
  await until('memory has the trap', () =>
    foundry.read(`memory/${project.name}/journal.jsonl`).includes('No pears'),
  );
  expect(project.payloads('work_item_undone')).toHaveLength(1);
  expect((await foundry.cli(['fsck'])).code).toBe(0);
  return crashes();
}
