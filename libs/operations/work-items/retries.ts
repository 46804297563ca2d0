import { hasEnded } from '#domain/campaigns/campaign';
import { advanceAfterWaiting } from '#domain/deliveries/outcome';
import type { TaskResult } from '#domain/tasks/result';
import { cycleOf } from '#domain/work-items/lineage';
import { awaitsRetry, withRetry } from '#domain/work-items/retry';
import type { WorkItem } from '#domain/work-items/work-item';
import type { LedgerDraft } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { admissionOf } from '../events/emit';

/**
 * A campaign waits for a cycle that may yet land, and for an item that carries one on. Woken in the commit that ends that
 * wait, a crash cannot idle or double it.
 */
export function wakeCampaign(
  context: Context,
  ledger: LedgerDraft,
  ended: WorkItem,
  result?: TaskResult,
): void {
  const cycle = cycleOf(ended, (id) => ledger.get(id));
  const campaign = cycle && context.campaigns.list().find(({ name }) => name === cycle.source?.ref);
  // A plan reads how its cycles have ended from the ledger.
  if (cycle && campaign && !hasEnded(campaign) && !cycle.plan_objective)
    ledger.add(admissionOf(context, advanceAfterWaiting(campaign, cycle, ended, result, Date.now())));
}

/** Leaves the item `preserved`, for its owner. */
export function endRetries(context: Context, ledger: LedgerDraft, item: WorkItem): void {
  if (!awaitsRetry(item)) return;
  const left = withRetry(item, undefined, Date.now());
  ledger.apply({ item: left, events: [] });
  wakeCampaign(context, ledger, left);
}

/** The work of `lineage` goes on as another item, and must not land twice. A campaign that waited for it waits for that instead. */
export function handOverRetries(ledger: LedgerDraft, lineage: readonly WorkItem[]): void {
  for (const earlier of lineage.filter(awaitsRetry))
    ledger.apply({ item: withRetry(earlier, undefined, Date.now()), events: [] });
}
