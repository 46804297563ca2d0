import { setTimeout as sleep } from 'node:timers/promises';
import { plural } from '#domain/text';
import { parseWhen } from '#domain/time';
import { withDaemon } from '../client/connect';
import { defineCommand, ORIGIN_OPTION, originOf, textOption } from '../command';
import { table } from '../output/table';
import { indent, plainLine, print, printJson } from '../output/terminal';
import { rowOf } from './render';

const LOOK_EVERY_MS = 200;

export const drainCommand = defineCommand({
  command: 'drain',
  describe: 'Pause every lane, and wait until nothing runs',
  builder: (yargs) =>
    yargs
      .option('timeout', textOption('Give up at this time, or after a span such as 10m'))
      .option('origin', ORIGIN_OPTION)
      .example('foundry pacing drain --timeout 30m && foundry down', ''),
  handler(args) {
    const giveUpAt =
      args.timeout === undefined
        ? Number.POSITIVE_INFINITY
        : parseWhen('--timeout', args.timeout, Date.now());
    const say = (text: string) => args.json || print(text);
    return withDaemon(args, async ({ foundry }) => {
      let running =
        (await foundry.pausePacing({ operator_origin: originOf(args.origin) })).pacing?.running_items ?? [];
      say(`Every lane is paused; waiting for ${plural(running.length, 'item')}.`);
      while (running.length > 0 && Date.now() < giveUpAt) {
        await sleep(LOOK_EVERY_MS);
        const still = (await foundry.getPacing({})).pacing?.running_items ?? [];
        for (const { id } of running.filter((earlier) => !still.some((item) => item.id === earlier.id))) {
          const { item } = await foundry.getWorkItem({ id });
          say(plainLine(`${id} is ${item?.state}: ${item?.reason}`));
        }
        running = still;
      }
      if (running.length > 0) process.exitCode = 1;
      if (args.json) return printJson({ idle: running.length === 0, running_items: running });
      print(
        running.length === 0
          ? 'Nothing is running.'
          : `Time is up, and these still run:\n${indent(table(running.map(rowOf)), 2)}`,
      );
      print('The lanes stay paused until `foundry pacing resume`.');
    });
  },
});
