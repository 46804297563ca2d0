import { messageOf } from '../errors';
import type { Gate } from '../gates/gate';
import { type ArtifactState, type Artifacts, artifactStates, hashOf } from './artifacts';
import {
  ARTIFACTS,
  type ArtifactName,
  type Contract,
  criterionIds,
  mappingProblems,
  selectedRoles,
} from './contract';
import { checkPlan } from './plan';
import { type Role, roleNamed } from './roles/role';
import type { Approval, Enrollment, Loaded, ScopedRun } from './run';

/** All that an approval binds to, as it is on disk now. */
export interface ScopeFacts {
  run: ScopedRun;
  spec: Loaded<string>;
  gates: Loaded<Gate[]>;
  roles: Loaded<Role[]>;
  enrollment: Loaded<Enrollment>;
  approval: Loaded<Approval>;
  contract: Loaded<Contract>;
  artifacts: Artifacts;
}

export type ApprovalState = 'pending' | 'current' | 'stale' | 'invalid';

/** A contracted run's scope, once all of it could be read. */
export interface Scope {
  revision: string;
  planBasis: string;
  specSha256: string;
  contract: Contract;
  gates: Gate[];
  /** The whole catalog. */
  roles: Role[];
  preparation?: Record<ArtifactName, ArtifactState>;
  unmapped: string[];
  planProblem?: string;
}

export interface ScopeAssessment {
  approval: ApprovalState | 'not_recorded';
  scope?: Scope;
  /** What keeps the scope from being read at all. */
  faults: string[];
}

const isContracted = ({ run, enrollment }: ScopeFacts) =>
  run.contract !== undefined || run.enrollment_sha256 !== undefined || enrollment.status !== 'missing';

const problemsOf = (...loaded: Loaded<unknown>[]) =>
  loaded.flatMap((each) => (each.status === 'ok' ? [] : each.problem));

function problemFrom(check: () => unknown): string | undefined {
  try {
    return void check();
  } catch (error) {
    return messageOf(error);
  }
}

function enrollmentFault({ run, enrollment }: ScopeFacts): string[] {
  const { run_id, spec, contract } = enrollment.value ?? {};
  const fits =
    enrollment.sha256 === run.enrollment_sha256 &&
    run_id === run.id &&
    spec === run.spec &&
    contract === run.contract;
  if (fits) return [];
  const fault = enrollment.status === 'missing' ? 'missing' : 'altered';
  return [
    `the enrollment of ${run.id} is ${fault}; restore it, or run \`foundry work abandon\` and start again`,
  ];
}

export function assessScope(facts: ScopeFacts): ScopeAssessment {
  const { run, spec, gates, roles, contract } = facts;
  if (!isContracted(facts)) return { approval: 'not_recorded', faults: problemsOf(spec, gates) };
  const names = contract.value ? selectedRoles(contract.value) : [];
  const unenrolled = enrollmentFault(facts);
  const faults =
    unenrolled.length > 0
      ? unenrolled
      : problemsOf(spec, contract, gates, ...(names.length > 0 ? [roles] : []));
  if (faults.length > 0 || spec.status !== 'ok' || contract.status !== 'ok' || gates.status !== 'ok')
    return { approval: 'invalid', faults };

  const catalog = roles.value ?? [];
  const { criteria, plan, preparation } = contract.value;
  const states = preparation && artifactStates(facts.artifacts, spec.sha256, contract.value, catalog);
  const basis = {
    run: run.id,
    spec: [run.spec, spec.sha256],
    checks: gates.value,
    roles: names.map((name) => catalog.find((role) => role.name === name) ?? name),
  };
  // The contract names each artifact's hash. What is left to bind is whether its files still have theirs.
  const spoilt = ARTIFACTS.filter((name) => states?.[name].status === 'invalid');
  const scope: Scope = {
    revision: hashOf({ ...basis, contract: [run.contract, contract.sha256], spoilt }),
    planBasis: hashOf({ ...basis, criteria, plan, research: preparation?.research }),
    specSha256: spec.sha256,
    contract: contract.value,
    gates: gates.value,
    roles: catalog,
    preparation: states,
    unmapped: criteria.flatMap((criterion) => mappingProblems(criterion, gates.value)),
    planProblem: problemFrom(() => {
      if (plan) checkPlan(`${run.contract}`, plan, criterionIds(contract.value), catalog);
      for (const name of names) roleNamed(catalog, name, `${run.contract}: a role of preparation`);
    }),
  };
  return { approval: approvalState(facts, scope), scope, faults };
}

function approvalState({ run, approval }: ScopeFacts, { revision }: Scope): ApprovalState {
  if (approval.status === 'missing') return 'pending';
  if (approval.value?.run_id !== run.id || approval.value.method !== 'manual_cli') return 'invalid';
  return approval.value.revision === revision ? 'current' : 'stale';
}

export function artifactBlocker(name: 'research' | 'design', { preparation }: Scope): string[] {
  const { status = 'current', problem } = preparation?.[name] ?? {};
  const [title, stage] = name === 'research' ? ['Research', 'research'] : ['Design', 'designer'];
  return status === 'current'
    ? []
    : [
        `the ${title} is ${status}${problem ? ` (${problem})` : ''}; begin with \`foundry work assignment ${stage}\``,
      ];
}

/** Why this scope cannot be approved. A Design is not needed, since the Plan is approved before there is one. */
export function approvalBlockers({ scope, faults }: ScopeAssessment): string[] {
  if (!scope) return faults;
  const { contract, unmapped, planProblem } = scope;
  const noPlan =
    contract.preparation && !contract.plan
      ? ['there is no plan; begin with `foundry work assignment planner`']
      : [];
  return [
    ...artifactBlocker('research', scope),
    ...noPlan,
    ...(planProblem ? [planProblem] : []),
    ...unmapped,
  ];
}

const unapproved = (state: ApprovalState | 'not_recorded') =>
  `the scope's approval is ${state}; its owner must run \`foundry work review\`, and approve that revision in a terminal`;

/** Why nothing may be built or checked. */
export function buildBlockers(assessment: ScopeAssessment): string[] {
  const { scope, approval, faults } = assessment;
  if (!scope) return faults;
  return [
    ...approvalBlockers(assessment),
    ...(approval === 'current' ? [] : [unapproved(approval)]),
    ...artifactBlocker('design', scope),
  ];
}

/** Why no Design may be made. One that the owner has not approved can be replaced under the Plan's approval. */
export function designBlockers({ approval, artifacts }: ScopeFacts, assessment: ScopeAssessment): string[] {
  const redesign =
    approval.status === 'ok' &&
    artifacts.design.value?.plan_approval?.sha256 === approval.sha256 &&
    approval.value.plan_basis === assessment.scope?.planBasis;
  return [
    ...approvalBlockers(assessment),
    ...(assessment.approval === 'current' || redesign ? [] : [unapproved(assessment.approval)]),
  ];
}
