import { snapshotMessage } from '#domain/tasks/commit-message';
import { FlowCheckout } from '#host/flows/flow-checkout';
import { identityOf } from '#host/git/commits';
import { workspaceFolder } from '#host/workspaces/open';
import type { Workspace } from '#host/workspaces/workspace';
import type { Site } from '#operations/flows/site';
import { STATE_FILES } from '#stores/flows/work-files';
import type { BlockScope } from '../engine/block';
import { interruptsRun } from '../engine/engine';
import type { Run } from '../engine/run';
import { mirrorOf, namesOf, repositoryOf, taskWorkspace } from '../tasks/run-workspace';

/** An unattended flow's records are in a checkout of Foundry's, and its processes run in the workspace. */
export interface WorkerSite extends Site {
  base: string;
  place: Workspace;
  checkout: FlowCheckout;
  /** Runs `work` in the workspace, and then brings what it changed there into the checkout. */
  inWorkspace<T>(name: string, work: () => Promise<T>): Promise<T>;
}

export function flowCheckoutOf(run: Run): FlowCheckout {
  const root = workspaceFolder(run.context.home, `${namesOf(run).name}-flow`);
  return new FlowCheckout(root, taskWorkspace(run), snapshotMessage(run.item.objective), run.fence);
}

export async function openSite(scope: BlockScope): Promise<WorkerSite> {
  const { run } = scope;
  const checkout = flowCheckoutOf(run);
  // An earlier release kept a stage's state in the workspace, and a flow that it began goes on from there.
  const base = await scope.step('checkout', async () =>
    checkout.make(await mirrorOf(run), await identityOf(repositoryOf(run).git), STATE_FILES),
  );
  const inWorkspace = <T>(name: string, work: () => Promise<T>) =>
    followedBy(work, () => scope.step(`${name}-taken-back`, () => checkout.takeBack()));
  return {
    root: checkout.root,
    git: checkout.git,
    place: taskWorkspace(run),
    env: scope.env,
    project: run.root.project,
    receipts: run.context.receipts,
    base,
    checkout,
    inWorkspace,
    supervise: (name, work) => inWorkspace(name, () => work(scope, name)),
  };
}

/** Does `after` however `work` ends, unless the run is only interrupted and will carry `work` on. */
export async function followedBy<T>(work: () => Promise<T>, after: () => Promise<unknown>): Promise<T> {
  const result = await work().catch(async (error: unknown) => {
    if (!interruptsRun(error)) await after();
    throw error;
  });
  await after();
  return result;
}
