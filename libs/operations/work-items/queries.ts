import { awaitingOwner } from '#domain/dashboard/inbox';
import { invalid, notFound } from '#domain/errors';
import { parseSource } from '#domain/events/emission';
import type { FoundryEvent } from '#domain/events/event';
import { BY_POSITION, keyIn, type PageRequest, pageOf } from '#domain/paging';
import { choose } from '#domain/registry/registration';
import { listSome } from '#domain/text';
import { compareTimes, parseSince } from '#domain/time';
import { listOrder, placeOf } from '#domain/work-items/order';
import { mentions } from '#domain/work-items/rows';
import { settledMs, type Traits, traitsOf } from '#domain/work-items/traits';
import { isSettled, isTerminal, STATES, type WorkItem } from '#domain/work-items/work-item';
import type { LedgerView } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { withStandings } from './standings';

const SHORTEST_PREFIX = 'wi_1234'.length;
const LIFECYCLE_EVENT = /^work_item_(submitted|started|settled|cancelled|held|released|reopened)$/;

/** An empty string filters nothing. */
export interface ItemFilter extends PageRequest {
  project: string;
  state: string;
  source_kind: string;
  source_ref: string;
  since?: string;
  text?: string;
}

export function listWorkItems(
  context: Context,
  filter: ItemFilter,
): { items: WorkItem[]; next_page_token: string } {
  const state = filter.state ? choose('state', STATES, filter.state) : undefined;
  const source =
    filter.source_kind || filter.source_ref
      ? parseSource({ kind: filter.source_kind, ref: filter.source_ref })
      : undefined;
  const matches = (traits: Traits) =>
    (!filter.project || traits.project === filter.project) &&
    (!state || traits.state === state) &&
    (!source || (traits.source_kind === source.kind && traits.source_ref === source.ref));
  const text = filter.text?.trim();
  const after = keyIn<WorkItem>(filter, 'items');
  const untilMs = after && isTerminal(after) ? settledMs(after) : Number.POSITIVE_INFINITY;
  // One more than a page tells whether another follows.
  const newest = filter.page_size > 0 && !text ? { count: filter.page_size + 1, untilMs } : undefined;
  const notBeforeMs = filter.since ? parseSince('since', filter.since, Date.now()) : 0;
  const isWanted = (item: WorkItem) =>
    (!isSettled(item) || settledMs(item) >= notBeforeMs) && (!text || mentions(item, text));
  return context.ledger.read((ledger) => {
    const candidates =
      state && !isTerminal({ state })
        ? ledger.unfinished().filter((item) => matches(traitsOf(item)))
        : ledger.sift({ matches, notBeforeMs, newest });
    const { entries, next_page_token } = pageOf(candidates.filter(isWanted).sort(listOrder), filter, {
      list: 'items',
      keyOf: placeOf,
      compare: listOrder,
    });
    return { items: withStandings(context, ledger, entries), next_page_token };
  });
}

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
