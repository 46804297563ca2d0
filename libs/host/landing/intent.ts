import type { Trunk } from '#domain/registry/project';
import type { LandBlock } from '#domain/tasks/result';

/** What the lander is to do. Doing it twice has the effect of doing it once. */
export interface LandingIntent {
  trunk: Trunk;
  commit: string;
  /** The commit's parent: where trunk must still be. */
  expected: string;
  /** It goes to a branch of its own, which the remote does not have yet. */
  newBranch?: boolean;
  /** The checkout at `trunk.path` has the commit's changes in its files already, so only its HEAD and index move. */
  filesInPlace?: true;
  /** It was made in a sandbox. A hook such as post-merge may run its files, so none of the owner's runs. */
  withoutHooks?: boolean;
  lockPath: string;
  /** Exists while the lander's git may hold locks in the owner's checkout. */
  movingMarker: string;
}

export type MoveOutcome =
  | { outcome: 'landed'; note?: string }
  | { outcome: 'trunk_moved' }
  | { outcome: 'blocked'; blocked: LandBlock; detail: string };
