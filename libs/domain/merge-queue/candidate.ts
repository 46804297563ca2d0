/** Files on which a candidate can be built. Only the tree tells one ground from another. */
export interface Ground {
  commit: string;
  tree: string;
}

/** An item's work on top of `ground`. If the two conflict it is the ground itself, so those behind go on without it. */
export interface Candidate extends Ground {
  ground: string;
}

/** Work that has met a conflict keeps later work off its files until it has landed, so that it is resolved only once. */
export interface Reservation {
  since: string;
  paths: string[];
}

export const MOST_RESERVED_PATHS = 100;
