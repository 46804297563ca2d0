import { notClassified, parsePreviewRequest } from '#domain/dependencies/plan';
import { precondition } from '#domain/errors';
import { describeScan } from '#domain/maintenance/scanners';
import type { Step } from '#operations/engine/step';
import { defineWorkflow } from '#operations/engine/workflow';
import { showProject } from '#operations/registry/projects';
import { endWith, failsWith } from '../engine/endings';
import type { ItemRun } from '../engine/item-run';
import { scanProject } from '../maintenance/scan';
import { planTrunk } from './trunk-plan';

const COMPLETED = 'dependency_preview_completed';

/** Says what maintenance would update, and changes nothing. */
export const dependencyPreviewWorkflow = defineWorkflow(
  { name: 'dependency-preview', version: 2, onFailure: failsWith(COMPLETED) },
  async (run) => {
    const dryRun = () => endWith(COMPLETED, { success: true, summary: 'dry run: no registry was asked' });
    return run.step({ name: 'List Dependencies', dryRun }, (step) => preview(run, step));
  },
);

async function preview(run: ItemRun, step: Step) {
  const project = await step.once('project', () => {
    const registered = showProject(run.context, run.root.project);
    return {
      ...registered,
      update_policy: parsePreviewRequest(run.root.payload).policy ?? registered.update_policy,
    };
  });
  const scan = project.actions?.audit ? await scanProject(run, step, 'scan', project) : undefined;
  const plan = await planTrunk(run, step, 'preview', project, scan?.findings);
  if (!plan)
    throw precondition(
      `the dependencies of ${project.name} are not classified: that needs the stack typescript, and a lockfile of npm or pnpm at the top of ${project.branch}`,
    );
  if ('error' in plan) throw precondition(plan.error);
  if (scan && describeScan(scan) !== 'clean') plan.warnings.push(`the audit says: ${describeScan(scan)}`);
  const outdated = plan.dependencies.filter(({ status }) => status === 'outdated').length;
  const unknown = notClassified(plan).length;
  return endWith(COMPLETED, {
    success: true,
    summary: `${outdated} of ${plan.dependencies.length} outdated${unknown > 0 ? `, ${unknown} not classified` : ''}`,
    ...plan,
  });
}
