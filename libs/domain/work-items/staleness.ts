import { invalid, precondition } from '../errors';
import { oneLine } from '../text';
import { compareTimes, parseTimestamp } from '../time';
import { carriesOn } from './lineage';
import { isSettled, isTerminal, type WorkItem } from './work-item';

/**
 * Refuses an answer to a question that is no longer the open one. `asOf` is the last settlement that the caller has seen,
 * and empty if they do not say. `others` are the unfinished items of the lineage, but for any that the caller knows of.
 */
export function assertCurrent(item: WorkItem, others: readonly WorkItem[], asOf: string | undefined): void {
  if (!asOf) return;
  if (parseTimestamp(asOf) === undefined)
    throw invalid(`as_of is "${oneLine(asOf, 80)}", which is no time; give the item's settled_at`);
  const hasMovedOn = (each: WorkItem) => !isSettled(each) || compareTimes(each.settled_at, asOf) > 0;
  const later = others.findLast((each) => carriesOn(each, item.id) && hasMovedOn(each));
  const news = hasMovedOn(item) ? ownNews(item) : later && newsOfAttempt(later);
  if (news) throw precondition(`since you looked, ${item.id} ${news}; nothing was done, so look at it again`);
}

function ownNews(item: WorkItem): string {
  if (isTerminal(item)) return item.state === 'landed' ? 'has landed' : 'has been closed';
  return isSettled(item) ? `has run again, and is now ${item.state}` : 'has gone back to work';
}

const newsOfAttempt = (later: WorkItem) =>
  `has been ${later.approved_by ? 'approved' : 'resumed'} as ${later.id}, which is ${later.state}`;
