import { totalSpend } from '#domain/agents/cost';
import { campaignOf } from '#domain/campaigns/cycles';
import { type Budget, limitsFrom } from '#domain/spend/budget';
import { ancestryOf } from '#domain/work-items/lineage';
import { rootOf, type WorkItem } from '#domain/work-items/work-item';
import { campaignSpend } from '../campaigns/queries';
import type { Context } from '../context';
import type { Account } from '../engine/meter';
import { recordsSince } from './spend';

/** The item, and those that it resumes or follows up, back to the first. */
const payingAncestry = ({ ledger }: Context, item: WorkItem) =>
  ledger.read((view) =>
    ancestryOf(
      item,
      (id) => view.get(id),
      ({ resumes, follows_up }) => resumes ?? follows_up,
    ),
  );

/** A task's own limits, or else its project's, against all that its lineage has spent. */
export function taskBudget(context: Context, item: WorkItem): Budget | undefined {
  if (rootOf(item)?.event_type !== 'execution_requested') return undefined;
  const limits = limitsFrom([item, context.registry.list().find(({ name }) => name === item.project)]);
  if ((limits.max_usd ?? limits.max_tokens) === undefined) return undefined;
  const ancestry = payingAncestry(context, item);
  const first = ancestry.at(-1) ?? item;
  const records = recordsSince(context, Date.parse(first.submitted_at)).filter(
    (record) => record.lineage === first.id || ancestry.some(({ id }) => id === record.item),
  );
  return { of: 'task', limits, spend: totalSpend(records) };
}

function campaignBudget(context: Context, name: string | undefined): Budget | undefined {
  const campaign =
    name === undefined ? undefined : context.campaigns.list().find((each) => each.name === name);
  return (
    campaign?.budget && { of: 'campaign', limits: campaign.budget, spend: campaignSpend(context, campaign) }
  );
}

export function accountOf(context: Context, item: WorkItem): Account {
  const { id, project, provider } = item;
  const [campaign, first] = [campaignOf(item), payingAncestry(context, item).at(-1)?.id];
  return {
    item: id,
    project,
    provider,
    // What the owner resumes by hand counts towards its campaign, but that budget does not overrule them.
    campaign: campaign ?? item.for_campaign,
    lineage: first === id ? undefined : first,
    budgets: () =>
      [campaignBudget(context, campaign), taskBudget(context, item)].flatMap((each) => each ?? []),
  };
}
