import { awaitsMerge } from '#domain/deliveries/delivery';
import { messageOf } from '#domain/errors';
import type { Payloads, WorkflowEnding } from '#domain/events/catalogue';
import { valueAt } from '#domain/json';
import { installCommands } from '#domain/maintenance/objectives';
import { type Project, skipReason, trunkOf } from '#domain/registry/project';
import { awaitsRetry } from '#domain/work-items/retry';
import { checkFreeDisk } from '#host/disk';
import { GitError } from '#host/git/git';
import { currentTip } from '#host/git/trunk';
import { announce, type Step, type StepResult } from '#operations/engine/step';
import { defineWorkflow } from '#operations/engine/workflow';
import { showProject } from '#operations/registry/projects';
import { awaitChildren } from '../engine/children';
import { endWith, failedEnding, failsWith } from '../engine/endings';
import type { ItemRun } from '../engine/item-run';
import { audit, type Result, takeMajors, update } from './dependency-actions';
import { endingOf } from './iteration-workflow';
import { installLocally } from './release';

const COMPLETED = 'project_run_completed';

/** One project's share of the nightly maintenance. */
export const projectRunWorkflow = defineWorkflow(
  { name: 'project-maintenance', version: 2, onFailure: failsWith(COMPLETED) },
  async (run) => {
    const ended = await run
      .step({ name: 'Validate Checkout' }, () => validateCheckout(run))
      .catch(run.recover((error) => refused(run, error)));
    if (ended) return ended;
    const dryRun = () => endWith(COMPLETED, { success: true, summary: 'dry run: nothing was changed' });
    return run.step({ name: 'Maintain Project', dryRun }, (step) => maintainProject(run, step));
  },
);

/** With an `ending`, the run goes no further. */
const validated = (payload: Payloads['project_validation_completed'], ending?: WorkflowEnding) => ({
  value: ending,
  events: [
    ...announce('project_validation_completed', payload).events,
    ...(ending ? announce(COMPLETED, ending).events : []),
  ],
});

function refused(run: ItemRun, error: unknown) {
  const sync_failure = error instanceof GitError || undefined;
  return validated({ status: 'error', reason: messageOf(error), sync_failure }, failedEnding(run, error));
}

const isForMajors = ({ payload }: ItemRun['root']) => valueAt(payload, 'majors_only') === true;

/** Checks the folder, the disk, the branch and the remote. A refusal changes nothing. */
async function validateCheckout({ context, root }: ItemRun): Promise<StepResult<WorkflowEnding | undefined>> {
  const project = showProject(context, root.project);
  // The same update would be made and pushed again each night.
  const unmerged = context.ledger
    .read((ledger) => ledger.unfinished())
    .find(
      (item) =>
        item.project === project.name &&
        item.kind !== 'task' &&
        // A major is kept from being made twice by its package.
        item.upgrades === undefined &&
        !isForMajors(root) &&
        item.lane === 'maintenance' &&
        (awaitsMerge(item) || (awaitsRetry(item) && item.retry.obstacle !== 'red_trunk')),
    );
  const reason =
    skipReason(project) ??
    (unmerged && `${unmerged.id} has yet to ${unmerged.retry ? 'land' : 'be merged'}: ${unmerged.reason}`);
  if (reason) {
    const summary = `skipped: ${reason}`;
    return { ...validated({ status: 'skipped', reason }, { success: true, summary }), summary };
  }
  checkFreeDisk(context.home.workspaces, context.env);
  const trunk = trunkOf(project);
  await currentTip({ ...trunk, push: trunk.push && root.throttle === 'full' });
  return { ...validated({ status: 'ok' }), summary: `${project.branch} is ready` };
}

/** Does what the project's action flags ask for, in order. With none set it does nothing. */
async function maintainProject(run: ItemRun, step: Step) {
  const project = await step.once('project', () => showProject(run.context, run.root.project));
  const results = isForMajors(run.root)
    ? []
    : [
        ...(await iterate(run, step, project)),
        ...(await update(run, step, project)),
        ...(await audit(run, step, project)),
      ];
  const majors = await takeMajors(run, step, project, isForMajors(run.root));
  results.push(...majors.results);
  if (results.some(({ changes }) => changes) && installCommands(project).length > 0) {
    const ending = await step.once(
      'install',
      () => installLocally(step, project),
      (payload) => [{ event_type: 'local_install_completed', payload }],
    );
    results.push({ action: 'install', ...ending });
  }
  return endWith(COMPLETED, {
    success: results.every(({ success }) => success),
    majors_waiting: majors.leftToCycle,
    summary:
      results.map(({ action, summary }) => `${action}: ${summary}`).join('; ') ||
      (isForMajors(run.root) ? 'no major is left' : 'no action is switched on'),
  });
}

async function iterate(run: ItemRun, step: Step, { actions }: Project): Promise<Result[]> {
  if (!actions?.iterate) return [];
  const items = await awaitChildren(run, step, 'iteration', () => [
    { event_type: 'project_iteration_requested', payload: {} },
  ]);
  return items.map((item) => ({ action: 'iterate', ...endingOf(item) }));
}
