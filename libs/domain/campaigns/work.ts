import { addSpends, totalSpend } from '../agents/cost';
import type { SpendRecord } from '../spend/spend';
import { compareTimes } from '../time';
import { ancestryOf } from '../work-items/lineage';
import type { WorkItem } from '../work-items/work-item';
import { itemsOf } from './cycles';

function groupBy<T>(all: readonly T[], keyOf: (each: T) => string | undefined) {
  const groups = new Map<string | undefined, T[]>();
  for (const each of all) {
    const key = keyOf(each);
    groups.set(key, [...(groups.get(key) ?? []), each]);
  }
  return groups;
}

/** A campaign's advances and cycles, oldest first. A cycle with all that resume it or follow it up is one entry. */
export function workOf(name: string, items: readonly WorkItem[], records: readonly SpendRecord[]) {
  const byId = new Map(items.map((item) => [item.id, item]));
  const inOrder = [...items].sort((a, b) => compareTimes(a.submitted_at, b.submitted_at));
  const firstOf = (item: WorkItem) =>
    ancestryOf(
      item,
      (id) => byId.get(id),
      ({ resumes, follows_up }) => resumes ?? follows_up,
    ).at(-1)?.id;
  const [lineages, sessions] = [groupBy(inOrder, firstOf), groupBy(records, ({ item }) => item)];
  return itemsOf(name, inOrder).flatMap((first) => {
    const lineage = lineages.get(first.id);
    if (!lineage) return [];
    const attempts = lineage.filter(({ follows_up }) => follows_up === undefined);
    return {
      item: attempts.findLast(({ state }) => state === 'landed') ?? attempts.at(-1) ?? first,
      lineage,
      cycle: first.source?.cycle,
      began_at: first.submitted_at,
      attempts: attempts.length,
      // The records come first, since they count a session that still runs, and a price that was added later.
      spend: addSpends(lineage.flatMap(({ id, spend }) => totalSpend(sessions.get(id) ?? []) ?? spend ?? [])),
    };
  });
}
