import { timestamp } from '../time';

const REMEMBERED_MS = 7 * 24 * 3_600_000;
const OVERLAPS_THAT_TEACH = 3;

/** A check that has failed and then passed on the same files. */
export interface Flake {
  check: string;
  count: number;
  /** How many of those failures came while the same check ran for another item. */
  overlaps: number;
  last_at: string;
}

export type Flakes = readonly Flake[];

export const recentFlakes = (flakes: Flakes | undefined, now: number): Flakes =>
  (flakes ?? []).filter(({ last_at }) => Date.parse(last_at) > now - REMEMBERED_MS);

export const flakeOf = (flakes: Flakes | undefined, check: string, now: number) =>
  recentFlakes(flakes, now).find((flake) => flake.check === check);

export function withFlake(
  flakes: Flakes | undefined,
  check: string,
  overlapped: boolean,
  now: number,
): Flakes {
  const { count = 0, overlaps = 0 } = flakeOf(flakes, check, now) ?? {};
  // A failure with nothing beside it shows that running apart does not help.
  const flake = { check, count: count + 1, overlaps: overlapped ? overlaps + 1 : 0, last_at: timestamp(now) };
  return [...recentFlakes(flakes, now).filter((each) => each.check !== check), flake];
}

/** Whether the check is to be treated as `exclusive`, until its flake is forgotten. */
export const failsBesideItself = (flake: Flake | undefined) => (flake?.overlaps ?? 0) >= OVERLAPS_THAT_TEACH;
