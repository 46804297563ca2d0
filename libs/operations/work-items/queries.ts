import { notFound } from '#domain/errors';
import { parseSource } from '#domain/events/emission';
import { choose } from '#domain/registry/registration';
import { listOrder } from '#domain/work-items/order';
import { isTerminal, isWaiting, STATES, type WorkItem } from '#domain/work-items/work-item';
import type { LedgerView } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { planPacing } from '../pacing/pacing';

/** An empty string filters nothing. */
export interface ItemFilter {
  project: string;
  state: string;
  source_kind: string;
  source_ref: string;
}

export function listWorkItems(context: Context, filter: ItemFilter): WorkItem[] {
  const state = filter.state ? choose('state', STATES, filter.state) : undefined;
  const source =
    filter.source_kind || filter.source_ref
      ? parseSource({ kind: filter.source_kind, ref: filter.source_ref })
      : undefined;
  const matches = (item: WorkItem) =>
    (!filter.project || item.project === filter.project) &&
    (!state || item.state === state) &&
    (!source || (item.source?.kind === source.kind && item.source.ref === source.ref));
  return context.ledger.read((ledger) => {
    const candidates = state && !isTerminal({ state }) ? ledger.unfinished() : ledger.all();
    return withWaitingReasons(context, ledger, candidates.filter(matches).sort(listOrder));
  });
}

export function getWorkItem(context: Context, id: string): WorkItem {
  return context.ledger.read((ledger) => {
    const item = ledger.get(id);
    if (!item) throw notFound(`there is no work item "${id}"; \`foundry queue\` lists them`);
    return withWaitingReasons(context, ledger, [item])[0] ?? item;
  });
}

/** Why an item waits changes with every other item, so it is worked out here and not stored. */
function withWaitingReasons(context: Context, ledger: LedgerView, items: WorkItem[]): WorkItem[] {
  if (!items.some(isWaiting)) return items;
  const { reasons } = planPacing(context, ledger, Date.now());
  return items.map((item) => ({ ...item, reason: reasons.get(item.id) ?? item.reason }));
}
