import type { Emission } from '../events/emission';
import { sha256 } from '../ids';
import { timestamp } from '../time';
import { emissionOf, type Sentinel } from './sentinel';

export interface FiringPlan {
  sentinels: Sentinel[];
  firings: Emission[];
  changed: boolean;
  wakeAt?: number;
}

/**
 * Fires what is due. However many firings were missed, they become one. `dueAt` gives a sentinel's next
 * firing, or nothing if its schedule cannot be read.
 */
export function planFirings(
  stored: readonly Sentinel[],
  dueAt: (sentinel: Sentinel) => number | undefined,
  now: number,
): FiringPlan {
  const firings: Emission[] = [];
  const sentinels = stored.map((sentinel) => {
    // It was added, enabled or disabled by editing the file.
    if (Boolean(sentinel.enabled) !== (sentinel.armed_at !== undefined)) {
      return { ...sentinel, armed_at: sentinel.enabled ? timestamp(now) : undefined };
    }
    const due = sentinel.enabled ? dueAt(sentinel) : undefined;
    if (due === undefined || due > now) return sentinel;
    firings.push({ ...emissionOf(sentinel), idempotencyKey: `sentinel ${sha256(sentinel.name)} ${due}` });
    return { ...sentinel, last_fired: timestamp(now) };
  });
  const next = sentinels.flatMap((sentinel) => (sentinel.enabled ? (dueAt(sentinel) ?? []) : []));
  return {
    sentinels,
    firings,
    changed: sentinels.some((sentinel, index) => sentinel !== stored[index]),
    wakeAt: next.length > 0 ? Math.min(...next) : undefined,
  };
}
