import { isIdle } from '#domain/campaigns/cycles';
import { asksOwner, awaitingOwner } from '#domain/dashboard/inbox';
import { spendReport } from '#domain/spend/spend';
import { parseSince, timestamp } from '#domain/time';
import { landedATask } from '#domain/work-items/memory-due';
import { listOrder } from '#domain/work-items/order';
import { awaitsRetry } from '#domain/work-items/retry';
import { oneForEachLineage } from '#domain/work-items/rows';
import { settledMs } from '#domain/work-items/traits';
import type { WorkItem } from '#domain/work-items/work-item';
import { isSettled } from '#domain/work-items/work-item';
import { listCampaigns } from '../campaigns/queries';
import type { Context } from '../context';
import { showProject } from '../registry/projects';
import { recordsSince } from '../spend/spend';
import { hasHadWork, noticeReverts } from './reverts';
import { withStandings } from './standings';

const DEFAULT_SPAN = '24h';

/** The night on one page. `project` narrows it, unless it is empty. */
export async function report(context: Context, request: { since: string; project: string }) {
  const sinceMs = parseSince('since', request.since || DEFAULT_SPAN, Date.now());
  const registered = request.project ? [showProject(context, request.project)] : context.registry.list();
  const isWanted = ({ project }: { project: string }) => !request.project || project === request.project;
  const reverted: string[] = [];
  // A checkout that is gone has its own complaints, and must not hide the rest.
  for (const project of registered.filter(({ name }) => hasHadWork(context, name)))
    reverted.push(...(await noticeReverts(context, project).catch(() => [])));

  const campaigns = listCampaigns(context, request.project);
  const lists = context.ledger.read((ledger) => {
    const unfinished = ledger.unfinished().filter(isWanted);
    const rows = (items: WorkItem[]) =>
      oneForEachLineage(withStandings(context, ledger, items.sort(listOrder)));
    const landed = ledger
      .sift({ matches: (traits) => traits.state === 'landed' && isWanted(traits), notBeforeMs: sinceMs })
      .filter((item) => landedATask(item) && settledMs(item) >= sinceMs);
    const undone = [...new Set([...reverted, ...landed.flatMap(({ undoes }) => undoes?.item ?? [])])]
      .flatMap((id) => ledger.get(id) ?? [])
      .filter((item) => Date.parse(item.undone?.at ?? '') >= sinceMs);
    const latest = rows(unfinished);
    const byId = new Map(latest.map((item) => [item.id, item]));
    const goesOnAlone = (item: WorkItem) =>
      !isSettled(item) || (awaitsRetry(item) && item.retry.obstacle !== 'sandbox');
    return {
      landed: rows(landed.filter((item) => !item.undone && !item.undoes)).reverse(),
      undone: rows(undone).reverse(),
      needs_owner: awaitingOwner(unfinished, campaigns)
        .flatMap(({ id }) => byId.get(id) ?? [])
        .filter((item) => !goesOnAlone(item)),
      under_way: latest.filter(goesOnAlone),
      campaigns: campaigns.filter(
        (campaign) => asksOwner(campaign) || isIdle(campaign, ledger.unfinished(), (id) => ledger.get(id)),
      ),
    };
  });
  const spend = spendReport(
    recordsSince(context, sinceMs).filter(isWanted),
    'project',
    context.settings.prices(),
  );
  return { since: timestamp(sinceMs), ...lists, spend: spend.total, project_spend: spend.rows };
}
