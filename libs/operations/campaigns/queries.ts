import { type Spend, totalSpend } from '#domain/agents/cost';
import type { AdvanceRequest } from '#domain/campaigns/advance';
import { type Campaign, type Escalation, findCampaign, hasEnded } from '#domain/campaigns/campaign';
import { isIdle, itemsOf, resumptionsInFlight } from '#domain/campaigns/cycles';
import { projectsOf } from '#domain/campaigns/scope';
import { awaitsMerge } from '#domain/deliveries/delivery';
import { resultAfterMerge } from '#domain/deliveries/outcome';
import { payloadsOf } from '#domain/events/catalogue';
import { numberAt, textAt } from '#domain/json';
import { compareText } from '#domain/text';
import { compareTimes } from '#domain/time';
import { awaitsRetry } from '#domain/work-items/retry';
import { isSettled, isWithOwner } from '#domain/work-items/work-item';
import { ifPossible } from '#stores/files/if-possible';
import type { Context } from '../context';
import { recordsSince } from '../spend/spend';

export const getCampaign = ({ campaigns }: Context, name: string) => findCampaign(campaigns.list(), name);

export function listCampaigns({ campaigns }: Context, project: string): Campaign[] {
  return campaigns
    .list()
    .filter((each) => !project || projectsOf(each).includes(project))
    .sort((a, b) => compareText(a.name, b.name));
}

/** The last cycle's result, if the advance that carried it was cancelled or has been overtaken. */
export function unrecordedResult(
  context: Context,
  campaign: Campaign,
): Pick<AdvanceRequest, 'run_event_id' | 'run_result'> {
  const last = campaign.objective_history?.at(-1);
  if (!last || last.outcome || campaign.plan) return {};
  const cycles = context.ledger
    .read((ledger) =>
      itemsOf(campaign.name, ledger.sift({ matches: (traits) => traits.campaign === campaign.name })),
    )
    .filter((item) => item.source?.cycle === last.cycle && isSettled(item));
  if (cycles.some((cycle) => awaitsRetry(cycle) || isWithOwner(cycle))) return {};
  const delivered = cycles.find(({ disposition }) => disposition?.delivery);
  if (delivered) return awaitsMerge(delivered) ? {} : resultAfterMerge(delivered);
  const ending = cycles
    .flatMap(({ root_event_id = '' }) => context.traces.find(root_event_id)?.events ?? [])
    .findLast(({ event_type, throttle }) => event_type === 'task_run_completed' && throttle === 'full');
  return ending ? { run_event_id: ending.id, run_result: payloadsOf([ending], 'task_run_completed')[0] } : {};
}

/** What a campaign waits for, apart from its own items. A ledger that cannot be read only costs this. */
export function campaignStanding({ ledger }: Context, campaign: Campaign) {
  const items = hasEnded(campaign) ? undefined : ifPossible(() => ledger.read((view) => view.unfinished()));
  return (
    items && {
      idle: isIdle(campaign, items, (id) => ledger.read((view) => view.get(id))) || undefined,
      resumptions: resumptionsInFlight(campaign.name, items).map(({ id }) => id),
    }
  );
}

export const spendRecordsOf = (context: Context, { name, added_at = '' }: Campaign) =>
  recordsSince(context, Date.parse(added_at) || 0, JSON.stringify(name)).filter(
    ({ campaign }) => campaign === name,
  );

export const campaignSpend = (context: Context, campaign: Campaign): Spend | undefined =>
  totalSpend(spendRecordsOf(context, campaign));

/** A campaign that escalated before its record kept the reason has it only in the log. It is never written back. */
export function openEscalation(
  { log }: Context,
  campaign: Campaign,
): (Escalation & { from_event_log?: true }) | undefined {
  if (campaign.status !== 'escalated') return undefined;
  if (campaign.open_escalation) return campaign.open_escalation;
  const newest = [...log.mentioning('campaign_escalated')]
    .filter(
      ({ event_type, payload }) =>
        event_type === 'campaign_escalated' && textAt(payload, 'campaign') === campaign.name,
    )
    .sort((a, b) => compareTimes(a.occurred_at, b.occurred_at))
    .at(-1);
  return (
    newest && {
      reason: textAt(newest.payload, 'reason') ?? '',
      escalated_at: newest.occurred_at,
      cycles_completed: numberAt(newest.payload, 'cycles_completed') ?? 0,
      cycles_landed: numberAt(newest.payload, 'cycles_landed') ?? 0,
      from_event_log: true,
    }
  );
}
