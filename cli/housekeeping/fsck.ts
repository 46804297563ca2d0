import { plural } from '#domain/text';
import { defineCommand } from '../command';
import { colors, mark, plainLine, print, printJson } from '../output/terminal';
import { onLocalHome } from './local';

export const fsckCommand = defineCommand({
  command: 'fsck',
  describe: 'Check the stores, the event log and git against each other',
  builder: (yargs) => yargs.example('foundry fsck', 'Exits 1 on a problem, and changes nothing'),
  async handler(args) {
    const { fsck } = await import('#operations/housekeeping/fsck');
    const report = await onLocalHome(args, 'Checking', fsck);
    if (!report.ok) process.exitCode = 1;
    if (args.json) return printJson(report);
    const { findings, checked } = report;
    for (const { severity, cause, fix } of findings) {
      print(`${severity === 'warning' ? colors.yellow('!') : mark(false)} ${plainLine(cause)}`);
      print(colors.dim(`  fix: ${plainLine(fix)}`));
    }
    const problems = findings.filter(({ severity }) => severity === 'problem').length;
    const outcome =
      findings.length === 0
        ? 'all agree'
        : `${plural(problems, 'problem')}, ${plural(findings.length - problems, 'warning')}`;
    print(
      `Checked ${plural(checked.items, 'item')}, ${plural(checked.events, 'event')} and ${plural(checked.projects, 'project')}: ${outcome}.`,
    );
  },
});
