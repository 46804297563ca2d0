import type { Gate } from '../gates/gate';
import { type Receipt, receiptPassed } from '../receipts/receipt';
import { listSome } from '../text';
import { changedParts } from './artifacts';
import type { Fingerprint, Loaded, ScopedRun } from './run';

export interface Evidence {
  status: 'current' | 'stale' | 'failed' | 'missing' | 'invalid';
  receipt: string | null;
  verified_at: string | null;
  /** Why it is not current. */
  reason: string | null;
  checks: { name: string; required: boolean; status: 'passed' | 'failed' | 'not_run' | 'not_assessed' }[];
}

interface EvidenceFacts {
  run: ScopedRun;
  gates: readonly Gate[];
  /** It is `ok` only if the logs of its required checks still have their hashes. */
  receipt: Loaded<Receipt>;
  fingerprint: Fingerprint;
  scopeRevision?: string;
}

export function assessEvidence(facts: EvidenceFacts): Evidence {
  const { verification } = facts.run;
  const [status, reason] = standingOf(facts);
  const ran = status === 'invalid' ? [] : (facts.receipt.value?.checks ?? []);
  const checks = facts.gates.map(({ name, required }) => {
    const result = ran.find((check) => check.name === name);
    const outcome = result === undefined ? 'not_run' : result.passed ? 'passed' : 'failed';
    return { name, required, status: required ? outcome : 'not_assessed' } as const;
  });
  return {
    status,
    receipt: verification?.receipt ?? null,
    verified_at: verification?.verified_at ?? null,
    reason,
    checks,
  };
}

function standingOf({
  run,
  receipt,
  fingerprint,
  scopeRevision,
}: EvidenceFacts): [Evidence['status'], string | null] {
  const { verification, failure } = run;
  if (!verification) return failure ? ['failed', failure] : ['missing', 'the checks have not run'];
  if (receipt.status !== 'ok') return ['invalid', receipt.problem];
  const { scope, checks } = receipt.value;
  if (scope?.run !== run.id || scope.revision !== verification.scope_revision)
    return ['invalid', 'the receipt is for another run or scope'];
  const changed = [
    ...(scope.revision === scopeRevision ? [] : ['the scope']),
    ...changedParts(verification.fingerprint, fingerprint),
  ];
  if (changed.length > 0) return ['stale', `${listSome(changed)} changed since the checks began`];
  const failed = checks.filter(({ required, passed }) => required && !passed).map(({ name }) => name);
  return receiptPassed(receipt.value) ? ['current', null] : ['failed', `${listSome(failed)} failed`];
}

export const evidenceBlockers = ({ status, reason }: Evidence) =>
  status === 'current'
    ? []
    : [
        `the evidence is ${status} (${reason}); ${status === 'failed' ? 'mend that, and ' : ''}run \`foundry work verify\``,
      ];
