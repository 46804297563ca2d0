import { once } from 'node:events';
import { withDaemon } from '../client/connect';
import { defineCommand } from '../command';
import { colors, onTerminal, plain, printJson } from '../output/terminal';
import { ID_POSITIONAL, itemIdFor } from './lookup';

export const diffCommand = defineCommand({
  command: 'diff <id>',
  describe: "Show an item's change, landed, preserved or under way",
  builder: (yargs) =>
    yargs
      .positional('id', ID_POSITIONAL)
      .option('stat', { type: 'boolean', describe: 'Only the files and their counts of lines' })
      .example('foundry queue diff 3f9c | git apply', ''),
  handler: (args) =>
    withDaemon(args, async (daemon) => {
      const id = await itemIdFor(daemon, args.id);
      const decoder = new TextDecoder();
      let text = '';
      for await (const { data } of daemon.extensions.readDiff({ work_item_id: id, stat: args.stat })) {
        // In a pipe the bytes are left as they are, so that git can apply them.
        if (!onTerminal && !args.json) {
          await write(data);
          continue;
        }
        text += decoder.decode(data, { stream: true });
        if (args.json) continue;
        const whole = text.lastIndexOf('\n') + 1;
        await write(colour(plain(text.slice(0, whole))));
        text = text.slice(whole);
      }
      if (args.json) printJson({ id, diff: text });
    }),
});

async function write(data: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(data)) await once(process.stdout, 'drain');
}

const colour = (patch: string) =>
  patch.replace(/^(diff |@@|\+|-).*/gm, (line, start: string) =>
    (start === '+' ? colors.green : start === '-' ? colors.red : start === '@@' ? colors.cyan : colors.bold)(
      line,
    ),
  );
