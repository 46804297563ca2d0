import { precondition } from '../../errors';
import { isObject, numberAt, textAt } from '../../json';

const LEGACY_RELEASE = '0.2.0';
const FINISHED_RUN = ['completed', 'failed', 'stopped', 'cancelled', 'canceled', 'abandoned'];
const FINISHED_TASK = [
  'ready',
  'completed',
  'failed',
  'unavailable',
  'timed_out',
  'canceled',
  'interrupted',
  'budget_exceeded',
  'billing_violation',
];

export const isLock = (path: string) =>
  /(^|[/.-])lock(\.json)?(\/|$)/.test(path) && path !== '.foundry/state/guard.lock';

/** Refuses a record of an earlier runtime that is newer than is known, or whose work may still be going on. */
export function checkLegacyRecord(path: string, record: unknown): void {
  if (record === undefined)
    throw precondition(`${path} is malformed; mend it or move it away, and migrate again`);
  const schema = numberAt(record, 'schema_version') ?? numberAt(record, 'version') ?? 1;
  if (schema > 1)
    throw precondition(`${path} has the future format ${schema}; migrate it with the release that wrote it`);
  const status = textAt(record, 'status') ?? 'unknown';
  if (path === '.foundry/install.json') {
    const release = isObject(record)
      ? Object.entries(record).find(([key, value]) => /version$/.test(key) && typeof value === 'string')?.[1]
      : undefined;
    if (release !== LEGACY_RELEASE)
      throw precondition(
        `${path} is of release ${release ?? 'unknown'}; only ${LEGACY_RELEASE} can be migrated`,
      );
  } else if (/^\.foundry\/state\/runs\/[^/]+\/state\.json$/.test(path)) {
    if (!FINISHED_RUN.includes(status))
      throw precondition(`${path} is an active run (${status}); finish it with the runtime that began it`);
  } else if (
    /^\.foundry\/state\/(provider|tasks)/.test(path) &&
    textAt(record, 'status') !== undefined &&
    !FINISHED_TASK.includes(status)
  ) {
    throw precondition(
      `${path} is a provider task that is ${status}; stop or reconcile it with the runtime that began it`,
    );
  }
}
