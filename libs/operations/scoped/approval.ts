import { precondition } from '#domain/errors';
import { statusBlockers } from '#domain/scoped/assess';
import { refuseIf } from '#domain/scoped/assignments';
import { scopeDocument, selectedPolicies } from '#domain/scoped/documents';
import { approvalBlockers } from '#domain/scoped/scope';
import { timestamp } from '#domain/time';
import { activeRun, change, OWNER, withScope } from './change';
import { observe, type Workspace } from './observe';

/** All that an approval would bind to, from the very bytes that its revision was computed on. It runs nothing. */
export async function reviewScope(workspace: Workspace) {
  const observation = await observe(workspace);
  const work = withScope(activeRun(observation, OWNER));
  const { run, facts, assessment, scope } = work;
  return {
    run_id: run.id,
    revision: scope.revision,
    scope_approval: assessment.approval,
    blockers: approvalBlockers(assessment),
    specification: { path: run.spec, sha256: scope.specSha256, content: facts.spec.value },
    contract: work.contractFile,
    criteria: scope.contract.criteria,
    plan: scope.contract.plan ?? null,
    roles: selectedPolicies(scope),
    checks: scope.gates,
    preparation: scope.preparation ?? null,
    research: facts.artifacts.research.value?.report ?? null,
    design: facts.artifacts.design.value?.report ?? null,
    document: scopeDocument(work, scope),
  };
}

/** Only the CLI calls this. */
export const approveScope = (workspace: Workspace, given: string) =>
  change(workspace, OWNER, (observation) => {
    const { runs, run, facts, assessment, scope } = withScope(activeRun(observation, OWNER));
    const revision = given.trim();
    if (!/^[0-9a-f]{64}$/.test(revision))
      throw precondition('that is not a whole revision; copy all 64 characters from `foundry work review`');
    if (revision !== scope.revision)
      throw precondition(
        'that revision is stale, so nothing was approved; run `foundry work review`, and read what it shows now',
      );
    refuseIf(approvalBlockers(assessment));
    if (assessment.approval === 'current') return `${revision} is already approved.`;
    if (run.status !== 'paused') refuseIf(statusBlockers(run, assessment.interrupted));
    if (facts.approval.status === 'invalid' && facts.approval.problem.endsWith('upgrade Foundry'))
      throw precondition(facts.approval.problem);
    runs.saveApproval({
      version: 1,
      run_id: run.id,
      revision,
      plan_basis: scope.planBasis,
      method: 'manual_cli',
      approved_at: timestamp(Date.now()),
    });
    return `Approved ${revision}.`;
  });
