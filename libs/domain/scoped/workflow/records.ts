import {
  conform,
  listOf,
  NONBLANK,
  oneOf,
  openRecord,
  record,
  type Schema,
  text,
} from '../../documents/schema';
import { invalid } from '../../errors';
import { parseTimestamp } from '../../time';
import { type FileRef, projectPath } from '../paths';

export const LEDGER_FILE = 'docs/project/marketcraft.json';
export const INTENTS = ['plan', 'implement', 'review'] as const;
export const COMPLEXITIES = ['small', 'feature', 'product'] as const;
export const SURFACES = ['cli', 'api', 'web'] as const;

const METHOD = oneOf(['command', 'browser', 'manual', 'customer', 'document']);
const TEXTS = listOf(NONBLANK);
const PROSE: Schema = { ...TEXTS, type: ['string', 'array'] };

/** The fields that each kind must have, and those that it may. */
const KINDS = {
  brief: [
    {
      goal: text(),
      buyer: text(),
      intent: oneOf(INTENTS),
      complexity: oneOf(COMPLEXITIES),
      surface: oneOf(SURFACES),
    },
    { constraints: TEXTS, capabilities: TEXTS },
  ],
  assumption: [{ validation: text() }],
  decision: [{ rationale: text() }],
  artifact: [{ path: text(), stage: text(), owner: text(), next_action: text() }, { criteria: TEXTS }],
  criterion: [{ stage: text(), required: { type: 'boolean' }, expected: text(), method: METHOD }],
  evidence: [
    { claim: oneOf(['pass', 'fail', 'unverified']) },
    { criterion: text(), artifact: text(), observed: text(), method: METHOD },
  ],
  experiment: [
    {
      hypothesis: text(),
      metric: text(),
      success_condition: text(),
      stop_condition: text(),
      operating_scope: PROSE,
    },
    { outcome_evidence: PROSE },
  ],
  feedback: [{ criteria: TEXTS, next_task: text(), operating_scope: PROSE }],
} satisfies Record<string, [Record<string, Schema>, Record<string, Schema>?]>;

export interface LedgerRecord {
  id: string;
  kind: keyof typeof KINDS;
  title: string;
  source: { kind: string; ref: string; observed_at: string };
  basis: 'observed' | 'inferred';
  status: 'proposed' | 'accepted';
  supersedes?: string | string[];
  expires_at?: string;
  references?: string[];
  /** Given as paths, and stored with their hashes. */
  inputs?: (string | FileRef)[];
  recorded_at?: string;
  // These belong to some kinds only.
  intent?: (typeof INTENTS)[number];
  complexity?: (typeof COMPLEXITIES)[number];
  surface?: (typeof SURFACES)[number];
  path?: string;
  stage?: string;
  required?: boolean;
  method?: string;
  claim?: 'pass' | 'fail' | 'unverified';
  criterion?: string;
  criteria?: string[];
  artifact?: string;
  observed?: string;
  outcome_evidence?: string | string[];
}

const COMMON = {
  id: { ...text(), maxLength: 200 },
  kind: oneOf(Object.keys(KINDS)),
  title: text(),
  source: record({
    kind: oneOf(['owner', 'local', 'url', 'customer', 'observation']),
    ref: text(),
    observed_at: text(),
  }),
  basis: oneOf(['observed', 'inferred']),
  status: oneOf(['proposed', 'accepted']),
};
const OPTIONAL = {
  supersedes: PROSE,
  expires_at: text(),
  references: TEXTS,
  inputs: listOf({ ...record({ path: text(), sha256: text() }), type: ['string', 'object'] }),
};
const KIND_SCHEMA = openRecord({ kind: COMMON.kind });
const SCHEMAS = new Map(
  Object.entries(KINDS).map(([kind, [required, optional = {}]]) => [
    kind,
    record({ ...COMMON, ...required }, { ...OPTIONAL, ...optional }),
  ]),
);

export function parseRecord(source: string, value: unknown): LedgerRecord {
  const { kind } = conform<LedgerRecord>(source, KIND_SCHEMA, value);
  const parsed = conform<LedgerRecord>(source, SCHEMAS.get(kind) ?? KIND_SCHEMA, value);
  for (const [field, time] of [
    ['source.observed_at', parsed.source.observed_at],
    ['expires_at', parsed.expires_at],
  ])
    if (time !== undefined && timeOf(time) === undefined)
      throw invalid(`${source}: ${field} is not a time; write it like 2030-01-31T09:00:00Z`);
  const lacking = (['artifact', 'observed', 'method'] as const).find((field) => parsed[field] === undefined);
  if (kind === 'evidence' && parsed.claim !== 'unverified' && lacking)
    throw invalid(`${source}: evidence of a ${parsed.claim} has no "${lacking}"; add it`);
  return parsed;
}

export const timeOf = (time: string) => parseTimestamp(time) ?? parseTimestamp(`${time}T00:00:00Z`);
export const supersededBy = ({ supersedes = [] }: LedgerRecord) => [supersedes].flat();

/** The criteria that evidence speaks of, each with those that it replaced. Rewording one does not make it another. */
export function criteriaBehind(
  { criterion = '', references = [] }: Pick<LedgerRecord, 'criterion' | 'references'>,
  records: ReadonlyMap<string, LedgerRecord>,
): Set<string> {
  const ids = new Set([criterion, ...references].filter((id) => records.get(id)?.kind === 'criterion'));
  for (const id of ids) for (const older of [records.get(id)?.supersedes ?? []].flat()) ids.add(older);
  return ids;
}

/** The ids of the records that it rests on. Evidence may name its artifact by a record's id, or else by a path. */
export function referencesOf(entry: LedgerRecord, ids: ReadonlySet<string>): string[] {
  const { references = [], criteria = [], criterion = [], outcome_evidence = [], artifact } = entry;
  return [
    references,
    criteria,
    criterion,
    outcome_evidence,
    artifact !== undefined && ids.has(artifact) ? artifact : [],
  ].flat();
}

/** The files whose change makes it stale. */
export function inputPathsOf(entry: LedgerRecord, ids: ReadonlySet<string>): string[] {
  const { inputs = [], kind, path, artifact } = entry;
  const own =
    kind === 'artifact' ? path : kind === 'evidence' && !ids.has(artifact ?? '') ? artifact : undefined;
  const paths = [
    ...inputs.map((input) => (typeof input === 'string' ? input : input.path)),
    ...(own ? [own] : []),
  ].map((each) => projectPath('the input', each));
  if (paths.includes(LEDGER_FILE))
    throw invalid(`${LEDGER_FILE} cannot be an input of its own record; name the files that it rests on`);
  return [...new Set(paths)];
}

/** Refuses a record that does not fit after these. */
export function checkPlace(
  source: string,
  entry: LedgerRecord,
  earlier: ReadonlyMap<string, LedgerRecord>,
): void {
  if (earlier.has(entry.id))
    throw invalid(
      `${source}: the id ${entry.id} is taken; give a new one, with "supersedes" if it replaces that record`,
    );
  const unknown = [...referencesOf(entry, new Set()), ...supersededBy(entry)].find((id) => !earlier.has(id));
  if (unknown !== undefined)
    throw invalid(`${source}: there is no earlier record ${unknown}; record that first`);
  const other = supersededBy(entry).find((id) => earlier.get(id)?.kind !== entry.kind);
  if (other !== undefined)
    throw invalid(
      `${source}: ${other} is not of the kind ${entry.kind}; a record supersedes only its own kind`,
    );
  const miscast = [entry.criteria ?? [], entry.criterion ?? []]
    .flat()
    .find((id) => earlier.get(id)?.kind !== 'criterion');
  if (miscast !== undefined) throw invalid(`${source}: ${miscast} is no criterion; name the id of one`);
  if (entry.kind !== 'evidence') return;
  // Otherwise evidence of something else could clear a failure.
  const covered = criteriaBehind(entry, earlier);
  for (const id of supersededBy(entry)) {
    const dropped = [...criteriaBehind(earlier.get(id) ?? {}, earlier)].find((each) => !covered.has(each));
    if (dropped !== undefined)
      throw invalid(
        `${source}: ${id} is evidence for ${dropped}; name that criterion, or its successor, here too`,
      );
  }
}
