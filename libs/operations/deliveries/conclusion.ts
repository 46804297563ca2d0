import { awaitsMerge, type Delivered } from '#domain/deliveries/delivery';
import { conclude, dropFollowUps, type Fate } from '#domain/deliveries/outcome';
import { type Project, trunkOf } from '#domain/registry/project';
import { openLineage } from '#domain/work-items/lineage';
import { landThrough } from '#domain/work-items/reconciliation';
import type { WorkItem } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import { fetchTip } from '#host/git/trunk';
import type { LedgerDraft, LedgerView } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { rememberSoon } from '../memory/settled-work';
import { wakeCampaign } from '../work-items/retries';
import { noteUndoing } from '../work-items/reverts';

export function stillWaiting(ledger: LedgerView, { id }: WorkItem): Delivered | undefined {
  const item = ledger.get(id);
  return item && awaitsMerge(item) ? item : undefined;
}

/** Settles the items of one branch, and returns those that landed. */
export async function concludeAll(
  context: Context,
  project: Project,
  group: readonly Delivered[],
  fate: Fate,
): Promise<WorkItem[]> {
  // Whoever sees the item land should find its commit.
  if (fate.merged) await fetchTip(trunkOf(project));
  const settled = await context.ledger.update((ledger) =>
    group.flatMap((seen) => {
      const item = stillWaiting(ledger, seen);
      if (!item) return [];
      const change = conclude(item, fate, Date.now());
      ledger.apply(change);
      afterWaiting(context, ledger, item, change.item);
      return change.item;
    }),
  );
  await rememberSoon(context, settled);
  const landed = settled.filter(({ state }) => state === 'landed');
  const git = new Git(project.path);
  for (const { disposition } of landed) {
    const { task_branch, delivery } = disposition ?? {};
    // `git branch` leaves one that the owner has checked out, and one that has gained commits is theirs.
    if (task_branch && (await git.commitOf(`refs/heads/${task_branch}`)) === delivery?.commit)
      await git.ask(['branch', '--delete', '--force', task_branch]);
  }
  return landed;
}

/** What follows when an item stops waiting for its merge. In the same commit, a crash cannot idle or double a campaign. */
export function afterWaiting(
  context: Context,
  ledger: LedgerDraft,
  waited: Delivered,
  settled: WorkItem,
): void {
  const now = Date.now();
  const commit = settled.state === 'landed' ? settled.disposition?.landed_commit : undefined;
  if (commit && waited.resumes) {
    for (const earlier of openLineage(waited, ledger.unfinished(), (id) => ledger.get(id)))
      ledger.apply(landThrough(earlier, waited, commit, now));
  }
  if (commit) noteUndoing(ledger, waited, commit);
  for (const dropped of dropFollowUps(waited, ledger.unfinished(), now)) ledger.apply(dropped);
  wakeCampaign(context, ledger, settled);
}
