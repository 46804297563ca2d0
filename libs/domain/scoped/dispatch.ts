import { fenced } from '../markdown';
import type { Artifacts } from './artifacts';
import { ROLES_FILE } from './paths';
import type { PlanTask } from './plan';
import { designMarkdown } from './preparation/design';
import { roleNamed } from './roles/role';
import type { ScopedRun } from './run';
import { buildBlockers, type Scope, type ScopeAssessment } from './scope';
import type { ScopedTask } from './scoped-task';

const BUILT_FOR_YOU =
  'You build one task of a plan that its owner approved. Earlier tasks are already committed here, and later ones are not yours. Foundry runs the checks and records the task, so call none of its tools. Do not edit the specification or the contract.';

/** What a worker's agent, and its reviewer, are told besides the task's own words. */
export function briefFor(task: PlanTask, scope: Scope, specification: string, { design }: Artifacts): string {
  const { instructions, name } = roleNamed(scope.roles, task.role, `the role of ${task.id}`);
  const criteria = scope.contract.criteria.filter(({ id }) => task.criteria.includes(id));
  const tasks = scope.contract.plan?.tasks ?? [];
  return [
    `## Scope\n\n${BUILT_FOR_YOU}`,
    `## Role: ${name}\n\n${fenced(instructions)}`,
    `## Criteria that this task serves\n\n${fenced(criteria.map(({ id, requirement }) => `${id}: ${requirement}`).join('\n'))}`,
    `## The whole plan\n\n${fenced(tasks.map(({ id, title }) => `${id}: ${title}`).join('\n'))}`,
    `## Specification\n\n${fenced(specification.trim())}`,
    ...(design.value ? [`## Approved Design\n\n${fenced(designMarkdown(design.value.report))}`] : []),
  ].join('\n\n');
}

/** The files that the owner approved, and that no worker may change. The checks are guarded like any task's. */
export const scopeFilesOf = ({ spec, contract }: ScopedRun) => [
  spec,
  ...(contract ? [contract] : []),
  ROLES_FILE,
];

/** Why a dispatched task may no longer be built or landed. */
export function whyCalledOff(
  task: ScopedTask,
  run: ScopedRun | undefined,
  assessment: ScopeAssessment | undefined,
): string | undefined {
  if (run?.id !== task.run || !assessment) return `${task.run} is no longer under way; close this item`;
  if (run.status === 'paused')
    return `${task.run} is paused; resume it, and run \`foundry work dispatch\` again`;
  if (assessment.scope?.revision !== task.revision || buildBlockers(assessment).length > 0)
    return `the scope of ${task.run} has changed, or lost its approval; approve it, and run \`foundry work dispatch\` again`;
  if (run.dispatch?.branch !== task.branch) return `${task.run} was dispatched again; close this item`;
  return undefined;
}

export interface QueuedTask {
  state: string;
  /** It holds work that an agent was paid for. */
  hasWork: boolean;
  stranded: boolean;
}

/** What a repeated dispatch does with a task's earlier item. Those that wait on a replaced item must be replaced too. */
export function keepsItsItem({ state, hasWork, stranded }: QueuedTask, afterReplacement: boolean): boolean {
  if (state === 'cancelled') return false;
  if (state === 'landed' || state === 'running' || hasWork) return true;
  return !afterReplacement && (stranded || !['failed', 'needs_decision', 'preserved'].includes(state));
}
