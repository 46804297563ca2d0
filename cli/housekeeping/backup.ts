import { resolve } from 'node:path';
import { plural } from '#domain/text';
import { timestamp } from '#domain/time';
import { defineCommand, requiredWord } from '../command';
import { table } from '../output/table';
import { colors, plainLine, print, printJson } from '../output/terminal';
import { formatBytes, onLocalHome } from './local';

const defaultName = () => `foundry-backup-${timestamp(Date.now()).replace(/[-:]|\.\d+/g, '')}.tar.gz`;
const warn = (text: string) => print(`${colors.yellow('!')} ${plainLine(text)}`);

export const backupCommand = defineCommand({
  command: 'backup [file]',
  describe: 'Save the home and all unlanded work in one archive',
  builder: (yargs) =>
    yargs
      .positional('file', { type: 'string', describe: 'A new file (default: foundry-backup-<time>.tar.gz)' })
      .example('foundry backup', '')
      .example('foundry backup /mnt/backups/foundry.tar.gz', ''),
  async handler(args) {
    const { backUp } = await import('#operations/housekeeping/backup');
    const file = resolve(args.file || defaultName());
    const report = await onLocalHome(args, 'Saving', (context, onStep) => backUp(context, file, onStep));
    if (args.json) return printJson(report);
    const extras = [
      report.products.length > 0 && plural(report.products.length, 'product'),
      report.work.length > 0 && `the work in ${plural(report.work.length, 'worktree')}`,
    ].filter(Boolean);
    const work = extras.length > 0 ? `, with ${extras.join(' and ')}` : '';
    print(
      plainLine(`Saved ${plural(report.files, 'file')} (${formatBytes(report.bytes)}) to ${file}${work}.`),
    );
    for (const lack of report.unsaved) warn(`Not saved: ${lack}`);
  },
});

export const restoreCommand = defineCommand({
  command: 'restore <file>',
  describe: 'Put a backup into an empty home, while Foundry is down',
  builder: (yargs) =>
    yargs
      .positional('file', requiredWord('An archive from `foundry backup`'))
      .example('foundry restore foundry.tar.gz', ''),
  async handler(args) {
    const { restore } = await import('#operations/housekeeping/restore');
    const report = await onLocalHome(args, 'Restoring', (context, onStep) =>
      restore(context, resolve(args.file), onStep),
    );
    if (args.json) return printJson(report);
    print(
      plainLine(`Restored ${plural(report.files, 'file')} into ${report.home}, as of ${report.created_at}.`),
    );
    if (report.items.length > 0)
      print(
        table(
          report.items.map(({ id, state, reason }) => [id, state, reason]),
          ['ITEM', 'NOW', 'WHY'],
        ),
      );
    for (const note of report.notes) warn(note);
    print('Check it with `foundry fsck`, then start it with `foundry up`.');
  },
});
