import { SYSTEM_PROJECT } from '#domain/events/event';
import { withDaemon } from '../client/connect';
import { defineCommand, THROTTLE_OPTION, textOption, UsageError } from '../command';
import { plainLine, show } from '../output/terminal';
import { projectNamed } from '../registry/lookup';
import { runWorkflow } from '../runs/follow';

export const maintainCommand = defineCommand({
  command: 'maintain',
  describe: "Run the maintenance that projects' action flags ask for",
  builder: (yargs) =>
    yargs
      .option('project', textOption('One project'))
      .option('all', { type: 'boolean', describe: 'Every project that is not skipped' })
      .option('throttle', THROTTLE_OPTION)
      .example('foundry maintain --all', ''),
  handler(args) {
    if ((args.project === undefined) === !args.all) throw new UsageError('give either --project or --all');
    return withDaemon(args, async (daemon) => {
      const root =
        args.project === undefined
          ? {
              eventType: 'maintenance_cycle_started',
              project: SYSTEM_PROJECT,
              endsWith: 'maintenance_summary_written',
            }
          : {
              eventType: 'project_run_started',
              project: await projectNamed(daemon, args.project),
              endsWith: 'project_run_completed',
            };
      const { item, ending } = await runWorkflow(
        daemon,
        { ...root, throttle: args.throttle },
        args.json === true,
      );
      const success = item.state === 'landed';
      if (!success) process.exitCode = 1;
      const outcome = `Maintenance ${success ? 'finished' : item.state}: ${item.reason}`;
      show(args, { id: item.id, ...ending, success }, plainLine(outcome));
    });
  },
});
