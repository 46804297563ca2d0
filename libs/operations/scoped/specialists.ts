import { notFound, precondition } from '#domain/errors';
import { hashOf } from '#domain/scoped/artifacts';
import { finalReviewBlockers } from '#domain/scoped/assess';
import { assignmentFor, interfaceDesignOf, planOf, refuseIf, type Stage } from '#domain/scoped/assignments';
import { criterionIds } from '#domain/scoped/contract';
import { evidenceBlockers } from '#domain/scoped/evidence';
import { parsePlan } from '#domain/scoped/plan';
import { parseReview } from '#domain/scoped/review';

import { artifactBlocker, buildBlockers } from '#domain/scoped/scope';
import { didYouMean, listSome, plural } from '#domain/text';
import { timestamp } from '#domain/time';
import { readImages } from '#host/scoped/preparation/evidence-files';
import { editContract } from '#stores/scoped/contract-file';
import { requireWorkspace } from '#stores/scoped/workspace';
import { refuseIfClaimed } from '#stores/sessions/claim';
import {
  activeRun,
  type Caller,
  change,
  guarded,
  OWNER,
  type ScopedWork,
  withScope,
  workableScope,
} from './change';
import { type Observation, observe, type Workspace } from './observe';
import { rolesOf } from './scope-facts';

export function listSpecialists(workspace: Workspace) {
  requireWorkspace(workspace.root);
  return {
    roles: rolesOf(workspace.root).map(({ name, description, sandbox }) => ({ name, description, sandbox })),
  };
}

export async function prepareAssignment(workspace: Workspace, stage: Stage) {
  const observation = await observe(workspace);
  const work = withScope(activeRun(observation, OWNER));
  rolesOf(workspace.root);
  return {
    ...assignmentFor(stage, work, work.scope),
    snapshot_revision: observation.context.snapshot_revision,
  };
}

export const savePlan = (workspace: Workspace, caller: Caller, value: unknown) =>
  change(workspace, caller, (observation) => {
    const { scope, contractFile } = workableScope(observation, caller);
    refuseIf(artifactBlocker('research', scope));
    const plan = parsePlan(value, criterionIds(scope.contract), rolesOf(workspace.root));
    if (hashOf(plan) === hashOf(scope.contract.plan)) return 'That is the saved plan, so nothing changed.';
    editContract(workspace.root, contractFile, [[['plan'], plan], [['preparation', 'design']]]);
    return `Saved a plan of ${plural(plan.tasks.length, 'task')} in ${contractFile.path}. Its owner must now review and approve it.`;
  });

/** Records tasks as done, with the current passing receipt. Each may depend on those before it. */
export function recordTasks(
  { runs, run, assessment, scope }: ScopedWork,
  ids: readonly string[],
  caveats?: ReadonlyMap<string, string>,
): string {
  const { tasks, evidence } = assessment;
  planOf(scope);
  refuseIf(buildBlockers(assessment));
  const done = new Set(tasks.filter(({ status }) => status === 'done').map(({ id }) => id));
  const pending = ids.filter((id) => !done.has(id));
  for (const id of pending) {
    const task = tasks.find((each) => each.id === id);
    if (!task)
      throw notFound(
        `the plan has no task ${id}${didYouMean(
          id,
          tasks.map((each) => each.id),
        )}; \`foundry work context\` lists them`,
      );
    const waitsOn = (task.depends_on ?? []).filter((other) => !done.has(other));
    if (waitsOn.length > 0) throw precondition(`${id} depends on ${listSome(waitsOn)}; record that first`);
    done.add(id);
  }
  if (pending.length === 0) return `${ids.join(', ')}: already done.`;
  refuseIf(evidenceBlockers(evidence));
  const common = {
    scope_revision: scope.revision,
    receipt: `${evidence.receipt}`,
    done_at: timestamp(Date.now()),
  };
  runs.save({
    ...run,
    task_records: [
      ...run.task_records,
      ...pending.map((task_id) => ({ task_id, ...common, caveat: caveats?.get(task_id) })),
    ],
  });
  return `Recorded ${pending.join(', ')} as done, with ${evidence.receipt}.`;
}

export const finishTask = (workspace: Workspace, caller: Caller, id: string) =>
  change(workspace, caller, (observation) => {
    refuseIfClaimed(workspace.root, caller.session);
    return recordTasks(workableScope(observation, caller), [id]);
  });

function reviewing(observation: Observation, caller: Caller, value: unknown) {
  const work = workableScope(observation, caller);
  planOf(work.scope);
  refuseIf(finalReviewBlockers(work.assessment));
  return { ...work, report: parseReview(value, criterionIds(work.scope.contract), interfaceDesignOf(work)) };
}

/** A report that blocks completion is saved like any other. Its images are decoded with the guard let go. */
export async function recordReview(workspace: Workspace, caller: Caller, value: unknown) {
  const { visual } = await guarded(
    workspace,
    caller,
    (observation) => reviewing(observation, caller, value).report,
  );
  const images = visual ? await readImages(workspace.root, visual.comparisons) : [];
  return change(workspace, caller, (observation) => {
    const { runs, run, assessment, report } = reviewing(observation, caller, value);
    const record = runs.saveArtifact('reviews', 'review', {
      version: 1,
      run_id: run.id,
      recorded_at: timestamp(Date.now()),
      binding: assessment.reviewBinding,
      report,
      files: images.map(({ original, bytes }) => runs.freeze(run.id, 'reviews', original, bytes)),
    });
    runs.save({ ...run, reviews: [...run.reviews, record] });
    return `Saved the review as ${record.path}.`;
  });
}
