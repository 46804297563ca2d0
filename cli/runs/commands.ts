import { withDaemon } from '../client/connect';
import { defineCommand, textOption } from '../command';
import { ago } from '../output/format';
import { table } from '../output/table';
import { plainLine, print, printError, printJson } from '../output/terminal';
import { renderTrace } from './render-trace';

export const statusCommand = defineCommand({
  command: 'status [workflow_id]',
  describe: 'Show the workflows that are running',
  builder: (yargs) =>
    yargs
      .positional('workflow_id', { type: 'string', describe: "A root event's id" })
      .option('span', textOption('Only the trace that has this span'))
      .example('foundry status', ''),
  handler: (args) =>
    withDaemon(args, async ({ foundry }) => {
      const { workflows: all, notice } = await foundry.status({ workflow_id: args.workflow_id });
      const spanTrace = args.span && (await foundry.span({ span_id: args.span })).trace_id;
      const workflows = all.filter(({ trace_id }) => args.span === undefined || trace_id === spanTrace);
      if (args.json) return printJson({ workflows, notice: notice || undefined });
      const rows = workflows.map((workflow) => [
        workflow.workflow_id,
        workflow.workflow_type,
        workflow.project,
        workflow.state,
        ago(workflow.started_at),
        workflow.task_blocks.at(-1)?.name ?? '',
        workflow.work_item_id,
      ]);
      print(
        rows.length > 0
          ? table(rows, ['WORKFLOW', 'TYPE', 'PROJECT', 'STATE', 'STARTED', 'STEP', 'ITEM'])
          : 'No active workflows.',
      );
      if (notice) printError(notice);
    }),
});

export const traceCommand = defineCommand({
  command: 'trace <event_id>',
  describe: "Show a workflow's steps, finished or not",
  builder: (yargs) =>
    yargs
      .positional('event_id', {
        type: 'string',
        demandOption: true,
        describe: "A root event's id, or a work item's",
      })
      .option('verbose', { type: 'boolean', describe: 'Add payloads, output and artifacts' })
      .option('flat', { type: 'boolean', describe: 'Show which event caused which, instead of spans' })
      .example('foundry trace wi_3f9c --verbose', ''),
  handler: (args) =>
    withDaemon(args, async ({ foundry, extensions }) => {
      const id = args.event_id;
      const item = id.startsWith('wi_') ? (await extensions.findWorkItem({ id_prefix: id })).item : undefined;
      const trace = await foundry.trace({ event_id: item?.root_event_id ?? id });
      if (args.json) printJson(trace);
      else
        print(
          trace.found
            ? renderTrace(trace, args)
            : `No trace found for ${plainLine(id)} (expired or unknown).`,
        );
    }),
});
