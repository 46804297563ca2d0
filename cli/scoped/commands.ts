import { defineCommand } from '../command';
import { dispatchCommands } from './dispatch';
import { lifecycleCommands } from './lifecycle';
import { PROJECT_OPTION } from './open';
import { reportCommands } from './reports';
import { specialistCommands } from './specialists';
import { workflowCommands } from './workflow';

export const workCommand = defineCommand({
  command: 'work',
  describe: 'Make one scoped change, with exact approvals and evidence',
  builder(yargs) {
    const work = yargs.option('project', PROJECT_OPTION);
    for (const addTo of [
      lifecycleCommands,
      specialistCommands,
      reportCommands,
      dispatchCommands,
      workflowCommands,
    ])
      addTo(work);
    return work.demandCommand(1, 'name a work command');
  },
  handler: () => {},
});
