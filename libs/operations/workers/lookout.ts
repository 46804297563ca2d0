import { SILENT_AFTER_MS, type Worker } from '#domain/workers/fleet';
import { AwakeClock } from '#host/processes/awake-clock';
import type { Presence, Sighting } from '#stores/workers/presence';

const CONFIRM_MS = 1800;
const LONGEST_LOOK_MS = 900;

export const isSilent = ({ heartbeatAt }: Sighting, now: number) => now - heartbeatAt > SILENT_AFTER_MS;

/**
 * Tells which workers can be counted on. An old heartbeat is not enough to give one up, since the machine may
 * have slept or its clock may be wrong: the heartbeat must also stand still while this process watches.
 */
export class Lookout {
  private readonly clock = new AwakeClock(LONGEST_LOOK_MS);
  private firstSeen = new Map<string, number>();

  constructor(private readonly presence: Presence) {}

  /** After an outage of Redis every worker has been silent, and gets time to be heard again. */
  startAfresh(): void {
    this.firstSeen.clear();
  }

  workers(): Worker[] {
    const awakeMs = this.clock.elapsedMs();
    const earlier = this.firstSeen;
    this.firstSeen = new Map();
    return this.presence.list().flatMap((member) => {
      const beat = `${member.id}@${member.heartbeatAt}`;
      const since = earlier.get(beat) ?? awakeMs;
      this.firstSeen.set(beat, since);
      const lost = isSilent(member, Date.now()) && awakeMs - since >= CONFIRM_MS;
      return member.offer && !lost ? { id: member.id, ...member.offer } : [];
    });
  }
}
