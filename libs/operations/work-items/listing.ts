import { addSpends } from '#domain/agents/cost';
import { parseSource } from '#domain/events/emission';
import { keyIn, type PageRequest, pageOf } from '#domain/paging';
import { choose } from '#domain/registry/registration';
import { compareTimes, parseSince } from '#domain/time';
import { earlierOf } from '#domain/work-items/lineage';
import { listOrder, placeOf } from '#domain/work-items/order';
import { lineagesIn, oneForEachLineage, searchWordsOf } from '#domain/work-items/rows';
import { settledMs, type Traits, traitsOf } from '#domain/work-items/traits';
import { isSettled, isTerminal, STATES, type WorkItem } from '#domain/work-items/work-item';
import type { LedgerView, Survey } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { type ShownItem, withStandings } from './standings';

/** An empty string filters nothing. */
export interface ItemFilter extends PageRequest {
  project: string;
  state: string;
  source_kind: string;
  source_ref: string;
  states?: string[];
  since?: string;
  until?: string;
  text?: string;
  /** The words and the source may then be any attempt's. The state and the times are those of the one that is listed. */
  one_for_each_lineage?: boolean;
  without_routine?: boolean;
}

function criteriaOf(filter: ItemFilter, now: number) {
  const { project, state, states = [], source_kind, source_ref, since, until, text = '' } = filter;
  const source = source_kind || source_ref ? parseSource({ kind: source_kind, ref: source_ref }) : undefined;
  return {
    project,
    states: [state, ...states].filter(Boolean).map((each) => choose('state', STATES, each)),
    isFromSource:
      source && ((traits: Traits) => traits.source_kind === source.kind && traits.source_ref === source.ref),
    words: searchWordsOf(text),
    notBeforeMs: since ? parseSince('since', since, now) : 0,
    untilMs: until ? parseSince('until', until, now) : undefined,
  };
}

type Criteria = ReturnType<typeof criteriaOf>;

function pageIn(
  ledger: LedgerView,
  page: PageRequest,
  criteria: Criteria,
  accepts?: (id: string) => boolean,
) {
  const { project, states, isFromSource, notBeforeMs, untilMs = Number.POSITIVE_INFINITY } = criteria;
  const matches = (traits: Traits) =>
    (!project || traits.project === project) &&
    (states.length === 0 || states.includes(traits.state)) &&
    (isFromSource?.(traits) ?? true);
  const isInSpan = (item: WorkItem) =>
    isSettled(item)
      ? settledMs(item) >= notBeforeMs && settledMs(item) <= untilMs
      : criteria.untilMs === undefined;
  const after = keyIn<WorkItem>(page, 'items');
  const candidates =
    states.length > 0 && !states.some((state) => isTerminal({ state }))
      ? ledger.unfinished().filter((item) => matches(traitsOf(item)) && (accepts?.(item.id) ?? true))
      : ledger.sift({
          matches,
          accepts,
          notBeforeMs,
          untilMs: after && isTerminal(after) ? Math.min(settledMs(after), untilMs) : untilMs,
          // One more than a page tells whether another follows.
          newest: page.page_size > 0 ? page.page_size + 1 : undefined,
        });
  return pageOf(candidates.filter(isInSpan).sort(listOrder), page, {
    list: 'items',
    keyOf: placeOf,
    compare: listOrder,
  });
}

/** One row for each lineage, with what all of its attempts come to. */
function lineagePageIn(
  context: Context,
  ledger: LedgerView,
  page: PageRequest,
  { isFromSource, ...criteria }: Criteria,
  { mentioning, resumed }: Survey,
  isLeftOut: (id: string) => boolean,
) {
  const get = (id: string) => ledger.get(id);
  const lineages = lineagesIn(resumed);
  const attemptsWith = (id: string) =>
    (lineages.get(id) ?? [])
      .flatMap((each) => get(each) ?? [])
      .sort((a, b) => compareTimes(a.submitted_at, b.submitted_at));
  const standsForAll = (id: string) => {
    const attempts = attemptsWith(id).map((each) => ({ ...each, earlier_items: earlierOf(each, get) }));
    return oneForEachLineage(attempts).at(-1)?.id === id;
  };
  const required = [
    ...(criteria.words.length > 0 ? [mentioning] : []),
    ...(isFromSource ? [new Set(ledger.idsWith(isFromSource))] : []),
  ];
  const accepts = (id: string) => {
    const lineage = lineages.get(id);
    if (!lineage) return required.every((ids) => ids.has(id)) && !isLeftOut(id);
    return (
      required.every((ids) => lineage.some((each) => ids.has(each))) && !isLeftOut(id) && standsForAll(id)
    );
  };
  const { entries, next_page_token } = pageIn(
    ledger,
    page,
    { ...criteria, isFromSource: undefined },
    accepts,
  );
  const items = withStandings(context, ledger, entries).map((item) => {
    const others = attemptsWith(item.id).filter(({ id }) => id !== item.id);
    const spends = [...others, item].flatMap(({ spend }) => spend ?? []);
    return {
      ...item,
      lineage_attempts: others.length + 1,
      lineage_spend: others.length > 0 ? addSpends(spends) : undefined,
    };
  });
  return { items, next_page_token };
}

export async function listWorkItems(
  context: Context,
  filter: ItemFilter,
): Promise<{ items: ShownItem[]; next_page_token: string }> {
  const criteria = criteriaOf(filter, Date.now());
  const { words } = criteria;
  const itemsIn = (ledger: LedgerView, accepts?: (id: string) => boolean) => {
    const { entries, next_page_token } = pageIn(ledger, filter, criteria, accepts);
    return { items: withStandings(context, ledger, entries), next_page_token };
  };
  if (words.length === 0 && !filter.one_for_each_lineage && !filter.without_routine)
    return context.ledger.read(itemsIn);
  return context.ledger.search(words, (ledger, survey) => {
    const isLeftOut = (id: string) => filter.without_routine === true && survey.routine.has(id);
    return filter.one_for_each_lineage
      ? lineagePageIn(context, ledger, filter, criteria, survey, isLeftOut)
      : itemsIn(ledger, (id) => (words.length === 0 || survey.mentioning.has(id)) && !isLeftOut(id));
  });
}
