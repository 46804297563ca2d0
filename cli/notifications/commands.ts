import type { Argv } from 'yargs';
import { NOTICE_KINDS } from '#domain/notifications/notice';
import { plural } from '#domain/text';
import type { Notification } from '#proto/extensions';
import { withDaemon } from '../client/connect';
import { defineCommand, type GlobalOptions, listOption, textOption } from '../command';
import { ago, withoutUnset } from '../output/format';
import { recordTable } from '../output/table';
import { plainLine, print, printJson, show } from '../output/terminal';

const named = (example: string) => (yargs: Argv<GlobalOptions>) =>
  yargs.positional('name', { type: 'string', demandOption: true }).example(`foundry notify ${example}`, '');

function describeState({
  failures,
  last_error,
  next_try_at,
  last_delivered_at,
  dropped,
}: Notification): string {
  const state =
    failures > 0
      ? `${last_error}; failed ${plural(failures, 'time')}, next at ${next_try_at}`
      : last_delivered_at
        ? `delivered ${ago(last_delivered_at)}`
        : 'nothing sent yet';
  return dropped > 0 ? `${state}; ${dropped} dropped` : state;
}

export const notifyCommand = defineCommand({
  command: 'notify',
  describe: 'Send signed webhooks when work lands, fails or needs you',
  builder: (yargs) =>
    yargs
      .command(
        'add <name> <url>',
        'Add a receiver, and print its signing secret',
        (add) =>
          named('add team https://hooks.slack.com/services/… --on escalation,failure')(add)
            .positional('url', { type: 'string', demandOption: true })
            .option('format', textOption('json or slack (default: slack for hooks.slack.com, else json)'))
            .option('on', listOption(`Only these, from ${NOTICE_KINDS.join(', ')}`)),
        (args) =>
          withDaemon(args, async ({ extensions }) => {
            const { name, url, format, on = [] } = args;
            const added = await extensions.addNotification({
              name,
              url,
              format,
              events: on.flatMap((kinds) => kinds.split(',')),
            });
            if (args.json)
              return printJson({ ...withoutUnset(added.notification ?? {}), secret: added.secret });
            print(plainLine(`Added ${name}. Its signing secret is shown only now: ${added.secret}`));
          }),
      )
      .command(
        'list',
        'List the receivers, and how delivery goes',
        (list) => list.example('foundry notify list', ''),
        (args) =>
          withDaemon(args, async ({ extensions }) => {
            const { notifications } = await extensions.listNotifications({});
            if (args.json) return printJson({ notifications: notifications.map(withoutUnset) });
            const rows = notifications.map((each) => ({
              NAME: each.name,
              RECEIVER: each.receiver,
              FORMAT: each.format,
              ON: each.events.join(','),
              STATE: describeState(each),
            }));
            print(recordTable(rows) || 'No notifications. `foundry notify add` adds one.');
          }),
      )
      .command(
        'remove <name>',
        'Remove a receiver, with whatever waits for it',
        named('remove team'),
        (args) =>
          withDaemon(args, async ({ extensions }) => {
            await extensions.removeNotification({ name: args.name });
            show(args, { removed: args.name }, plainLine(`Removed ${args.name}.`));
          }),
      )
      .command('test <name>', 'Send a test notice now', named('test team'), (args) =>
        withDaemon(args, async ({ extensions }) => {
          await extensions.testNotification({ name: args.name });
          show(args, { delivered: args.name }, plainLine(`${args.name} took the test notice.`));
        }),
      )
      .demandCommand(1, 'name a notify command'),
  handler: () => {},
});
