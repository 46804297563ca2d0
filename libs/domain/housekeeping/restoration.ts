import { awaitsMerge } from '../deliveries/delivery';
import type { FoundryEvent } from '../events/event';
import { isObject } from '../json';
import { shortCommit } from '../text';
import type { Settlement } from '../work-items/lifecycle';
import { isRunning, isTerminal, isWaiting, type WorkItem } from '../work-items/work-item';

/** A commit on trunk that names an item in its trailers. */
export interface TrunkLanding {
  item: string;
  commit: string;
  receipt?: string;
}

/** It is running, or has run and waits to carry on from its journal. */
export const isUnderWay = (item: WorkItem) => isRunning(item) || (isWaiting(item) && Boolean(item.attempt));

/** The item with the bundles that it names moved from one folder to another. */
export function withBundlesMoved(item: WorkItem, from: string, to: string): WorkItem {
  const moved = <T>(value: T, prefix: string): T | string =>
    typeof value === 'string' && value.startsWith(`${prefix}${from}/`)
      ? prefix + to + value.slice(prefix.length + from.length)
      : value;
  const movedRoot = (root: FoundryEvent | undefined) =>
    root && isObject(root.payload)
      ? { ...root, payload: { ...root.payload, base_ref: moved(root.payload.base_ref, 'bundle:') } }
      : root;
  const { disposition } = item;
  return {
    ...item,
    pending_root: movedRoot(item.pending_root),
    started_root: movedRoot(item.started_root),
    disposition: disposition && {
      ...disposition,
      bundle: moved(disposition.bundle, ''),
      preservation_ref: moved(disposition.preservation_ref, 'bundle:'),
    },
  };
}

export interface Whereabouts {
  /** Its workspace is no longer on this machine. */
  worktreeGone: boolean;
  saved?: { bundle: string; base_commit?: string };
}

/** The item as it names its work after a restore. A saved workspace is newer than the item's branch. */
export function withSavedWork(item: WorkItem, { worktreeGone, saved }: Whereabouts): WorkItem {
  if (!worktreeGone && !saved) return item;
  const disposition = {
    ...item.disposition,
    ...(worktreeGone && { worktree_removed: true }),
    ...(saved && { ...saved, preservation_ref: `bundle:${saved.bundle}` }),
  };
  return { ...item, disposition };
}

/** How a restored item must settle so that nothing of it is paid for again, if it must. */
export function settlementOnRestore(
  item: WorkItem,
  landing: TrunkLanding | undefined,
): Settlement | undefined {
  // The scheduler settles a merge, with all that follows from it.
  if (isTerminal(item) || awaitsMerge(item)) return undefined;
  if (landing) {
    const { commit, receipt } = landing;
    return {
      state: 'landed',
      reason: `landed as ${shortCommit(commit)}, which the restore found on trunk`,
      disposition: { ...item.disposition, preservation_ref: undefined, landed_commit: commit, receipt },
    };
  }
  if (!isUnderWay(item)) return undefined;
  const next = item.disposition?.bundle
    ? '`foundry queue resume` carries its work on'
    : 'the backup holds no work of it';
  return { state: 'failed', reason: `its run was under way when the backup was made; ${next}` };
}
