import { PLANNER } from '#domain/agents/provider';
import { precondition } from '#domain/errors';
import type { Payloads } from '#domain/events/catalogue';
import { ITERATION_PROMPT, parseProposal } from '#domain/maintenance/objectives';
import type { TaskRequest } from '#domain/tasks/request';
import type { WorkItem } from '#domain/work-items/work-item';
import { agentTurn } from '../agents/agent-turn';
import { type Block, type BlockScope, failedEnding } from '../engine/block';
import { awaitChildren } from '../engine/children';
import { onPinnedTrunk } from '../gates/fresh-workspace';

const completed = (payload: Payloads['project_iteration_completed']) => [
  { event_type: 'project_iteration_completed' as const, payload },
];

/** Every change that maintenance makes is an ordinary task, with its own workspace, checks and review. */
export async function maintenanceTask(
  scope: BlockScope,
  purpose: NonNullable<TaskRequest['purpose']>,
  prompt: string,
): Promise<WorkItem> {
  const [item] = await awaitChildren(scope, purpose, [
    { event_type: 'execution_requested', payload: { workflow: 'task', purpose, prompt } },
  ]);
  if (!item) throw new Error(`the ${purpose} task is not in the ledger`);
  return item;
}

export const endingOf = ({ id, state, reason, disposition }: WorkItem) => ({
  success: state === 'landed' || (state === 'preserved' && disposition?.delivery !== undefined),
  summary: state === 'landed' ? reason : `${id} is ${state}: ${reason}`,
  changes: disposition?.landed_commit,
});

export const iterateProject: Block = {
  name: 'Iterate Project',
  kind: 'mutator',
  consumes: ['gate_resolution_completed'],
  accepts: (_trigger, run) => run.latest('gate_resolution_completed').workflow === 'iterate',
  simulate: () => completed({ success: true, summary: 'dry run: nothing was proposed' }),

  async execute(scope) {
    const { objective, reason } = await onPinnedTrunk(scope, 'proposal', {}, async (workspace) => {
      const { answer, failure } = await agentTurn(scope, {
        ...PLANNER,
        role: 'iterate',
        name: 'proposer',
        prompt: ITERATION_PROMPT,
        workspace,
      });
      scope.run.throwIfStopped();
      if (failure) throw precondition(failure.message);
      return parseProposal(answer);
    });
    const ending = objective
      ? endingOf(await maintenanceTask(scope, 'iterate', objective))
      : { success: true, summary: `nothing to improve: ${reason}` };
    return { ...ending, events: completed(ending) };
  },

  afterError: (scope, error) => completed(failedEnding(scope, error)),
};
