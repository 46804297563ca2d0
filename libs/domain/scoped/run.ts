import { invalid } from '../errors';
import { randomHex } from '../ids';
import type { FileRef } from './paths';

export const RUN_STATUSES = [
  'building',
  'paused',
  'verifying',
  'verified',
  'completing',
  'completed',
  'failed',
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

/** A hash for each thing that checks depend on, under a name that people can read. */
export type Fingerprint = Record<string, string>;

export interface Verification {
  receipt: string;
  verified_at: string;
  scope_revision?: string;
  /** As it was before the first check. */
  fingerprint: Fingerprint;
}

/** A task counts as done only under the scope that it was done in. */
export interface TaskRecord {
  task_id: string;
  scope_revision: string;
  receipt: string;
  done_at: string;
  /** What a worker's reviewer still missed in it, for the final review to weigh. */
  caveat?: string;
}

/** A plan's tasks, handed to the queue. */
export interface Dispatch {
  scope_revision: string;
  branch: string;
  /** The commit that the branch began at. */
  base: string;
  /** The work item of each task, by the task's id. */
  items: Record<string, string>;
  dispatched_at: string;
  /** The last commit that was brought into the checkout. */
  adopted?: string;
}

/** One scoped change, from `work start` to its handoff. */
export interface ScopedRun {
  version: 1;
  id: string;
  slug: string;
  status: RunStatus;
  spec: string;
  /** With one, the run needs approval. It is fixed at the start, like the enrollment that vouches for it. */
  contract?: string;
  enrollment_sha256?: string;
  started_at: string;
  updated_at: string;
  /** Names the verification under way, so that one which was paused records nothing later. */
  attempt?: string;
  verification?: Verification;
  /** Why the last verification left no receipt. */
  failure?: string;
  task_records: TaskRecord[];
  /** Every report, the newest last. */
  reviews: FileRef[];
  dispatch?: Dispatch;
  completion?: { completed_at: string; handoff: string; record: string };
}

export interface Enrollment {
  version: 1;
  run_id: string;
  spec: string;
  contract: string;
}

export interface Approval {
  version: 1;
  run_id: string;
  revision: string;
  /** The scope without its Design, so that a Design can be redone without being approved first. */
  plan_basis: string;
  method: 'manual_cli';
  approved_at: string;
}

/** Something on disk that a decision rests on. Whatever is not `ok` counts against it. */
export type Loaded<T> =
  | { status: 'ok'; value: T; sha256: string }
  | { status: 'missing' | 'invalid'; problem: string; value?: undefined; sha256?: undefined };

const RUN_ID = /^(\d{3,})-[a-z0-9][a-z0-9-]*-[0-9a-f]{8}$/;

export const runNumberOf = (id: string) => Number(RUN_ID.exec(id)?.[1] ?? Number.NaN);

/** The number orders runs, and the random end keeps an approval from fitting another checkout's run. */
export function newRunId(slug: string, previous: string | undefined): string {
  if (!/^[a-z0-9][a-z0-9-]{0,63}$/.test(slug))
    throw invalid(
      `the slug "${slug.slice(0, 80)}" is not like date-parsing; use up to 64 lower-case letters, digits and -`,
    );
  return `${String(previous === undefined ? 1 : runNumberOf(previous) + 1).padStart(3, '0')}-${slug}-${randomHex(8)}`;
}
