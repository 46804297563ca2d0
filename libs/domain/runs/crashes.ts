/** How long a worker must live with a run before its death is not blamed on that run alone. */
export const PROBATION_MS = 5000;

const SUSPECT_AFTER = 2;
const MOST_SUDDEN = 8;
const MOST_IN_ALL = 20;
/** Giving up runs little of the run's code, but that little may be the cause. */
const TRIES_TO_GIVE_UP = 3;

/** The workers that have died or frozen with a run since it last got anywhere. */
export interface Crashes {
  all: number;
  /** Those that were lost within the run's probation. */
  sudden: number;
}

export const NO_CRASHES: Crashes = { all: 0, sudden: 0 };

/** A worker takes suspects on one at a time, so that a run is not blamed for its neighbour. */
export const isSuspect = ({ all }: Crashes) => all >= SUSPECT_AFTER;

export const killsItsWorker = ({ all, sudden }: Crashes) => sudden >= MOST_SUDDEN || all >= MOST_IN_ALL;

export const isBeyondHelp = ({ all, sudden }: Crashes) =>
  killsItsWorker({ all: all - TRIES_TO_GIVE_UP, sudden: sudden - TRIES_TO_GIVE_UP });

export const crashReason = ({ all }: Crashes, where: string) =>
  `its worker died or froze ${all} times in a row in ${where}; see the workers' logs, then resume it`;
