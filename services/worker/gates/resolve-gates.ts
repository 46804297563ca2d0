import { messageOf, precondition } from '#domain/errors';
import { HOW_TO_ADD_A_CHECK } from '#domain/gates/missing';
import { deadlineSecs, trunkOf } from '#domain/registry/project';
import { listSome, plural } from '#domain/text';
import { gatesAt } from '#host/gates/gate-config';
import { Git } from '#host/git/git';
import { currentTip } from '#host/git/trunk';
import { showProject } from '#operations/registry/projects';
import type { Block } from '../engine/block';
import { endedBeforeWork } from '../tasks/endings';

/** Pins the checks, and the project's settings with them, for the whole run. */
export const resolveGates: Block = {
  name: 'Resolve Gates',
  kind: 'observer',
  consumes: ['execution_requested', 'validation_requested'],
  // Its fetch is the one step here that a moment's patience can mend.
  retry: { max_retries: 1, backoff_ms: 250 },

  async execute({ run, trigger }) {
    const project = showProject(run.context, run.root.project);
    const trunk = trunkOf(project);
    const trunk_commit = await currentTip({ ...trunk, push: trunk.push && run.root.throttle === 'full' });
    const config = await gatesAt(new Git(trunk.path), trunk_commit, project);
    if (!config.gates.some(({ required }) => required)) {
      throw precondition(`${project.name} has no required check on ${trunk.branch}; ${HOW_TO_ADD_A_CHECK}`);
    }
    const workflow = trigger.event_type === 'execution_requested' ? 'task' : 'validate';
    return {
      success: true,
      summary: `${plural(config.gates.length, 'check')} from ${config.source}: ${listSome(config.gates.map(({ name }) => name))}`,
      events: [
        {
          event_type: 'gate_resolution_completed',
          payload: { workflow, ...config, trunk, trunk_commit, timeout_secs: deadlineSecs(project) },
        },
      ],
    };
  },

  afterError: (scope, error) =>
    scope.trigger.event_type === 'execution_requested'
      ? endedBeforeWork(scope, 'gates_unresolved', error)
      : [
          {
            event_type: 'validation_completed',
            payload: { success: false, summary: messageOf(error), results: [] },
          },
        ],
};
