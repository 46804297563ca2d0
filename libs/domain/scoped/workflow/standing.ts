import { criteriaBehind, type LedgerRecord, referencesOf, supersededBy, timeOf } from './records';

export interface Standing extends LedgerRecord {
  state: 'active' | 'stale' | 'superseded';
  /** Why it is not active. */
  reason?: string;
}

/** `hashOf` gives a file's hash as it is now. A proposal replaces nothing until it is accepted. */
export function standingsOf(
  records: readonly LedgerRecord[],
  hashOf: (path: string) => string | undefined,
  now: number,
): Standing[] {
  const ids = new Set(records.map(({ id }) => id));
  const successors = new Map(
    records
      .filter(({ status }) => status === 'accepted')
      .flatMap((each) => supersededBy(each).map((id) => [id, each.id])),
  );
  const standings = new Map<string, Standing>();
  const whyStale = (record: LedgerRecord) => {
    if (record.expires_at !== undefined && (timeOf(record.expires_at) ?? 0) <= now) return 'it has expired';
    const changed = record.inputs?.find(
      (input) => typeof input === 'string' || hashOf(input.path) !== input.sha256,
    );
    if (changed !== undefined) return `${typeof changed === 'string' ? changed : changed.path} has changed`;
    const spent = referencesOf(record, ids).find(
      (id) => standings.get(id)?.state !== 'active' && !supersededBy(record).includes(id),
    );
    return spent && `it rests on ${spent}, which is ${standings.get(spent)?.state}`;
  };
  for (const record of records) {
    const successor = successors.get(record.id);
    const reason = successor ? `${successor} replaces it` : whyStale(record);
    standings.set(record.id, {
      ...record,
      state: successor ? 'superseded' : reason ? 'stale' : 'active',
      reason,
    });
  }
  return [...standings.values()];
}

type Verdict = 'pass' | 'fail' | 'unverified';

function verdictOn(
  criterion: Standing,
  standings: ReadonlyMap<string, Standing>,
): { verdict: Verdict; reason: string } {
  const evidenceFor = (ids: ReadonlySet<string | undefined>) =>
    [...standings.values()].filter(
      (each) =>
        each.kind === 'evidence' &&
        each.state !== 'superseded' &&
        [each.criterion, ...(each.references ?? [])].some((id) => ids.has(id)),
    );
  // Neither time, an edit nor a new wording of the criterion takes a failure back.
  const wordings = criteriaBehind({ criterion: criterion.id }, standings);
  const failure = evidenceFor(wordings).find(({ claim }) => claim === 'fail');
  if (failure) return { verdict: 'fail', reason: `${failure.id} failed, and nothing supersedes it` };
  const pass = evidenceFor(new Set([criterion.id])).findLast(
    ({ claim, state, status, basis, method }) =>
      claim === 'pass' &&
      state === 'active' &&
      status === 'accepted' &&
      basis === 'observed' &&
      method === criterion.method,
  );
  if (pass && criterion.state === 'active') return { verdict: 'pass', reason: `${pass.id} passed` };
  return {
    verdict: 'unverified',
    reason:
      criterion.reason ??
      `it has no fresh pass that is accepted, observed, and by the method ${criterion.method}`,
  };
}

/** With no required criterion, nothing has been shown. */
export function gateOf(standings: readonly Standing[], stage: string | undefined) {
  const byId = new Map(standings.map((each) => [each.id, each]));
  const evened = (name = '') => name.trim().toLowerCase();
  const criteria = standings
    .filter(
      (each) =>
        each.kind === 'criterion' &&
        each.state !== 'superseded' &&
        (stage === undefined || evened(each.stage) === evened(stage)),
    )
    .map((criterion) => ({
      id: criterion.id,
      title: criterion.title,
      required: criterion.required === true,
      ...verdictOn(criterion, byId),
    }));
  const verdicts = criteria.filter(({ required }) => required).map(({ verdict }) => verdict);
  const status: Verdict = verdicts.includes('fail')
    ? 'fail'
    : verdicts.length === 0 || verdicts.includes('unverified')
      ? 'unverified'
      : 'pass';
  return { status, stage: stage ?? null, criteria };
}
