import type { Campaign } from '../campaigns/campaign';
import { asks } from '../campaigns/plan';
import { pausedEscalation } from '../campaigns/questions';
import { awaitsMerge } from '../deliveries/delivery';
import { needsOwner } from '../work-items/lineage';
import { listOrder } from '../work-items/order';
import { isOpen, isWithOwner, type WorkItem } from '../work-items/work-item';

/** It has a question or a spent limit, also if it was paused since. */
export const asksOwner = (campaign: Campaign) =>
  campaign.status === 'escalated' || pausedEscalation(campaign) !== undefined;

const URGENCY = ['needs_decision', 'failed', 'preserved'];

/** The open items that nothing else will take care of, questions first. `items` are all that are unfinished. */
export function awaitingOwner(items: readonly WorkItem[], campaigns: readonly Campaign[]): WorkItem[] {
  const resumed = new Set(items.map(({ resumes }) => resumes));
  // Such a campaign carries its open cycle into the next, or asks about it itself. Resuming it too would pay twice.
  const carrying = new Set(
    campaigns
      .filter((campaign) => campaign.status === 'active' || asksOwner(campaign))
      .map(({ name }) => name),
  );
  // The rest of a plan goes on around a question, so the campaign asks it only when nothing else is left.
  const asking = campaigns.flatMap(({ plan, open_escalation, paused_escalation }) =>
    (plan?.objectives ?? []).filter(
      (each) => asks(each) && each.id !== (open_escalation ?? paused_escalation)?.objective_id,
    ),
  );
  const isCarried = ({ id, source }: WorkItem) =>
    resumed.has(id) ||
    (source?.cycle !== undefined &&
      carrying.has(source.ref) &&
      !asking.some(({ result }) => result?.item === id));
  return items
    .filter(
      (item) =>
        isOpen(item) &&
        (!isCarried(item) ||
          needsOwner(item) ||
          awaitsMerge(item) ||
          (isWithOwner(item) && !resumed.has(item.id))),
    )
    .sort((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state) || listOrder(a, b));
}
