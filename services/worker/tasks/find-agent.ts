import { resolveAgent } from '../agents/agent-turn';
import type { Block } from '../engine/block';
import { endedBeforeWork } from './endings';

export const findAgent: Block = {
  name: 'Find Agent',
  kind: 'observer',
  consumes: ['gate_resolution_completed'],
  accepts: (_trigger, run) => run.latest('gate_resolution_completed').workflow === 'task',

  async execute({ run }) {
    const { provider, executable } = await resolveAgent(run);
    // Later arguments may hold a secret, and this goes into the log.
    const command = [executable, ...provider.command.slice(1, 2)];
    return {
      success: true,
      summary: `${provider.name} at ${executable}`,
      events: [{ event_type: 'agent_resolved', payload: { provider: provider.name, command } }],
    };
  },

  afterError: (scope, error) => endedBeforeWork(scope, 'agent_missing', error),
};
