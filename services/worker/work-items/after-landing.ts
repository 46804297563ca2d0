import { messageOf } from '#domain/errors';
import { landingPlaceOf } from '#domain/registry/project';
import { openLineage } from '#domain/work-items/lineage';
import { landedThrough, landThrough } from '#domain/work-items/reconciliation';
import type { WorkItem } from '#domain/work-items/work-item';
import { Repository } from '#host/git/repository';
import { proveOnTrunk } from '#host/git/supersession';
import { localTip } from '#host/git/trunk';
import { showProject } from '#operations/registry/projects';
import { settleSuperseded } from '#operations/work-items/reconcile';
import type { ItemRun } from '../engine/item-run';

/** Settles what a landing makes good. It comes before the item's own settlement, so a crash only repeats it. */
export async function afterLanding(run: ItemRun, commit: string): Promise<void> {
  const { context, item } = run;
  if (item.resumes !== undefined) {
    await run.updateItem((ledger) => {
      for (const earlier of openLineage(item, ledger.unfinished(), (id) => ledger.get(id)))
        ledger.apply(landThrough(earlier, item, commit, Date.now()));
    });
  }
  try {
    const settled = context.ledger.read((ledger) => landedThrough(item, (id) => ledger.get(id)));
    for (const earlier of settled) await deleteLandedBranch(run, earlier);
    await settleSuperseded(context, showProject(context, item.project));
  } catch (error) {
    // The reconciler does the same later, and the landing stands either way.
    context.logger.warn({ item: item.id }, `could not reconcile after the landing: ${messageOf(error)}`);
  }
}

async function deleteLandedBranch(run: ItemRun, { disposition }: WorkItem): Promise<void> {
  const branch = disposition?.task_branch;
  if (!branch?.startsWith('foundry-task/')) return;
  const others = run.context.ledger
    .read((ledger) => ledger.unfinished())
    .filter(({ id }) => id !== run.item.id);
  if (others.some((other) => JSON.stringify(other).includes(branch))) return;
  const trunk = landingPlaceOf(showProject(run.context, run.item.project), run.item);
  const { git } = new Repository(trunk.path, run.context.home.locks, run.fence);
  const tip = await git.commitOf(`refs/heads/${branch}`);
  // `git branch` leaves one that the owner has checked out.
  if (tip && (await proveOnTrunk(git, tip, await localTip(trunk))))
    await git.ask(['branch', '--delete', '--force', branch]);
}
