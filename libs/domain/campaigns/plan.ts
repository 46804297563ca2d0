// A plan's objectives: reading them from a formation's answer, and taking them into a campaign.

import { listAt, textAt, valueAt } from '../json';
import { didYouMean, listSome, oneLine } from '../text';
import { timestamp } from '../time';
import { type Campaign, countsOf, type Objective, type Plan, type PlannedObjective } from './campaign';
import { projectsOf } from './scope';

const MOST_OBJECTIVES = 100;
const LONGEST_ID = 80;
export const KEPT_OBJECTIVES = 8;

export const hasLanded = ({ result }: PlannedObjective) =>
  result?.ending === 'landed' || result?.ending === 'gaps';
export const asks = ({ result, answered }: PlannedObjective) => result?.ending === 'question' && !answered;

/** The plan cannot go on as it was made. An answer may change what is to be done, so a formation reads that too. */
export const fellShort = (objective: PlannedObjective) =>
  objective.result !== undefined &&
  objective.result.ending !== 'landed' &&
  !asks(objective) &&
  !objective.replanned;

/** A model may give a number for an id. */
const idOf = (value: unknown) =>
  typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';

/** As the formation wrote them. `checkedPlan` says whether they can run. */
export const objectivesIn = (decision: unknown): Objective[] =>
  listAt(decision, 'objectives').map((entry, place) => ({
    id: idOf(valueAt(entry, 'id')) || String(place + 1),
    project: textAt(entry, 'project')?.trim() ?? '',
    objective: textAt(entry, 'objective')?.trim() ?? '',
    after: [...new Set([valueAt(entry, 'after') ?? []].flat().map(idOf))],
  }));

/** The objectives that a new plan keeps, unless it uses their ids again: those that have landed, or wait for an answer. */
const keptOf = ({ plan }: Campaign) => plan?.objectives.filter((each) => hasLanded(each) || asks(each)) ?? [];

/** Unlanded work, which an objective with the same id and project starts from. */
export function preservedWork(campaign: Campaign): { id: string; project: string; ref: string }[] {
  const { plan, project, pending_run_result: last } = campaign;
  if (plan)
    return plan.objectives.flatMap((each) => {
      const ref = each.result ? each.result.ref : each.base_ref;
      return ref && !hasLanded(each) && !asks(each) ? { id: each.id, project: each.project, ref } : [];
    });
  const ref = last?.landed ? undefined : last?.preservation_ref;
  return ref ? [{ id: `cycle-${countsOf(campaign).cycles_completed}`, project, ref }] : [];
}

/** One objective as a plan. As without plans, it carries on the last work that did not land. */
export function planOfOne(campaign: Campaign, objective: string, project = campaign.project): Objective {
  const carried = preservedWork(campaign).findLast((work) => work.project === project);
  return {
    id: carried?.id ?? `${project}-${countsOf(campaign).cycles_completed + 1}`,
    project,
    objective,
    after: [],
  };
}

/** Each objective after all that it waits for. Those in or behind a circle are left out. */
function inOrder(objectives: readonly Objective[], known: readonly string[]): Objective[] {
  const [ordered, done] = [[] as Objective[], new Set(known)];
  for (;;) {
    const ready = objectives.filter(
      (each) => !ordered.includes(each) && each.after.every((id) => done.has(id)),
    );
    if (ready.length === 0) return ordered;
    ordered.push(...ready);
    for (const { id } of ready) done.add(id);
  }
}

/** The objectives that the campaign would run, or why it cannot. */
export function checkedPlan(campaign: Campaign, given: readonly Objective[]): Objective[] | string {
  const [projects, kept] = [projectsOf(campaign), keptOf(campaign)];
  const taken = given.find(({ id, project }) =>
    kept.some((each) => each.id === id && asks(each) && project !== '' && each.project !== project),
  );
  if (taken)
    return `the id "${oneLine(taken.id, LONGEST_ID)}" is that of another project's objective, which awaits an answer`;
  const objectives = given
    // One that waits for the owner's answer must not be paid for again.
    .filter(({ id }) => !kept.some((each) => each.id === id && asks(each)))
    .map((each) => (projects.length === 1 && !each.project ? { ...each, project: campaign.project } : each));
  if (objectives.length > MOST_OBJECTIVES) return `it has over ${MOST_OBJECTIVES} objectives`;
  const ids = objectives.map(({ id }) => id);
  const known = kept.map(({ id }) => id).filter((id) => !ids.includes(id));
  for (const [place, { id, project, objective, after }] of objectives.entries()) {
    const name = `"${oneLine(id, LONGEST_ID)}"`;
    const unknown = after.find((other) => !ids.includes(other) && !known.includes(other));
    if (id.length > LONGEST_ID) return `the id ${name} is over ${LONGEST_ID} characters`;
    if (ids.indexOf(id) < place) return `two objectives have the id ${name}`;
    if (objective === '') return `${name} has no objective`;
    if (!projects.includes(project))
      return `${name} is for "${oneLine(project, LONGEST_ID)}"${didYouMean(project, projects)}, and not for ${projects.join(' or ')}`;
    if (unknown !== undefined)
      return `${name} comes after "${oneLine(unknown, LONGEST_ID)}", which it does not have`;
  }
  const ordered = inOrder(objectives, known);
  const stuck = objectives.filter((each) => !ordered.includes(each)).map(({ id }) => id);
  return stuck.length > 0
    ? `${listSome(stuck)} could never start, since objectives wait for each other`
    : ordered;
}

export const newPlan = (objectives: Objective[], reason: string, now: number): Plan => ({
  reason,
  made_at: timestamp(now),
  objectives,
});

/** Makes it the plan that runs. */
export function withPlan(campaign: Campaign, plan: Plan): Campaign {
  const preserved = preservedWork(campaign);
  // The owner may have carried a cycle on while this plan was being made, or waited for approval.
  const isUnderWay = ({ cycle, result }: PlannedObjective) => cycle !== undefined && !result;
  const before = campaign.plan?.objectives ?? [];
  const open = before.filter((each) => asks(each) || isUnderWay(each));
  const added = plan.objectives.filter(({ id }) => !open.some((each) => each.id === id));
  const isWaitedFor = ({ id }: Objective) => added.some(({ after }) => after.includes(id));
  const kept = before.filter(
    (each) =>
      (open.includes(each) || hasLanded(each) || isWaitedFor(each)) &&
      !added.some(({ id }) => id === each.id),
  );
  const dropped = before.flatMap(({ cycle, objective, result, id }) =>
    cycle === undefined || !result || kept.some((each) => each.id === id)
      ? []
      : {
          cycle,
          objective,
          outcome: {
            verdict: 'defect' as const,
            diagnosis: result.summary,
            landed: result.commit !== undefined,
          },
        },
  );
  const objectives = [
    ...kept.map((each) => (each.result?.ending === 'gaps' ? { ...each, replanned: true as const } : each)),
    ...added.map((each) => ({
      ...each,
      base_ref: preserved.find(({ id, project }) => id === each.id && project === each.project)?.ref,
    })),
  ];
  return {
    ...campaign,
    plan: { ...plan, objectives },
    proposed_plan: undefined,
    pending_run_result: undefined,
    objective_history: [...(campaign.objective_history ?? []), ...dropped].slice(-KEPT_OBJECTIVES),
  };
}

/** After the owner's word on an escalation, the results that raised it raise no other. */
export function withAnswer({ plan }: Campaign, objectiveId: string | undefined): Plan | undefined {
  const isMeant = (each: PlannedObjective) =>
    objectiveId === undefined ? fellShort(each) : each.id === objectiveId && asks(each);
  return (
    plan && {
      ...plan,
      objectives: plan.objectives.map((each) => (isMeant(each) ? { ...each, answered: true } : each)),
    }
  );
}

export const describeObjectives = (objectives: readonly Objective[]) =>
  objectives.map(({ id, project, objective }) => `${id} (${project}): ${oneLine(objective, 100)}`).join('\n');
