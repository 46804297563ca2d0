import { describeCost } from '#domain/spend/describe';
import { GROUPINGS } from '#domain/spend/spend';
import { listSome } from '#domain/text';
import type { Spend } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import { defineCommand, textOption } from '../command';
import { table } from '../output/table';
import { plainLine, print, printJson } from '../output/terminal';

export const spendCommand = defineCommand({
  command: 'spend',
  describe: 'Show what agents used and cost',
  builder: (yargs) =>
    yargs
      .option('since', textOption('A span such as 7d, a date, a time, or "today" (default: all time)'))
      .option('by', { choices: GROUPINGS, default: 'project', describe: 'What each row stands for' })
      .example('foundry spend --since 7d --by provider', ''),
  handler: (args) =>
    withDaemon(args, async ({ extensions }) => {
      const report = await extensions.getSpend({ since: args.since, by: args.by });
      if (args.json) return printJson(report);
      if (!report.total) return print('No agent has run in that time.');
      const rows = [...report.rows, { key: 'Total', spend: report.total }].map(({ key, spend }) => [
        key,
        ...(spend ? cellsOf(spend) : []),
      ]);
      print(table(rows, [args.by.toUpperCase(), 'SESSIONS', 'INPUT', 'OUTPUT', 'COST'], [1, 2, 3, 4]));
      if (report.unpriced_models.length > 0) {
        print(
          plainLine(
            `No price is known for ${listSome(report.unpriced_models)}; add rates to token-rates.json in Foundry's home.`,
          ),
        );
      }
    }),
});

const cellsOf = (spend: Spend) => [
  ...[spend.sessions, spend.input_tokens, spend.output_tokens].map((count) => count.toLocaleString('en')),
  describeCost(spend) ?? 'unknown',
];
