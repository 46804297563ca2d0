import { hasEnded } from '#domain/campaigns/campaign';
import { advanceAfterWaiting } from '#domain/deliveries/outcome';
import { awaitsRetry, withRetry } from '#domain/work-items/retry';
import type { WorkItem } from '#domain/work-items/work-item';
import type { LedgerDraft } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { admissionOf } from '../events/emit';

/** A campaign waits for a cycle that may yet land. In the commit that ends that wait, a crash cannot idle or double it. */
export function wakeCampaign(context: Context, ledger: LedgerDraft, ended: WorkItem): void {
  const cycle = ledger.get(ended.for_cycle ?? '') ?? ended;
  const goesOn =
    cycle.kind === 'campaign_cycle' &&
    context.campaigns.list().some((campaign) => campaign.name === cycle.source?.ref && !hasEnded(campaign));
  if (goesOn) ledger.add(admissionOf(context, advanceAfterWaiting(cycle, Date.now())));
}

/** Leaves the item `preserved`, for its owner. */
export function endRetries(context: Context, ledger: LedgerDraft, item: WorkItem): void {
  if (!awaitsRetry(item)) return;
  const left = withRetry(item, undefined, Date.now());
  ledger.apply({ item: left, events: [] });
  wakeCampaign(context, ledger, left);
}

/** The work of `lineage` goes on as `next`, and must not land twice. A campaign that waited for it waits for that instead. */
export function handOverRetries(ledger: LedgerDraft, lineage: readonly WorkItem[], next: WorkItem): void {
  for (const earlier of lineage.filter(awaitsRetry)) {
    ledger.apply({ item: withRetry(earlier, undefined, Date.now()), events: [] });
    const for_cycle = earlier.kind === 'campaign_cycle' ? earlier.id : earlier.for_cycle;
    if (for_cycle) ledger.apply({ item: { ...next, for_cycle }, events: [] });
  }
}
