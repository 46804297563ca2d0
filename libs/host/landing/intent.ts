import type { Trunk } from '#domain/registry/project';
import type { LandBlock } from '#domain/tasks/result';

/** What the lander is to do. Doing it twice has the effect of doing it once. */
export interface LandingIntent {
  trunk: Trunk;
  commit: string;
  /** The commit's parent: where trunk must still be. */
  expected: string;
  /** A push is made from here, so that a pre-push hook sees the tree that lands. */
  worktree: string;
  lockPath: string;
  /** Exists while the lander's git may hold locks in the owner's checkout. */
  movingMarker: string;
}

export type MoveOutcome =
  | { outcome: 'landed'; note?: string }
  | { outcome: 'trunk_moved' }
  | { outcome: 'blocked'; blocked: LandBlock; detail: string };
