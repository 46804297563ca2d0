import { once } from 'node:events';
import { plural, truncate } from '#domain/text';
import type { TranscriptEntry } from '#proto/extensions';
import { withDaemon } from '../client/connect';
import { defineCommand } from '../command';
import { colors, indent, plain, plainLine, print } from '../output/terminal';
import { closingLine } from '../work-items/closing-line';
import { ID_POSITIONAL, itemIdFor } from '../work-items/lookup';

const SHOWN_OUTPUT_LINES = 8;

export const logsCommand = defineCommand({
  command: 'logs <item>',
  describe: "Show what an item's agents said and did",
  builder: (yargs) =>
    yargs
      .positional('item', ID_POSITIONAL)
      .option('follow', { alias: 'f', type: 'boolean', describe: 'Keep going until the item settles' })
      .option('full', { type: 'boolean', describe: "Do not shorten the tools' output" })
      .example('foundry logs 3f9c -f', ''),
  handler: (args) =>
    withDaemon(args, async (daemon) => {
      const { extensions, foundry } = daemon;
      const id = await itemIdFor(daemon, args.item);
      let entries = 0;
      for await (const entry of extensions.readTranscript({ work_item_id: id, follow: args.follow })) {
        const gap = entry.kind === 'session' && entries > 0 ? '\n' : '';
        entries++;
        print(args.json ? JSON.stringify(entry) : gap + renderEntry(entry, args.full === true));
        if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
      }
      if (args.json) return;
      const { item } = await foundry.getWorkItem({ id });
      if (entries === 0)
        print(`No agent has run for ${plainLine(`${item?.id} (${item?.state}: ${item?.reason})`)}.`);
      else if (item?.settled_at && args.follow) print(`\n${closingLine(item)}`);
    }),
});

function renderEntry({ kind, text }: TranscriptEntry, full: boolean): string {
  const safe = plain(text).trimEnd();
  switch (kind) {
    case 'session':
      return colors.bold(`── ${safe} ──`);
    case 'tool':
      return colors.cyan(`▸ ${full ? safe : shorten(safe)}`);
    case 'output':
      return colors.dim(indent(full ? safe : shorten(safe), 4));
    case 'stderr':
      return colors.dim(safe);
    case 'error':
      return colors.red(`✗ ${safe}`);
    default:
      return safe;
  }
}

function shorten(text: string): string {
  const lines = text.split('\n');
  const hidden = lines.length - SHOWN_OUTPUT_LINES;
  const shown = lines.slice(0, SHOWN_OUTPUT_LINES).map((line) => truncate(line, 300));
  return [...shown, ...(hidden > 0 ? [`… ${plural(hidden, 'more line')}`] : [])].join('\n');
}
