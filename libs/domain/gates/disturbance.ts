import { precondition } from '../errors';
import { listSome } from '../text';

/** The files of a tree: each one's mode and object, by path. */
export type Listing = ReadonlyMap<string, string>;

/**
 * The files that were there when the checks began, and are no longer the same. `outputs` are untracked files
 * as earlier checks left them; while nobody else has touched one, a check may write it again.
 */
export function disturbedPaths(start: Listing, now: Listing, outputs: Listing): string[] {
  return [...start]
    .filter(([path, entry]) => now.get(path) !== entry && outputs.get(path) !== entry)
    .map(([path]) => path);
}

/** The files that the checks created, in this run or an earlier one. */
export function outputsAfter(start: Listing, now: Listing, outputs: Listing): Listing {
  return new Map([...now].filter(([path]) => !start.has(path) || outputs.get(path) === start.get(path)));
}

export const filesDisturbed = (check: string, paths: readonly string[]) =>
  precondition(
    `${listSome(paths, 20)} changed while the check "${check}" ran, so there is no receipt; run the checks again and edit nothing meanwhile, and if a check writes there every time, have git ignore it`,
  );
