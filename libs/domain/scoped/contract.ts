import { parseDocument } from '../documents/json-document';
import { listOf, NONBLANK, record, type Schema } from '../documents/schema';
import type { Gate } from '../gates/gate';
import { didYouMean } from '../text';
import type { FileRef } from './paths';
import { checkIds, PLAN_SCHEMA, type Plan } from './plan';

export interface Criterion {
  id: string;
  requirement: string;
  checks?: string[];
}

export const ARTIFACTS = ['sources', 'research', 'design'] as const;
export type ArtifactName = (typeof ARTIFACTS)[number];

export interface Preparation extends Partial<Record<ArtifactName, FileRef>> {
  research_role?: string;
  design_role?: string;
}

/** What a scoped change must achieve, and which checks stand for that. */
export interface Contract {
  criteria: Criterion[];
  plan?: Plan;
  preparation?: Preparation;
}

const FILE_REF = record({ path: NONBLANK, sha256: NONBLANK });
const CRITERION = record({ id: NONBLANK, requirement: NONBLANK }, { checks: listOf(NONBLANK) });

const SCHEMA: Schema = {
  type: 'object',
  required: ['criteria'],
  properties: {
    schema_version: { type: 'integer', minimum: 1 },
    criteria: { ...listOf(CRITERION), minItems: 1 },
    plan: PLAN_SCHEMA,
    preparation: {
      type: 'object',
      properties: {
        research_role: NONBLANK,
        design_role: NONBLANK,
        sources: FILE_REF,
        research: FILE_REF,
        design: FILE_REF,
      },
    },
  },
};

export function parseContract(file: string, bytes: Uint8Array): Contract {
  const contract = parseDocument<Contract>(file, bytes, SCHEMA);
  checkIds(file, 'criterion', criterionIds(contract));
  return contract;
}

export const criterionIds = ({ criteria }: Contract) => criteria.map(({ id }) => id);
export const researchRoleOf = ({ preparation }: Contract) =>
  preparation?.research_role ?? 'market-researcher';
export const designRoleOf = ({ preparation }: Contract) => preparation?.design_role ?? 'designer';

/** The names of the roles whose policies are part of the scope. */
export function selectedRoles(contract: Contract): string[] {
  const { plan, preparation } = contract;
  const names = [
    ...(preparation ? [researchRoleOf(contract), designRoleOf(contract)] : []),
    ...(plan
      ? [plan.planner_role, ...plan.tasks.map(({ role }) => role), plan.ui_builder_role, plan.reviewer_role]
      : []),
  ];
  return [...new Set(names.filter((name) => name !== undefined))];
}

/** Why a criterion has no required check to stand for it. */
export function mappingProblems({ id, checks = [] }: Criterion, gates: readonly Gate[]): string[] {
  if (checks.length === 0) return [`${id} maps to no check; name a required one in its "checks"`];
  return checks.flatMap((name) => {
    const gate = gates.find((each) => each.name === name);
    if (gate)
      return gate.required
        ? []
        : `${id} maps to "${name}", which is optional; make it required, or name another`;
    return `${id} maps to "${name}", which is not configured${didYouMean(
      name,
      gates.map((each) => each.name),
    )}; add it to .foundry/project.json`;
  });
}
