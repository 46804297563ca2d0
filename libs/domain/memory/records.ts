import type { JsonObject } from '../json';

export const SEVERITIES = ['low', 'medium', 'high', 'critical'] as const;
export const OUTCOMES = ['accepted', 'validated', 'incorrect', 'reverted', 'unresolved'] as const;
export const FINDING_CLASSES = ['gap', 'caveat'] as const;
export const FINDING_STATUSES = ['proposed', 'confirmed', 'resolved', 'dismissed', 'superseded'] as const;

export type Severity = (typeof SEVERITIES)[number];
export type OutcomeName = (typeof OUTCOMES)[number];
export type Grade = 'verified' | 'reported';

/** When something was recorded. `seq` is its entry's place in the journal, which no clock can upset. */
export interface Moment {
  created_at: string;
  seq: number;
}

interface Recorded extends Moment {
  id: string;
}

/** A record that evidence may later settle. */
export interface Raised extends Recorded {
  /** The refs of whatever created it. */
  origin: string[];
  /** The git tree that it was raised on, where that is known. */
  tree?: string;
}

/** What a change of status rests on. */
export interface Backing {
  at: string;
  evidence_refs: string[];
  grade?: Grade;
  /** When the newest of its proofs came about. */
  proven_at?: string;
  by_operator?: true;
  reason?: string;
}

export interface MemoryProject extends Recorded {
  kind: 'project';
  objective?: string;
  strict?: boolean;
}

export interface Session extends Recorded {
  kind: 'session';
  status: 'active' | 'ended';
  agent_name: string;
  last_active_at: string;
  client_session_id?: string;
  cwd?: string;
  repo?: string;
  branch?: string;
  ended_at?: string;
  ended_seq?: number;
  /** A session that was closed for being idle has none. */
  summary?: string;
}

export interface AgentEvent extends Recorded {
  kind: 'agent_event';
  event_type: string;
  agent: { name: string; type: string };
  summary: string;
  session_id: string | null;
  details: JsonObject;
  occurred_at: string;
  /** Its sender gave `occurred_at`. */
  dated?: true;
  privacy: { contains_secrets: boolean; allow_cloud_processing: boolean };
}

export interface Outcome extends Backing {
  id: string;
  seq: number;
  outcome: OutcomeName;
  corrected_rule?: string;
  recurrence_guard?: string;
  severity?: Severity;
  applies_to?: string[];
}

export interface Decision extends Raised {
  kind: 'decision';
  statement: string;
  rationale?: string;
  status: 'active' | 'superseded' | OutcomeName;
  outcome?: Outcome;
  superseded_by?: string;
}

export interface OpenLoop extends Raised {
  kind: 'open_loop';
  description: string;
  status: 'open' | 'resolved';
  updated_at: string;
  owner?: string;
  /** Tells apart two owners whose names were redacted to the same text. */
  owner_digest?: string;
  lane?: string;
  resolution?: Backing;
}

export interface Finding extends Raised {
  kind: 'finding';
  finding_class: (typeof FINDING_CLASSES)[number];
  category: string;
  statement: string;
  severity: Severity;
  status: (typeof FINDING_STATUSES)[number];
  fingerprint: string;
  regression: boolean;
  impact?: string;
  resolution_condition?: string;
  source_session_id?: string;
  confirmed?: Backing;
  resolved?: Backing;
  dismissed?: Backing;
  superseded_by?: string;
}

export interface Note extends Recorded {
  kind: 'note';
  text: string;
}

/** A task that landed. Its id is the work item's. */
export interface LandedWork extends Recorded {
  kind: 'work_item';
  objective: string;
  commit: string;
  receipt?: string;
  /** Set while its commit is reverted, with the decision that keeps the reason as a trap. */
  undone?: { commit: string; reason: string; trap: string };
}

export type MemoryRecord =
  MemoryProject | Session | AgentEvent | Decision | OpenLoop | Finding | Note | LandedWork;
export type RecordKind = MemoryRecord['kind'];
export type RecordOf<Kind extends RecordKind> = Extract<MemoryRecord, { kind: Kind }>;

export const RECORD_KINDS = [
  'project',
  'session',
  'agent_event',
  'decision',
  'open_loop',
  'finding',
  'note',
  'work_item',
] as const satisfies RecordKind[];
export const PROJECT_ID = 'project';

export const refOf = ({ kind, id }: MemoryRecord) => `${kind}:${id}`;
export const isLive = ({ status }: Decision) => ['active', 'accepted', 'validated'].includes(status);
export const isTrap = ({ status }: Decision) => status === 'incorrect' || status === 'reverted';

/** A line of a project's journal: one change, with the whole of each record as it left it. */
export interface JournalEntry {
  version: 1;
  seq: number;
  at: string;
  action: string;
  /** Names a change that Foundry makes by itself, and must make only once. */
  cause?: string;
  records: MemoryRecord[];
}
