import { spawnSync } from 'node:child_process';
import { precondition } from '#domain/errors';
import { type PsQuery, type PsRow, parsePsListing, psArguments } from '#domain/processes/ps-listing';
import { oneLine } from '#domain/text';

const TRIES = 3;

/** The process table of a system without /proc. A failure is thrown, as an empty table would mean that all are dead. */
export function askPs(query: PsQuery): PsRow[] {
  for (let tries = 1; ; tries++) {
    const { status, stdout, stderr, error } = spawnSync('ps', psArguments(process.platform, query), {
      encoding: 'utf8',
      // A start time must read the same after the laptop has moved to another time zone.
      env: { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' },
      maxBuffer: 256 * 1024 * 1024,
    });
    const rows = status === 0 ? parsePsListing(stdout) : [];
    const isGone = query.pid !== undefined && status === 1 && stderr === '';
    if (rows.length > 0 || isGone) return rows;
    if (tries === TRIES) {
      const cause = oneLine(error?.message ?? stderr) || 'it listed no process';
      throw precondition(`there is no /proc, and ps failed (${cause}); mount /proc, or install ps in /bin`);
    }
  }
}
