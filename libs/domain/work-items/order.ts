import { compareText } from '../text';
import { compareTimes } from '../time';
import { isOpen, isRunning, isWaiting, type WorkItem } from './work-item';

/** All of an item that decides its place in a list. */
type Place = Pick<WorkItem, 'id' | 'state' | 'submitted_at' | 'started_at' | 'settled_at'>;

export const placeOf = ({ id, state, submitted_at, started_at, settled_at }: WorkItem): Place => ({
  id,
  state,
  submitted_at,
  started_at,
  settled_at,
});

const groupOf = (item: Place) => (isRunning(item) ? 0 : isWaiting(item) ? 1 : isOpen(item) ? 2 : 3);

/** Running and waiting items oldest first, then open and terminal ones newest first. */
export function listOrder(a: Place, b: Place): number {
  const byTime = () =>
    isRunning(a)
      ? compareTimes(a.started_at, b.started_at)
      : isWaiting(a)
        ? compareTimes(a.submitted_at, b.submitted_at)
        : compareTimes(b.settled_at, a.settled_at);
  return groupOf(a) - groupOf(b) || byTime() || compareText(a.id, b.id);
}

/** The order in which waiting items are offered a slot. Work that its owner has approved is paid for, and they are waiting. */
export function startOrder(a: WorkItem, b: WorkItem): number {
  const rank = ({ lane }: WorkItem) => (lane === 'interactive' ? 0 : 1);
  const priority = (item: WorkItem) => (item.approved_by ? Number.MAX_SAFE_INTEGER : (item.priority ?? 0));
  return (
    priority(b) - priority(a) ||
    rank(a) - rank(b) ||
    compareTimes(a.submitted_at, b.submitted_at) ||
    compareText(a.id, b.id)
  );
}
