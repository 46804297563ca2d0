import { describeSpend } from '#domain/spend/describe';
import { withDaemon } from '../client/connect';
import { defineCommand, textOption, UsageError } from '../command';
import { withoutUnset } from '../output/format';
import { print, printJson } from '../output/terminal';
import { projectNamed } from '../registry/lookup';
import { renderTrace } from '../runs/render-trace';
import { closingLine } from '../work-items/closing-line';
import { refuseOptionsOfOneProject, runEach } from './each';
import { readTask, runTask, TASK_OPTIONS } from './task-options';

export const taskCommand = defineCommand({
  command: 'task [project] [description]',
  describe: 'Have an agent do a task, and land it if it passes',
  builder: (yargs) =>
    yargs
      .positional('project', {
        type: 'string',
        describe: "A registered name, or its checkout's path; none with --each",
      })
      .positional('description', { type: 'string', describe: 'What the agent is to do' })
      .option(
        'each',
        textOption('Queue it in each of these projects: names with commas between them, or all'),
      )
      .options(TASK_OPTIONS)
      .example('foundry task myapp "Fix the date parsing bug"', '')
      .example('foundry task myapp "Match this design" --attach login.png --approve', '')
      .example('foundry task --each api,web "Move to the new client"', '')
      .example('foundry task myapp --issue 42', '')
      .example('foundry task myapp --loop loop_5f0c1e7a9b3d42c68e1f07ab', '')
      .example('foundry task myapp --file plan.md --agent codex --no-wait', ''),
  async handler(args) {
    const { each, project } = args;
    if (each !== undefined) {
      if (args.description !== undefined)
        throw new UsageError(
          'with --each, give only the description, in quotes; put commas between the projects',
        );
      refuseOptionsOfOneProject(args);
      // The one positional is then the description.
      const task = await readTask({ ...args, description: project });
      return withDaemon(args, (daemon) => runEach(daemon, each, args, task));
    }
    if (project === undefined)
      throw new UsageError('Not enough non-option arguments: name a project, or give --each');
    const task = await readTask(args);
    await withDaemon(args, async (daemon) => {
      const item = await runTask(daemon, await projectNamed(daemon, project), args, task);
      if (!item) return;
      if (item.state !== 'landed') process.exitCode = 1;
      if (args.json) return printJson(withoutUnset(item));
      // A task that ended before it had a workspace has nothing to add to its one line.
      if (item.worktree)
        print(
          `\n${renderTrace(await daemon.foundry.trace({ event_id: item.root_event_id }), { brief: true })}`,
        );
      if (item.spend) print(`Spent: ${describeSpend(item.spend)}`);
      print(`\n${closingLine(item)}`);
    });
  },
});
