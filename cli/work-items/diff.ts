import { once } from 'node:events';
import { shortCommit } from '#domain/text';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { defineCommand } from '../command';
import { colors, onTerminal, plain, print, printJson } from '../output/terminal';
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
      if (args.json) return printJson({ id, ...(await readWhole(daemon, id, args.stat)) });
      const revision = await printDiff(daemon, id, args.stat);
      if (revision && onTerminal) print(colors.dim(`\nRevision ${shortCommit(revision)}`));
    }),
});

async function readWhole({ extensions }: Daemon, id: string, stat?: boolean) {
  const chunks = [];
  for await (const chunk of extensions.readDiff({ work_item_id: id, stat })) chunks.push(chunk);
  return {
    diff: Buffer.concat(chunks.map(({ data }) => data)).toString(),
    revision: chunks[0]?.revision || undefined,
  };
}

/** Returns the revision that it has shown, if the work is preserved. In a pipe the bytes are left as they are, so that git can apply them. */
export async function printDiff(
  { extensions }: Daemon,
  id: string,
  stat?: boolean,
  raw = !onTerminal,
): Promise<string> {
  const decoder = new TextDecoder();
  let [text, shown] = ['', ''];
  for await (const { data, revision } of extensions.readDiff({ work_item_id: id, stat })) {
    shown ||= revision;
    if (raw) {
      await write(data);
      continue;
    }
    text += decoder.decode(data, { stream: true });
    const whole = text.lastIndexOf('\n') + 1;
    await write(colour(plain(text.slice(0, whole))));
    text = text.slice(whole);
  }
  return shown;
}

async function write(data: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(data)) await once(process.stdout, 'drain');
}

const colour = (patch: string) =>
  patch.replace(/^(diff |@@|\+|-).*/gm, (line, start: string) =>
    (start === '+' ? colors.green : start === '-' ? colors.red : start === '@@' ? colors.cyan : colors.bold)(
      line,
    ),
  );
