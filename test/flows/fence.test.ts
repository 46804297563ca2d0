import { expect, test } from '@jest/globals';
import { failFlow } from '#operations/flows/failure';
import { orchestrate } from '#operations/flows/orchestrate';
import type { Site } from '#operations/flows/site';
import { beginStage, endStage } from '#operations/flows/stages';
import { deleteWork } from '#operations/flows/workfile';
import { readFlowState } from '#stores/flows/flow-state';
import { requireWork } from '#stores/flows/work-files';
import { HostedFlow } from '#test/flows';
import { TestFoundry } from '#test/foundry';

test("a worker that has lost its run changes nothing of its flow's state", async () => {
  const flow = await HostedFlow.create(await TestFoundry.prepare());
  await flow.start();
  const root = flow.repository.path;
  const site = { root, fence: { marker: '', enter: () => Promise.reject(new Error('taken over')) } } as Site;
  const everything = () => [readFlowState(root), flow.repository.read('WORK.md')];
  async function expectRefused(...changes: (() => Promise<unknown>)[]) {
    const before = everything();
    for (const change of changes) await expect(change()).rejects.toThrow('taken over');
    expect(everything()).toEqual(before);
  }

  const { stage, cycle, token } = await flow.call('orchestrate');
  await expectRefused(
    () => beginStage(site, { stage, cycle, token }),
    () => orchestrate(site),
    () => deleteWork(site, true),
  );
  await flow.call('stage_begin', { stage, cycle, token });
  await flow.call('assay_run', { cycle, extractors: requireWork(root).settings.assay?.extractors });
  await expectRefused(
    () => endStage(site, 'Over'),
    () => failFlow(site, 'No'),
  );
});
