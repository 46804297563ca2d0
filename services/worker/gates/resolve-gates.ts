import { precondition } from '#domain/errors';
import type { EventType } from '#domain/events/catalogue';
import { HOW_TO_ADD_A_CHECK } from '#domain/gates/missing';
import { deadlineSecs, trunkOf } from '#domain/registry/project';
import { listSome, plural } from '#domain/text';
import { gatesAt } from '#host/gates/gate-config';
import { Git } from '#host/git/git';
import { currentTip } from '#host/git/trunk';
import { showProject } from '#operations/registry/projects';
import { advanceFailed } from '../campaigns/outcome';
import { type Destination, destinationOf } from '../deliveries/destination';
import { type Block, failedEnding } from '../engine/block';
import { endedBeforeWork } from '../tasks/endings';

const WORKFLOWS: Partial<Record<EventType, 'validate' | 'formation' | 'iterate'>> = {
  validation_requested: 'validate',
  campaign_formation_requested: 'formation',
  project_iteration_requested: 'iterate',
};

/** Pins the checks, and the project's settings with them, for the whole run. */
export const resolveGates: Block = {
  name: 'Resolve Gates',
  kind: 'observer',
  consumes: [
    'execution_requested',
    'validation_requested',
    'campaign_formation_requested',
    'project_iteration_requested',
  ],
  // Its fetch is the one step here that a moment's patience can mend.
  retry: { max_retries: 1, backoff_ms: 250 },

  async execute({ run, trigger }) {
    const project = showProject(run.context, run.root.project);
    const workflow = WORKFLOWS[trigger.event_type] ?? 'task';
    const { trunk, pull_request }: Destination =
      workflow === 'task' ? await destinationOf(run, project) : { trunk: trunkOf(project) };
    const trunk_commit = await currentTip({ ...trunk, push: trunk.push && run.root.throttle === 'full' });
    const config = await gatesAt(new Git(trunk.path), trunk_commit, project);
    // A campaign may be done already, and has gates of its own to show it.
    if (workflow !== 'formation' && !config.gates.some(({ required }) => required)) {
      throw precondition(`${project.name} has no required check on ${trunk.branch}; ${HOW_TO_ADD_A_CHECK}`);
    }

    return {
      success: true,
      summary: `${plural(config.gates.length, 'check')} from ${config.source}: ${listSome(config.gates.map(({ name }) => name))}`,
      events: [
        {
          event_type: 'gate_resolution_completed',
          payload: {
            workflow,
            ...config,
            trunk,
            trunk_commit,
            pull_request,
            timeout_secs: deadlineSecs(project),
          },
        },
      ],
    };
  },

  afterError(scope, error) {
    switch (WORKFLOWS[scope.trigger.event_type]) {
      case 'validate':
        return [
          { event_type: 'validation_completed', payload: { ...failedEnding(scope, error), results: [] } },
        ];
      case 'iterate':
        return [{ event_type: 'project_iteration_completed', payload: failedEnding(scope, error) }];
      case 'formation':
        return advanceFailed(scope, error);
      default:
        return endedBeforeWork(scope, 'gates_unresolved', error);
    }
  },
};
