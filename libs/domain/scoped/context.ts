import { hashOf } from './artifacts';
import { type Assessment, completionBlockers, type RunFacts } from './assess';
import { type Criterion, mappingProblems } from './contract';
import { nextAction, START } from './next-action';
import type { Fingerprint } from './run';

export interface Observed {
  facts: RunFacts;
  assessment: Assessment;
}

function coverageOf({ scope, evidence, approval }: Assessment, criteria: readonly Criterion[]) {
  if (approval === 'not_recorded') return 'not_assessed';
  if (!scope || criteria.some((criterion) => mappingProblems(criterion, scope.gates).length > 0))
    return 'unmapped';
  return evidence.status === 'current' && approval === 'current' ? 'checks_passed' : 'mapped';
}

function scopeView({ facts: { run, contract, approval }, assessment }: Observed) {
  if (assessment.approval === 'not_recorded') return null;
  const { revision, approved_at, method } = approval.value ?? {};
  return {
    revision: assessment.scope?.revision ?? null,
    contract: { path: run.contract ?? null, sha256: contract.sha256 ?? null },
    criteria: (contract.value?.criteria ?? []).map((criterion) => ({
      id: criterion.id,
      requirement: criterion.requirement,
      checks: criterion.checks ?? [],
      coverage: coverageOf(assessment, [criterion]),
    })),
    approval: approval.status === 'ok' ? { revision, approved_at, method, sha256: approval.sha256 } : null,
  };
}

function runView(observed: Observed) {
  const { facts, assessment } = observed;
  const { run, spec, contract } = facts;
  const { id, slug, status, started_at, updated_at, completion } = run;
  return {
    run: {
      id,
      slug,
      status,
      active: status !== 'completed',
      started_at,
      updated_at,
      completed_at: completion?.completed_at ?? null,
    },
    specification: { path: run.spec, sha256: spec.sha256 ?? null },
    scope_approval: assessment.approval,
    requirements_coverage: coverageOf(assessment, contract.value?.criteria ?? []),
    scope: scopeView(observed),
    preparation: assessment.scope?.preparation ?? null,
    tasks: assessment.tasks,
    dispatch: run.dispatch ?? null,
    evidence: assessment.evidence,
    review: assessment.review,
    handoff: completion?.handoff ?? null,
    blockers: status === 'completed' ? [] : completionBlockers(run, assessment),
    next_action: nextAction(run, assessment),
  };
}

type RunView = ReturnType<typeof runView>;
type View = Omit<RunView, 'run' | 'specification'> & {
  [Key in 'run' | 'specification']: RunView[Key] | null;
};

const NO_RUN: View = {
  run: null,
  specification: null,
  scope_approval: 'not_recorded',
  requirements_coverage: 'not_assessed',
  scope: null,
  preparation: null,
  tasks: [],
  dispatch: null,
  evidence: { status: 'missing', receipt: null, verified_at: null, reason: 'there is no run', checks: [] },
  review: { status: 'not_required', record: null, problems: [] },
  handoff: null,
  blockers: [],
  next_action: START,
};

export type WorkContext = View & { schema_version: 2; project: string; snapshot_revision: string };

/** What `work context` shows. Its snapshot revision changes with anything in it, and with any file that checks could see. */
export function workContext(project: string, fingerprint: Fingerprint, observed?: Observed): WorkContext {
  const view = observed ? runView(observed) : NO_RUN;
  return {
    schema_version: 2,
    project,
    snapshot_revision: hashOf([project, view, fingerprint, observed?.facts.run]),
    ...view,
  };
}
