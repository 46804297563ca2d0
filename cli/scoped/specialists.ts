import type { Argv } from 'yargs';
import { chosen, requiredWord } from '../command';
import { table } from '../output/table';
import { show } from '../output/terminal';
import { changeAndShow, SNAPSHOT_OPTION, type WorkOptions, workspaceOf } from './open';
import { describeAssignment } from './render';

const specialists = () => import('#operations/scoped/specialists');

export function specialistCommands(yargs: Argv<WorkOptions>) {
  yargs
    .command(
      'specialists',
      'List the roles that a plan can name',
      (yargs) => yargs.example('foundry work specialists', ''),
      async (args) => {
        const catalog = (await specialists()).listSpecialists(await workspaceOf(args));
        const rows = catalog.roles.map(({ name, sandbox, description }) => [name, sandbox, description]);
        show(args, catalog, table(rows, ['ROLE', 'SANDBOX', 'FOR']));
      },
    )
    .command(
      'assignment <stage>',
      "Show a specialist's instructions, scope and output schema",
      (yargs) =>
        yargs
          .positional('stage', requiredWord('research, planner, designer, builder or reviewer'))
          .example('foundry work assignment planner --json', ''),
      async (args) => {
        const { STAGES } = await import('#domain/scoped/assignments');
        const stage = chosen('the stage is', args.stage, STAGES);
        const assignment = await (await specialists()).prepareAssignment(await workspaceOf(args), stage);
        show(args, assignment, describeAssignment(assignment));
      },
    )
    .command(
      'task-done <task>',
      'Record a task with the current passing receipt',
      (yargs) =>
        yargs
          .positional('task', requiredWord("The task's id"))
          .option('snapshot', SNAPSHOT_OPTION)
          .example('foundry work task-done TASK-01 --snapshot 4be1…', ''),
      (args) =>
        changeAndShow(args, async (workspace) =>
          (await specialists()).finishTask(workspace, { via: 'cli', snapshot: args.snapshot }, args.task),
        ),
    );
  return yargs;
}
