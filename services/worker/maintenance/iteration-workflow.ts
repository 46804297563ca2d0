import { PLANNER } from '#domain/agents/provider';
import { precondition } from '#domain/errors';
import { ITERATION_PROMPT, parseProposal } from '#domain/maintenance/objectives';
import type { TaskRequest } from '#domain/tasks/request';
import type { WorkItem } from '#domain/work-items/work-item';
import type { Step } from '#operations/engine/step';
import { defineWorkflow } from '#operations/engine/workflow';
import { awaitChildren } from '../engine/children';
import { endWith, failsWith } from '../engine/endings';
import type { ItemRun } from '../engine/item-run';
import { PinnedProject } from '../gates/pinned-project';
import { resolveGates } from '../gates/resolve-gates';

const COMPLETED = 'project_iteration_completed';

/** A read-only agent proposes the one most valuable improvement, or none. That becomes a task. */
export const iterationWorkflow = defineWorkflow(
  { name: 'iteration', version: 2, onFailure: failsWith(COMPLETED) },
  async (run) => {
    const project = new PinnedProject(run, await resolveGates(run, 'iterate'));
    const dryRun = () => endWith(COMPLETED, { success: true, summary: 'dry run: nothing was proposed' });
    return run.step({ name: 'Iterate Project', dryRun }, async (step) => {
      const { objective, reason } = await propose(project, step);
      if (!objective) return endWith(COMPLETED, { success: true, summary: `nothing to improve: ${reason}` });
      return endWith(COMPLETED, endingOf(await maintenanceTask(run, step, 'iterate', { prompt: objective })));
    });
  },
);

const propose = (project: PinnedProject, step: Step) =>
  project.onTrunk(step, 'proposal', {}, async (place) => {
    const turn = {
      ...PLANNER,
      role: 'iterate',
      name: 'proposer',
      prompt: () => ITERATION_PROMPT,
      project,
      place,
    };
    const { answer, failure } = await project.run.agent(step, turn);
    project.run.throwIfStopped();
    if (failure) throw precondition(failure.message);
    return parseProposal(answer);
  });

/** Every change that maintenance makes is an ordinary task, with its own workspace, checks and review. */
export async function maintenanceTask(
  run: ItemRun,
  step: Step,
  purpose: NonNullable<TaskRequest['purpose']>,
  request: Pick<TaskRequest, 'prompt' | 'dependency_update'>,
): Promise<WorkItem> {
  const [item] = await awaitChildren(run, step, purpose, () => [
    { event_type: 'execution_requested', payload: { workflow: 'task', purpose, ...request } },
  ]);
  if (!item) throw new Error(`the ${purpose} task is not in the ledger`);
  return item;
}

export const endingOf = ({ id, state, reason, disposition }: WorkItem) => ({
  success: state === 'landed' || (state === 'preserved' && disposition?.delivery !== undefined),
  summary: state === 'landed' ? reason : `${id} is ${state}: ${reason}`,
  changes: disposition?.landed_commit,
});
