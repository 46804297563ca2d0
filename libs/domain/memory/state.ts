import type { AgentEvent, Decision, Finding, MemoryProject, OpenLoop, Outcome } from './records';
import type { Shelf } from './shelves';
import type { MemoryView } from './view';

// What callers see of each record. Every key is always there, as null when it has no value.

const MOST_LISTED = 200;
const RECENT_VERIFICATIONS = 5;
const LISTS = [
  'open_loops',
  'decisions',
  'known_traps',
  'confirmed_gaps',
  'confirmed_caveats',
] as const satisfies Shelf[];

export const loopSummary = (project_key: string, loop: OpenLoop) => ({
  id: loop.id,
  description: loop.description,
  project_key,
  status: loop.status,
  owner: loop.owner ?? null,
  lane: loop.lane ?? null,
  created_at: loop.created_at,
  updated_at: loop.updated_at,
});

export const decisionSummary = ({ id, statement, rationale, status, created_at }: Decision) => ({
  id,
  statement,
  rationale: rationale ?? null,
  status,
  created_at,
});

export const outcomeDetail = (outcome: Outcome) => ({
  id: outcome.id,
  outcome: outcome.outcome,
  reason: outcome.reason ?? null,
  corrected_rule: outcome.corrected_rule ?? null,
  recurrence_guard: outcome.recurrence_guard ?? null,
  severity: outcome.severity ?? null,
  applies_to: outcome.applies_to ?? [],
  evidence_refs: outcome.evidence_refs,
  grade: outcome.grade ?? null,
  by_operator: outcome.by_operator ?? false,
  marked_at: outcome.at,
});

export const trapSummary = ({ id, statement, status, outcome }: Decision) => ({
  decision_id: id,
  statement,
  outcome: status,
  corrected_rule: outcome?.corrected_rule ?? null,
  severity: outcome?.severity ?? null,
  evidence_refs: outcome?.evidence_refs ?? [],
  marked_at: outcome?.at ?? null,
  reason: outcome?.reason ?? null,
  recurrence_guard: outcome?.recurrence_guard ?? null,
  applies_to: outcome?.applies_to ?? [],
  grade: outcome?.grade ?? null,
});

export function findingSummary(finding: Finding) {
  const backing = finding.dismissed ?? finding.resolved ?? finding.confirmed;
  return {
    finding_id: finding.id,
    status: finding.status,
    finding_class: finding.finding_class,
    category: finding.category,
    statement: finding.statement,
    severity: finding.severity,
    impact: finding.impact ?? null,
    resolution_condition: finding.resolution_condition ?? null,
    fingerprint: finding.fingerprint,
    regression: finding.regression,
    evidence_refs: backing?.evidence_refs ?? [],
    grade: backing?.grade ?? null,
    created_at: finding.created_at,
    confirmed_at: finding.confirmed?.at ?? null,
    resolved_at: finding.resolved?.at ?? null,
    dismissed_at: finding.dismissed?.at ?? null,
  };
}

export const projectSummary = (project_key: string, { objective, strict, created_at }: MemoryProject) => ({
  project_key,
  objective: objective ?? null,
  strict: strict ?? false,
  created_at,
});

const verificationSummary = ({ id, summary, occurred_at, session_id }: AgentEvent) => ({
  id,
  ref: `agent_event:${id}`,
  summary,
  session_id,
  occurred_at,
});

export function projectState(view: MemoryView, project: MemoryProject, retrieved_at: string) {
  const [last] = view.shelf('summarised_sessions', 'newest', 1);
  const verifications = view.shelf('verifications', 'newest', RECENT_VERIFICATIONS);
  const totals = LISTS.map((list) => [list, view.count(list)] as const);
  return {
    ...projectSummary(view.key, project),
    last_session_id: last?.id ?? null,
    last_session_started: last?.created_at ?? null,
    last_session_ended: last?.ended_at ?? null,
    last_session_summary: last?.summary ?? null,
    open_loops: view.shelf('open_loops', 'oldest', MOST_LISTED).map((loop) => loopSummary(view.key, loop)),
    decisions: view.shelf('decisions', 'newest', MOST_LISTED).map(decisionSummary),
    known_traps: view.shelf('known_traps', 'newest', MOST_LISTED).map(trapSummary),
    confirmed_gaps: view.shelf('confirmed_gaps', 'newest', MOST_LISTED).map(findingSummary),
    confirmed_caveats: view.shelf('confirmed_caveats', 'newest', MOST_LISTED).map(findingSummary),
    evidence_ids: verifications.map(({ id }) => id),
    recent_verifications: verifications.map(verificationSummary),
    totals: Object.fromEntries(totals),
    truncated: totals.filter(([, total]) => total > MOST_LISTED).map(([list]) => list),
    retrieved_at,
  };
}
