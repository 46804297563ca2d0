/** Those who count awake time look at least four times a second, so a longer gap is one in which they did not run. */
const LONGEST_ORDINARY_GAP_MS = 1000;
/** What a nap counts for. It is not nothing, so that no pattern of gaps can put a deadline off for ever. */
const NAP_COUNTS_MS = 100;
/** A machine that wakes runs for at least this long before it sleeps again. */
const SHORTEST_WAKING_MS = 200;
const LONGEST_STALL_MS = 2000;

/** A gap this long is taken for sleep, which may have broken connections. */
export const SLEEP_MS = 4000;
/** How long after a wake the network may still be on its way back. */
export const WAKING_MS = 60_000;

export interface AwakeTime {
  totalMs: number;
  /** Counted since the last long gap. */
  steadyMs: number;
}

export const NO_AWAKE_TIME: AwakeTime = { totalMs: 0, steadyMs: SHORTEST_WAKING_MS };

/** A long gap by itself is a nap. One that comes straight after another is load, and counts. */
export function afterGap({ totalMs, steadyMs }: AwakeTime, gapMs: number): AwakeTime {
  if (gapMs <= LONGEST_ORDINARY_GAP_MS) return { totalMs: totalMs + gapMs, steadyMs: steadyMs + gapMs };
  const countedMs = steadyMs >= SHORTEST_WAKING_MS ? NAP_COUNTS_MS : Math.min(gapMs, LONGEST_STALL_MS);
  return { totalMs: totalMs + countedMs, steadyMs: 0 };
}

const NO_NETWORK =
  /could not resolve (host|proxy)|name resolution|network is (unreachable|down)|no route to host|(failed to|couldn't|could not) connect|connection (timed out|reset|refused|closed)|operation timed out|broken pipe|early EOF|unexpected disconnect|RPC failed; curl|no such host/i;

/** Whether git, ssh or curl complains of the way to the remote, rather than of the remote's answer. */
export const isNetworkFailure = (stderr: string) => NO_NETWORK.test(stderr);
