import { setTimeout as sleep } from 'node:timers/promises';
import { awakeLimit } from '#stores/awake-clock';
import { signalProcess } from './capture';
import { findProcess, listProcesses, type ProcessEntry } from './process-table';

export const GRACE_MS = 3000;

/** Known members' births, by pid. */
export type Roster = Record<number, string>;

/**
 * A process and all that it started. No one sign finds them all: a child may leave the process group,
 * clear its environment or be orphaned. So the marker, the group and remembered parentage are all used.
 */
export class ProcessTree {
  constructor(
    private readonly marker: string,
    public roster: Roster = {},
    /** No member is older than this, which spares a close look at most processes. */
    private readonly startedAt = 0,
  ) {}

  /** For a process tree that this process is about to start. */
  static startingNow(marker: string): ProcessTree {
    return new ProcessTree(marker, {}, findProcess(process.pid)?.bornAt);
  }

  adopt(pid: number): void {
    const found = findProcess(pid);
    if (found) this.roster = { ...this.roster, [pid]: found.birth };
  }

  /** Notes new members while their parentage can still be seen. Returns the living ones. */
  survey({ byMarker }: { byMarker: boolean }): ProcessEntry[] {
    const table = listProcesses({ withMarkers: byMarker }).filter(({ pid }) => pid !== process.pid);
    const births = new Map(table.map(({ pid, birth }) => [pid, birth]));
    const groups = new Set(table.map(({ group }) => group));
    // A dead member stays on the roster while its group has members, since its pid cannot be reused until then.
    const roster: Roster = Object.fromEntries(
      Object.entries(this.roster).filter(([pid, birth]) =>
        births.has(Number(pid)) ? births.get(Number(pid)) === birth : groups.has(Number(pid)),
      ),
    );
    for (const entry of table)
      if (byMarker && entry.bornAt >= this.startedAt && entry.carries(this.marker))
        roster[entry.pid] = entry.birth;
    for (let grew = true; grew; ) {
      const joining = table.filter(
        ({ pid, parent, group }) => !(pid in roster) && (parent in roster || group in roster),
      );
      for (const { pid, birth } of joining) roster[pid] = birth;
      grew = joining.length > 0;
    }
    this.roster = roster;
    return table.filter(({ pid, zombie }) => pid in roster && !zombie);
  }

  /** For a roster read from disk, whose dead members' pids may have gone to strangers since. */
  forgetTheDead(): void {
    const living = listProcesses().filter(({ pid, birth }) => this.roster[pid] === birth);
    this.roster = Object.fromEntries(living.map(({ pid, birth }) => [pid, birth]));
  }

  /** Asks every member to end, kills those left after the grace period, and returns once none lives that can be reached. */
  async end(graceMs = GRACE_MS): Promise<{ found: number; beyondReach: number }> {
    const asked = new Set<number>();
    const beyondReach = new Set<number>();
    const graceIsOver = awakeLimit(graceMs);
    for (;;) {
      const living = this.survey({ byMarker: true }).filter(({ pid }) => !beyondReach.has(pid));
      if (living.length === 0) {
        const left = beyondReach.size === 0 ? [] : this.survey({ byMarker: true });
        return { found: asked.size, beyondReach: left.length };
      }
      // Parents go first, so that a witness knows of the signal before it sees its child end.
      const pids = new Set(living.map(({ pid }) => pid));
      const isChild = ({ parent }: ProcessEntry) => Number(pids.has(parent));
      for (const { pid } of living.toSorted((a, b) => isChild(a) - isChild(b))) {
        if (graceIsOver()) {
          if (!signalProcess(pid, 'SIGKILL')) beyondReach.add(pid);
        } else if (!asked.has(pid)) {
          asked.add(pid);
          signalProcess(pid, 'SIGTERM');
          signalProcess(pid, 'SIGCONT');
        }
      }
      await sleep(25);
    }
  }
}
