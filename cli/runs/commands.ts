import { paragraphs } from '#domain/markdown';
import { withDaemon } from '../client/connect';
import { DaemonUnreachable } from '../client/unreachable';
import { defineCommand, requiredWord, textOption } from '../command';
import { ago } from '../output/format';
import { recordTable } from '../output/table';
import { plainLine, print, printError, printJson } from '../output/terminal';
import { PRODUCTS_DIR_OPTION } from '../products/options';
import { rootEventOf } from '../work-items/lookup';
import { renderNeeds, renderStops, stopsOf, summaryOf } from '../work-items/report';
import { renderTrace } from './render-trace';

export const statusCommand = defineCommand({
  command: 'status [subject]',
  describe: 'Show what runs and what needs you, or where a product stands',
  builder: (yargs) =>
    yargs
      .positional('subject', {
        type: 'string',
        alias: 'workflow_id',
        describe: "A root event's or a work item's id, a product, or a registered project",
      })
      .option('span', textOption('Only the trace that has this span'))
      .option('products-dir', PRODUCTS_DIR_OPTION)
      .example('foundry status', '')
      .example('foundry status reading-list', ''),
  async handler(args) {
    const { subject } = args;
    const named = subject !== undefined && !subject.startsWith('evt_');
    if (named && (await (await import('../products/commands')).showIfProduct(args, subject))) return;
    await withDaemon(args, async ({ foundry, extensions }) => {
      const projects = named ? (await foundry.registryList({})).projects : [];
      const project = projects.find(({ name }) => name === subject)?.name;
      const root = named && !project && (await rootEventOf({ extensions }, subject));
      const { workflows: all, notice } = await foundry.status({
        workflow_id: project ? undefined : root || subject,
      });
      const spanTrace = args.span && (await foundry.span({ span_id: args.span })).trace_id;
      const workflows = all
        .filter((workflow) => project === undefined || workflow.project === project)
        .filter(({ trace_id }) => args.span === undefined || trace_id === spanTrace);
      if (args.json) return printJson({ workflows, notice: notice || undefined });
      const rows = workflows.map((workflow) => ({
        WORKFLOW: workflow.workflow_id,
        TYPE: workflow.workflow_type,
        PROJECT: workflow.project,
        STATE: workflow.state,
        STARTED: ago(workflow.started_at),
        STEP: workflow.task_blocks.at(-1)?.name ?? '',
        ITEM: workflow.work_item_id,
      }));
      print(recordTable(rows) || 'No active workflows.');
      if (subject === undefined && args.span === undefined) {
        // A daemon of an earlier release has no report.
        const report = await extensions.getReport({}).catch((error: Error) => printError(error.message));
        if (report) {
          // The notice is printed below.
          const stops = (await stopsOf({ foundry, extensions }, report)).filter(
            ({ kind }) => kind !== 'service',
          );
          print(`\n${paragraphs(summaryOf(report), renderNeeds(report), renderStops(report, stops))}`);
        }
      }
      if (notice) printError(notice);
    }).catch((error: unknown) => {
      if (!named || !(error instanceof DaemonUnreachable)) throw error;
      throw new DaemonUnreachable(`"${subject}" is not in \`foundry list\`, and ${error.message}`);
    });
  },
});

export const traceCommand = defineCommand({
  command: 'trace <event_id>',
  describe: "Show a workflow's steps, finished or not",
  builder: (yargs) =>
    yargs
      .positional('event_id', requiredWord("A root event's id, or a work item's"))
      .option('verbose', { type: 'boolean', describe: 'Add payloads, output and artifacts' })
      .option('flat', { type: 'boolean', describe: 'Show which event caused which, instead of spans' })
      .example('foundry trace wi_3f9c --verbose', ''),
  handler: (args) =>
    withDaemon(args, async ({ foundry, extensions }) => {
      const id = args.event_id;
      const trace = await foundry.trace({ event_id: (await rootEventOf({ extensions }, id)) ?? id });
      if (args.json) printJson(trace);
      else
        print(
          trace.found
            ? renderTrace(trace, args)
            : `No trace found for ${plainLine(id)} (expired or unknown).`,
        );
    }),
});
