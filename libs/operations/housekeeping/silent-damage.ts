// Readers get past this damage without an error, so it is looked for: by fsck, and for the log.
import { join } from 'node:path';
import { FROM_BACKUP, type Inconsistency, problem, warning } from '#domain/housekeeping/consistency';
import { listSome } from '#domain/text';
import { timestamp } from '#domain/time';
import { damagedSessionFiles } from '#host/processes/session-folder';
import { namesIn, sizeOf } from '#stores/files/atomic';
import { runFolder } from '#stores/runs/run-folder';
import type { Context } from '../context';
import { recordsIn } from './check-stores';

/** A missing or empty ledger reads as a new one. */
export function checkLedgerExists({ home }: Context): Inconsistency[] {
  // An item is in the ledger before its run has a folder, so the runs are listed first.
  if (namesIn(home.runs).length === 0 || sizeOf(home.ledger) > 0) return [];
  return [
    problem('missing_ledger', `${home.ledger} is missing or empty, though items have run here`, FROM_BACKUP),
  ];
}

/** Of the days that begin with `prefix`. */
export function checkSpend({ home }: Context, prefix = ''): Inconsistency[] {
  const names = namesIn(home.spend).filter((name) => name.startsWith(prefix) && name.endsWith('.jsonl'));
  return names.flatMap((name) => {
    const [path, torn] = [join(home.spend, name), [] as number[]];
    for (const _record of recordsIn(path, 'session', torn));
    if (torn.length === 0) return [];
    const cause = `${path} has a torn line (line ${listSome(torn.map(String))}), so that day's spend may read too low`;
    return warning('torn_line', cause, 'mend the line, or leave it');
  });
}

export function checkSessions({ home }: Context, itemId: string): Inconsistency[] {
  return damagedSessionFiles(runFolder(home, itemId).sessions).map((path) =>
    warning(
      'damaged_session',
      `${path} cannot be read, so its process may be run again`,
      'leave it, or stop the item',
      itemId,
    ),
  );
}

export function logFindings({ logger }: Context, findings: readonly Inconsistency[]): void {
  for (const { cause, fix, item_id } of findings) logger.warn({ item: item_id }, `${cause}; ${fix}`);
}

/** For the start of a service. Only today's spend binds a cap. */
export function logDamage(context: Context): void {
  logFindings(context, [
    ...checkLedgerExists(context),
    ...checkSpend(context, timestamp(Date.now()).slice(0, 10)),
  ]);
}
