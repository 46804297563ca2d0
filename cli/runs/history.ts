import { formatDuration } from '#domain/time';
import { withDaemon } from '../client/connect';
import { defineCommand, textOption } from '../command';
import { section, table } from '../output/table';
import { print, printJson } from '../output/terminal';

const RECENT_DAYS = 7;

export const historyCommand = defineCommand({
  command: 'history [date]',
  describe: 'List finished traces by day',
  builder: (yargs) =>
    yargs
      .positional('date', {
        type: 'string',
        describe: `One UTC day, as YYYY-MM-DD (default: the last ${RECENT_DAYS})`,
      })
      .option('project', textOption("Only this project's traces"))
      .example('foundry history --project myapp', ''),
  handler: (args) =>
    withDaemon(args, async ({ foundry }) => {
      const { days } = await foundry.history({
        date: args.date,
        project: args.project,
        recent_days: RECENT_DAYS,
      });
      if (args.json) return printJson({ days });
      const tables = days.map(({ date, traces }) => {
        const rows = traces.map((trace) => [
          trace.event_id,
          trace.trace_id,
          trace.success ? 'ok' : 'failed',
          formatDuration(trace.total_duration_ms),
          trace.event_type,
          trace.project,
        ]);
        return section(date, table(rows, ['EVENT', 'TRACE', 'STATUS', 'DURATION', 'TYPE', 'PROJECT']));
      });
      print(tables.join('\n\n') || 'No traces found.');
    }),
});
