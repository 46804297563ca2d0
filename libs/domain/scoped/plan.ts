import { conform, listOf, NONBLANK, type Schema } from '../documents/schema';
import { invalid } from '../errors';
import { didYouMean, listSome } from '../text';
import { type Role, roleNamed } from './roles/role';

export const MOST_TASKS = 12;

export interface PlanTask {
  id: string;
  title: string;
  instructions: string;
  role: string;
  criteria: string[];
  depends_on?: string[];
}

export interface Plan {
  planner_role: string;
  reviewer_role: string;
  /** For work with an interface: the specialist whose tasks cover the screens' criteria. */
  ui_builder_role?: string;
  tasks: PlanTask[];
}

const described = (description: string, schema = NONBLANK): Schema => ({ ...schema, description });

export const PLAN_SCHEMA: Schema = {
  type: 'object',
  required: ['planner_role', 'reviewer_role', 'tasks'],
  properties: {
    planner_role: described('The role that made this plan, normally planner.'),
    reviewer_role: described('A read-only role, normally quality-gate.'),
    ui_builder_role: described(
      'Only for work with an interface: the writable role that builds it, normally designer.',
    ),
    tasks: {
      type: 'array',
      minItems: 1,
      maxItems: MOST_TASKS,
      items: {
        type: 'object',
        required: ['id', 'title', 'instructions', 'role', 'criteria'],
        properties: {
          id: described('Upper case, such as TASK-01.'),
          title: { ...NONBLANK, maxLength: 200 },
          instructions: NONBLANK,
          role: described('A writable role.'),
          criteria: described("Ids of the contract's criteria. Together the tasks cover all.", {
            ...listOf(NONBLANK),
            minItems: 1,
          }),
          depends_on: described('Ids of earlier tasks.', listOf(NONBLANK)),
        },
      },
    },
  },
};

/** Refuses ids that are not upper case, and any that comes twice. */
export function checkIds(source: string, what: string, ids: readonly string[]): void {
  for (const [index, id] of ids.entries()) {
    if (!/^[A-Z][A-Z0-9_-]{0,63}$/.test(id))
      throw invalid(
        `${source}: the ${what} id "${id}" is not like FEATURE-001; use capitals, digits, - and _`,
      );
    if (ids.indexOf(id) < index) throw invalid(`${source}: the ${what} id ${id} comes twice; keep one`);
  }
}

/** Refuses a report unless its entries name each criterion exactly once. */
export function checkEachOnce(
  source: string,
  entries: readonly { id: string }[],
  criteria: readonly string[],
): void {
  checkKnown(
    source,
    entries.map(({ id }) => id),
    criteria,
  );
  const miscounted = criteria.filter((id) => entries.filter((entry) => entry.id === id).length !== 1);
  if (miscounted.length > 0)
    throw invalid(`${source} must cover ${listSome(miscounted)} exactly once; correct its criteria`);
}

export function checkKnown(source: string, named: readonly string[], criteria: readonly string[]): void {
  const unknown = named.find((id) => !criteria.includes(id));
  if (unknown)
    throw invalid(
      `${source} names the criterion ${unknown}${didYouMean(unknown, criteria)}; use the contract's ids`,
    );
}

/** Refuses a plan that does not fit these criteria and roles. */
export function checkPlan(
  source: string,
  plan: Plan,
  criteria: readonly string[],
  roles: readonly Role[],
): void {
  const needs = (sandbox: Role['sandbox'], name: string, field: string) => {
    if (roleNamed(roles, name, `${source}: ${field}`).sandbox !== sandbox)
      throw invalid(`${source}: ${field} is "${name}", which is not ${sandbox}; choose a role that is`);
  };
  const ids = plan.tasks.map(({ id }) => id);
  checkIds(source, 'task', ids);
  roleNamed(roles, plan.planner_role, `${source}: planner_role`);
  needs('read-only', plan.reviewer_role, 'reviewer_role');
  if (plan.ui_builder_role !== undefined) needs('workspace-write', plan.ui_builder_role, 'ui_builder_role');
  for (const [index, { id, role, criteria: covered, depends_on = [] }] of plan.tasks.entries()) {
    needs('workspace-write', role, `the role of ${id}`);
    checkKnown(`${source}: ${id}`, covered, criteria);
    const later = depends_on.find((other) => !ids.slice(0, index).includes(other));
    if (later)
      throw invalid(`${source}: ${id} depends on ${later}, which is no earlier task; reorder the tasks`);
  }
  const uncovered = criteria.filter(
    (criterion) => !plan.tasks.some((task) => task.criteria.includes(criterion)),
  );
  if (uncovered.length > 0)
    throw invalid(`${source}: no task covers ${listSome(uncovered)}; give each criterion to a task`);
}

export function parsePlan(value: unknown, criteria: readonly string[], roles: readonly Role[]): Plan {
  const { planner_role, reviewer_role, ui_builder_role, tasks } = conform<Plan>(
    'the plan',
    PLAN_SCHEMA,
    value,
  );
  const plan = {
    planner_role,
    reviewer_role,
    ui_builder_role,
    tasks: tasks.map(({ id, title, instructions, role, criteria, depends_on = [] }) => ({
      id,
      title,
      instructions,
      role,
      criteria,
      depends_on,
    })),
  };
  checkPlan('the plan', plan, criteria, roles);
  return plan;
}
