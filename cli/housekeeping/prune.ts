import { plural } from '#domain/text';
import { parseWhen } from '#domain/time';
import { defineCommand, textOption } from '../command';
import { table } from '../output/table';
import { plainLine, print, printError, printJson } from '../output/terminal';
import { formatBytes, onLocalHome } from './local';

export const pruneCommand = defineCommand({
  command: 'prune',
  describe: 'Delete old transcripts, logs and traces, but none of unlanded work',
  builder: (yargs) =>
    yargs
      .option('dry-run', { type: 'boolean', describe: 'Count what would go, and delete nothing' })
      .option(
        'older-than',
        textOption('A span such as 30d, for transcripts, logs and traces (else retention.json)'),
      )
      .example('foundry prune --older-than 30d --dry-run', '')
      .example('foundry prune', 'Apply retention.json now'),
  async handler(args) {
    const before =
      args.olderThan === undefined ? undefined : parseWhen('--older-than', args.olderThan, Date.now(), -1);
    const { prune, retentionPolicy } = await import('#operations/housekeeping/prune');
    const { file, ...report } = await onLocalHome(args, 'Pruning', async (context, onStep) => {
      const policy = retentionPolicy(context);
      const pruned = await prune(context, policy, { dryRun: args.dryRun, before, onStep });
      if (!args.dryRun)
        await (await import('#operations/housekeeping/prune-workspaces')).pruneSpares(context, { all: true });
      return { ...pruned, policy, file: context.home.retention };
    });
    if (report.failures.length > 0) process.exitCode = 1;
    if (args.json) return printJson(report);
    const tallies = Object.entries(report.removed).filter(([, { files }]) => files > 0);
    const total = (key: 'files' | 'bytes') => tallies.reduce((sum, [, tally]) => sum + tally[key], 0);
    if (tallies.length > 0) {
      const rows = tallies.map(([kind, { files, bytes }]) => [kind, String(files), formatBytes(bytes)]);
      print(table(rows, ['KIND', 'FILES', 'SIZE'], [1, 2]));
      print(
        `${report.dry_run ? 'Would delete' : 'Deleted'} ${plural(total('files'), 'file')}, ${formatBytes(total('bytes'))}.`,
      );
    } else if (report.failures.length === 0) print('Nothing to prune.');
    if (before === undefined && Object.keys(report.policy).length === 0)
      print(plainLine(`Every record is kept for ever; give --older-than, or set a period in ${file}.`));
    for (const failure of report.failures) printError(failure);
  },
});
