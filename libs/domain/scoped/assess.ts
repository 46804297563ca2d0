import type { Receipt } from '../receipts/receipt';
import { listSome } from '../text';
import { type Artifact, type Binding, hashOf } from './artifacts';
import { assessEvidence, type Evidence, evidenceBlockers } from './evidence';
import type { PlanTask } from './plan';
import { assessReview, type ReviewReport, type ReviewState, reviewBlockers } from './review';
import type { Fingerprint, Loaded, ScopedRun } from './run';
import { assessScope, buildBlockers, type Scope, type ScopeAssessment, type ScopeFacts } from './scope';

/** All that is on disk about a run, and about the files that it is judged on. */
export interface RunFacts extends ScopeFacts {
  /** A live process is verifying or completing it. */
  busy: boolean;
  fingerprint: Fingerprint;
  receipt: Loaded<Receipt>;
  review: Loaded<Artifact<ReviewReport>>;
}

export interface TaskState extends PlanTask {
  status: 'pending' | 'done';
  ready: boolean;
  receipt: string | null;
  caveat?: string;
}

export interface Assessment extends ScopeAssessment {
  evidence: Evidence;
  tasks: TaskState[];
  review: ReviewState;
  /** What a review made now would be bound to. */
  reviewBinding: Binding;
  interrupted: boolean;
}

function taskStates({ task_records }: ScopedRun, scope: Scope | undefined): TaskState[] {
  const recordOf = (id: string) =>
    task_records.findLast(
      ({ task_id, scope_revision }) => task_id === id && scope_revision === scope?.revision,
    );
  return (scope?.contract.plan?.tasks ?? []).map((task) => {
    const record = recordOf(task.id);
    const ready = !record && (task.depends_on ?? []).every(recordOf);
    return {
      ...task,
      status: record ? 'done' : 'pending',
      ready,
      receipt: record?.receipt ?? null,
      caveat: record?.caveat,
    };
  });
}

export function assess(facts: RunFacts): Assessment {
  const { run, fingerprint, receipt } = facts;
  const scoped = assessScope(facts);
  const { scope } = scoped;
  const tasks = taskStates(run, scope);
  const reviewBinding = {
    'the workspace': hashOf(fingerprint),
    'the scope': scope?.revision ?? '',
    'the approval': facts.approval.sha256 ?? '',
    'the receipts': hashOf([receipt.value?.id, tasks.map((task) => task.receipt)]),
  };
  const needsReview = scope
    ? (scope.contract.plan ?? scope.contract.preparation) !== undefined
    : run.reviews.length > 0;
  return {
    ...scoped,
    evidence: assessEvidence({
      run,
      gates: facts.gates.value ?? [],
      receipt,
      fingerprint,
      scopeRevision: scope?.revision,
    }),
    tasks,
    review: needsReview
      ? assessReview(run.reviews.at(-1), facts.review, reviewBinding)
      : { status: 'not_required', record: null, problems: [] },
    reviewBinding,
    interrupted: (run.status === 'verifying' || run.status === 'completing') && !facts.busy,
  };
}

/** Why the run takes no work at the moment. */
export function statusBlockers({ id, status }: ScopedRun, interrupted: boolean): string[] {
  if (interrupted) return [`${id} was interrupted while ${status}; run \`foundry work recover\``];
  if (status === 'paused') return [`${id} is paused; run \`foundry work resume\``];
  return status === 'verifying' || status === 'completing'
    ? [`${id} is ${status}; wait for that to end`]
    : [];
}

function taskBlockers(tasks: readonly TaskState[]): string[] {
  const pending = tasks.filter(({ status }) => status === 'pending').map(({ id }) => id);
  return pending.length > 0
    ? [
        `${listSome(pending)} ${pending.length > 1 ? 'are' : 'is'} not done; begin with \`foundry work assignment builder\``,
      ]
    : [];
}

/** Why the final review cannot be made. */
export const finalReviewBlockers = (assessment: Assessment) => [
  ...buildBlockers(assessment),
  ...taskBlockers(assessment.tasks),
  ...evidenceBlockers(assessment.evidence),
];

/** Everything that stands between the run and its completion, the most pressing first. */
export const completionBlockers = (run: ScopedRun, assessment: Assessment) => [
  ...statusBlockers(run, assessment.interrupted),
  ...finalReviewBlockers(assessment),
  ...reviewBlockers(assessment.review),
];
