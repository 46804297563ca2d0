import { compareTimes } from '#domain/time';
import { isRunning, isTerminal, type WorkItem } from '#domain/work-items/work-item';
import type { SegmentRef, Segments } from './segments';

/** The head keeps at least this many of the newest terminal items, and at most twice as many. */
const KEPT_TERMINAL = 20;
const MOST_BACKLOG_IN_HEAD = 100;
const SEGMENT_SIZE = { history: 5000, backlog: 500 };
const MERGE_FAN_IN = 10;
const MERGE_TIERS = [
  [0, 500],
  [500, SEGMENT_SIZE.history],
] as const;
const SPENT_BACKLOG = 25;

export interface Layout {
  items: WorkItem[];
  segments: SegmentRef[];
}

/** Moves items between the head and new segments, so that the file rewritten on each commit stays small. */
export function rebalance(layout: Layout, store: Segments): Layout {
  // Spilling comes last, so that no segment is written only to be merged away in the same commit.
  const { items, segments } = spill(mergeHistory(reclaimBacklog(layout, store), store), store);
  return { items: items.toSorted((a, b) => compareTimes(a.submitted_at, b.submitted_at)), segments };
}

/** A nearly spent segment would keep its long list of superseded ids in the head for good. */
function reclaimBacklog({ items, segments }: Layout, store: Segments): Layout {
  const isSpent = ({ kind, count, superseded = [] }: SegmentRef) =>
    kind === 'backlog' && superseded.length > 0 && count - superseded.length <= SPENT_BACKLOG;
  return {
    items: [...segments.filter(isSpent).flatMap((ref) => store.items(ref)), ...items],
    segments: segments.filter((ref) => !isSpent(ref)),
  };
}

function spill({ items, segments }: Layout, store: Segments): Layout {
  const terminal = items.filter(isTerminal).sort((a, b) => compareTimes(a.settled_at, b.settled_at));
  const atRest = items.filter((item) => !isTerminal(item) && !isRunning(item));
  const history = terminal.length > 2 * KEPT_TERMINAL ? terminal.slice(0, -KEPT_TERMINAL) : [];
  const backlog = atRest.length > MOST_BACKLOG_IN_HEAD ? atRest : [];
  const spilled = new Set([...history, ...backlog]);
  return {
    items: items.filter((item) => !spilled.has(item)),
    segments: [...segments, ...writeAll(store, 'history', history), ...writeAll(store, 'backlog', backlog)],
  };
}

/** Ten segments of one order of size become one, so their number grows slowly. */
function mergeHistory({ items, segments }: Layout, store: Segments): Layout {
  for (const [from, below] of MERGE_TIERS) {
    const peers = segments.filter(({ kind, count }) => kind === 'history' && count >= from && count < below);
    if (peers.length < MERGE_FAN_IN) continue;
    const merged = writeAll(
      store,
      'history',
      peers.flatMap((ref) => store.items(ref)),
    );
    return { items, segments: [...segments.filter((ref) => !peers.includes(ref)), ...merged] };
  }
  return { items, segments };
}

function writeAll(store: Segments, kind: SegmentRef['kind'], items: readonly WorkItem[]): SegmentRef[] {
  const size = SEGMENT_SIZE[kind];
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    store.write(kind, items.slice(index * size, (index + 1) * size)),
  );
}
