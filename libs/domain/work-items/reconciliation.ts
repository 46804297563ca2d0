import { awaitsMerge } from '../deliveries/delivery';
import { textAt } from '../json';
import { plural } from '../text';
import { type ItemChange, settle } from './lifecycle';
import { earlierOf, needsOwner } from './lineage';
import { withoutDue } from './memory-due';
import { isOpen, type WorkItem } from './work-item';

/** Evidence from git that trunk holds all the work on a ref. */
export interface Proof {
  by: 'ancestry' | 'patches' | 'merge';
  trunkCommit: string;
  /** The earlier of the ref's and trunk's newest commit times. */
  committedAt: number;
}

export interface ReconcileFinding {
  kind: 'orphan_worktree' | 'orphan_branch' | 'broken_ref' | 'dirty_checkout' | 'unreadable_project';
  project: string;
  detail: string;
}

export interface ReconcileReport {
  settled: { item_id: string; project: string; commit: string }[];
  findings: ReconcileFinding[];
}

export const mayBeSuperseded = (item: WorkItem) =>
  isOpen(item) && item.disposition?.preservation_ref !== undefined && !needsOwner(item) && !awaitsMerge(item);

/** A failed item's ref may be only the trunk that it started from, which proves nothing. */
export function provesLanded(item: WorkItem, proof: Proof): boolean {
  if (item.state === 'preserved') return true;
  // Commit times are whole seconds.
  return proof.committedAt >= Math.floor(Date.parse(item.started_at ?? '') / 1000) * 1000;
}

export function supersede(item: WorkItem, commit: string, reason: string, now: number): ItemChange {
  return settle(
    item,
    { state: 'landed', reason, disposition: { ...item.disposition, landed_commit: commit } },
    now,
  );
}

const THROUGH = 'landed through ';

/** Whether a settlement's payload is of an item whose commit is a later item's. */
export const isLandedThrough = (payload: unknown) => landerOf(textAt(payload, 'reason')) !== undefined;

/** That later item, from the reason of the earlier. */
export const landerOf = (reason = '') => new RegExp(`^${THROUGH}(wi_\\w+)`).exec(reason)?.[1];

/** The later item was reviewed anew, so it alone tells memory what landed and what is left. */
export function landThrough(earlier: WorkItem, later: WorkItem, commit: string, now: number): ItemChange {
  const change = supersede(earlier, commit, `${THROUGH}${later.id} as ${commit}`, now);
  return { ...change, item: withoutDue(change.item, { landing: true }) };
}

export const summarizeReport = ({ settled, findings }: ReconcileReport) =>
  `settled ${plural(settled.length, 'item')}; ${plural(findings.length, 'finding')}`;

/** The earlier attempts that an item's landing has settled. */
export const landedThrough = (later: WorkItem, get: (id: string) => WorkItem | undefined) =>
  earlierOf(later, get)
    .flatMap((id) => get(id) ?? [])
    .filter(({ reason }) => landerOf(reason) === later.id);
