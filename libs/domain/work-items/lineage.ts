import { awaitsMerge } from '../deliveries/delivery';
import { awaitsRetry } from './retry';
import { isOpen, isSettled, isStranded, type WorkItem } from './work-item';

/** An agent's own push to trunk, or its change to the checks, is for the owner alone to settle. */
export const needsOwner = ({ disposition }: WorkItem) =>
  disposition?.failure_kind === 'gates_changed' || (disposition?.trunk_arrivals?.length ?? 0) > 0;

type Lookup = (id: string) => WorkItem | undefined;

/** The item, the one that it resumes, and so on back to the first. */
export function ancestryOf(
  item: WorkItem,
  get: Lookup,
  parentOf = ({ resumes }: WorkItem) => resumes,
): WorkItem[] {
  const chain = [item];
  for (const each of chain) {
    const wanted = parentOf(each);
    const parent = wanted === undefined || chain.some(({ id }) => id === wanted) ? undefined : get(wanted);
    if (parent) chain.push(parent);
  }
  return chain;
}

/** The unfinished items that go back, through resumptions, to the same first item. */
export function lineageOf(item: WorkItem, unfinished: readonly WorkItem[], get: Lookup): WorkItem[] {
  const firstOf = (each: WorkItem) => ancestryOf(each, get).at(-1)?.id;
  const first = firstOf(item);
  return unfinished.filter((each) => firstOf(each) === first);
}

/** The open items that `landed` makes good. */
export const openLineage = (landed: WorkItem, unfinished: readonly WorkItem[], get: Lookup) =>
  lineageOf(landed, unfinished, get).filter(
    (item) =>
      isOpen(item) &&
      !awaitsMerge(item) &&
      (!needsOwner(item) || (landed.approved_by && !item.disposition?.trunk_arrivals?.length)),
  );

export const earlierOf = (item: WorkItem, get: Lookup): string[] =>
  item.earlier ??
  ancestryOf(item, get)
    .slice(1)
    .map(({ id }) => id)
    .reverse();

/** Whether the item is a later attempt at the work of the one with this id. */
export const carriesOn = ({ earlier = [], resumes }: WorkItem, id: string) =>
  resumes === id || earlier.includes(id);

/** The later attempt that may still land the item's work, with no further word from its owner. */
export const successorOf = ({ id }: WorkItem, unfinished: readonly WorkItem[]) =>
  unfinished.find(
    (other) => carriesOn(other, id) && (!isSettled(other) || awaitsRetry(other) || isStranded(other)),
  );

/** The campaign's cycle that the item is, or that it carries on. */
export function cycleOf(item: WorkItem, get: Lookup): WorkItem | undefined {
  const first = item.follows_up === undefined ? ancestryOf(item, get).at(-1) : undefined;
  return first?.kind === 'campaign_cycle' ? first : undefined;
}

/** The attempt whose agents gave the last verdict on the item's work. An approval that did not land gave none. */
export const lastJudged = (item: WorkItem, get: Lookup) =>
  ancestryOf(item, get).find(({ approved_by }) => !approved_by);
