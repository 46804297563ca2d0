// People see a lineage as one thing.

import { lowerWithoutAccents } from '../text';
import type { WorkItem, WorkState } from './work-item';
import { isOpen, isTerminal } from './work-item';

interface Attempt {
  id: string;
  state: string;
  earlier_items: readonly string[];
}

function urgencyOf({ state }: Attempt): number {
  const item = { state: state as WorkState };
  return isTerminal(item) ? Number(state === 'landed') : isOpen(item) ? 2 : 3;
}

/** One item for each lineage, in the order given: the attempt that is under way, else the latest that is open, else the last. */
export function oneForEachLineage<Item extends Attempt>(items: readonly Item[]): Item[] {
  const chosen = new Map<string, Item>();
  for (const item of items) {
    const [first = item.id] = item.earlier_items;
    const other = chosen.get(first);
    if (
      !other ||
      (urgencyOf(item) - urgencyOf(other) || item.earlier_items.length - other.earlier_items.length) > 0
    )
      chosen.set(first, item);
  }
  const shown = new Set(chosen.values());
  return items.filter((item) => shown.has(item));
}

/** A validation, a reconcile, an advance or the like, that is over and needs nobody. */
export const isRoutine = ({ kind, state }: { kind: string; state: string }) =>
  kind === 'workflow' && isTerminal({ state: state as WorkState });

/** The ids of each lineage that has several attempts, under each of them. `resumed` gives the item that an item resumes. */
export function lineagesIn(resumed: ReadonlyMap<string, string>): Map<string, string[]> {
  const lineages = new Map<string, string[]>();
  for (const [id, parent] of resumed) {
    const [lineage = [parent], joining = [id]] = [lineages.get(parent), lineages.get(id)];
    if (lineage === joining) continue;
    lineage.push(...joining);
    for (const each of [parent, ...joining]) lineages.set(each, lineage);
  }
  return lineages;
}

/** Most text is plain ASCII, for which taking accents off would be the slowest part. */
const fold = (text: string) => text.replace(/[^ -~]+/g, lowerWithoutAccents).toLowerCase();

/** An item is found if each of a search's words is somewhere in its search text. */
export const searchWordsOf = (text: string) => fold(text).split(/\s+/).filter(Boolean);

/** Search files index it, so a change here must raise their version. */
export const searchTextOf = ({ id, objective, reason, accounts }: WorkItem) =>
  fold([id, objective, reason, accounts?.account].join(' '));
