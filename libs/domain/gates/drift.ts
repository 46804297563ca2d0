import { type FoundryError, precondition } from '../errors';
import { listSome } from '../text';
import { GATE_FILES } from './definitions';

interface Drift {
  /** Trunk, as the owner would name it to git. */
  trunk: string;
  /** The definitions in which a checkout differs from trunk. */
  fromTrunk: readonly string[];
  /** Those in which it differs from the commit where it left trunk: its own edits. */
  fromBase: readonly string[];
}

/** Why trunk's checks would not be trunk's if they ran in this checkout, if that is so. */
export function driftRefusal({ trunk, fromTrunk, fromBase }: Drift): FoundryError | undefined {
  const edited = fromTrunk.filter((label) => fromBase.includes(label));
  if (edited.length > 0)
    return precondition(
      `this checkout changes what defines the checks: ${listSome(edited, 20)}; only the checks on ${trunk} give a receipt, so restore what ${trunk} has, or have the owner commit the change there`,
    );
  // The list of checks is read from trunk, so an old copy is harmless. An old script would be the one that runs.
  const stale = fromTrunk.filter((label) => !GATE_FILES.includes(label));
  if (stale.length === 0) return undefined;
  return precondition(
    `this checkout is behind ${trunk}, which has since changed what defines the checks: ${listSome(stale, 20)}; merge ${trunk} or rebase onto it, and run the checks again`,
  );
}
