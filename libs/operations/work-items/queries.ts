import { awaitingOwner } from '#domain/dashboard/inbox';
import { invalid, notFound } from '#domain/errors';
import type { FoundryEvent } from '#domain/events/event';
import { BY_POSITION, type PageRequest, pageOf } from '#domain/paging';
import { listSome } from '#domain/text';
import { compareTimes } from '#domain/time';
import type { WorkItem } from '#domain/work-items/work-item';
import type { LedgerView } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { withStandings } from './standings';

const SHORTEST_PREFIX = 'wi_1234'.length;
const LIFECYCLE_EVENT = /^work_item_(submitted|started|settled|cancelled|held|released|reopened)$/;

export const listInbox = (context: Context) =>
  context.ledger.read((ledger) =>
    withStandings(context, ledger, awaitingOwner(ledger.unfinished(), context.campaigns.list())),
  );

export function itemIn(ledger: LedgerView, id: string): WorkItem {
  const item = ledger.get(id);
  if (!item) throw notFound(`there is no work item "${id}"; \`foundry queue\` lists them`);
  return item;
}

export function getWorkItem(context: Context, id: string): WorkItem {
  return context.ledger.read((ledger) => {
    const item = itemIn(ledger, id);
    return withStandings(context, ledger, [item])[0] ?? item;
  });
}

export function findWorkItem(context: Context, given: string): WorkItem {
  const prefix = given.startsWith('wi_') ? given : `wi_${given}`;
  const matches = context.ledger.read((ledger) => {
    if (ledger.get(given)) return [given];
    if (prefix.length < SHORTEST_PREFIX)
      throw notFound(`there is no work item "${given}"; give at least four digits of its id`);
    return ledger.ids().filter((id) => id.startsWith(prefix));
  });
  if (matches.length > 1) throw invalid(`"${given}" fits ${listSome(matches.sort())}; give more of the id`);
  return getWorkItem(context, matches[0] ?? given);
}

export function listWorkItemEvents(
  { ledger, itemIndex }: Context,
  id: string,
  page: PageRequest,
): { events: FoundryEvent[]; next_page_token: string } {
  ledger.read((view) => itemIn(view, id));
  const events = itemIndex
    .eventsOf(id)
    .filter(({ event_type }) => LIFECYCLE_EVENT.test(event_type))
    .sort((a, b) => compareTimes(a.occurred_at, b.occurred_at));
  const { entries, next_page_token } = pageOf(events, page, BY_POSITION);
  return { events: entries, next_page_token };
}
