import type { WorkItem } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import {
  defineCommand,
  type Invocation,
  ORIGIN_OPTION,
  originOf,
  requiredOption,
  textOption,
} from '../command';
import { withoutUnset } from '../output/format';
import { plainLine, show } from '../output/terminal';
import { limitOptions, limitsOf } from '../spend/limit-options';
import { closingLine } from './closing-line';
import { ID_POSITIONAL, itemIdFor } from './lookup';
import { ORDERING_OPTIONS, orderingOf } from './ordering-options';

type Action = (
  daemon: Daemon,
  request: { id: string; operator_origin: string },
) => Promise<{ item: WorkItem | undefined }>;
type ActionArgs = Invocation & { id: string; origin: string | undefined };

function describeState({ id, state, reason, worktree, worktree_removed }: WorkItem): string {
  const kept =
    state === 'cancelled' && worktree && !worktree_removed ? `. Its work so far stays in ${worktree}` : '';
  return plainLine(`${id} is ${state}: ${reason}${kept}`);
}

function perform(args: ActionArgs, action: Action, describe = describeState): Promise<void> {
  return withDaemon(args, async (daemon) => {
    const { item } = await action(daemon, {
      id: await itemIdFor(daemon, args.id),
      operator_origin: originOf(args.origin),
    });
    if (item) show(args, withoutUnset(item), describe(item));
  });
}

const simpleAction = (name: string, describe: string, action: Action, report?: (item: WorkItem) => string) =>
  defineCommand({
    command: `${name} <id>`,
    describe,
    builder: (yargs) =>
      yargs
        .positional('id', ID_POSITIONAL)
        .option('origin', ORIGIN_OPTION)
        .example(`foundry queue ${name} 3f9c`, ''),
    handler: (args) => perform(args, action, report),
  });

export const cancelCommand = simpleAction(
  'cancel',
  'Cancel an item that is waiting',
  ({ foundry }, request) => foundry.cancelWorkItem(request),
);
export const holdCommand = simpleAction('hold', 'Keep a queued item from starting', ({ foundry }, request) =>
  foundry.holdWorkItem(request),
);
export const releaseCommand = simpleAction(
  'release',
  'Queue a held item again, or one whose dependency did not land',
  ({ foundry }, request) => foundry.releaseWorkItem(request),
);

export const stopCommand = simpleAction(
  'stop',
  'End a running item, and keep its work',
  ({ extensions }, request) => extensions.stopWorkItem(request),
  (item) =>
    item.settled_at
      ? closingLine(item)
      : `${item.id} has been told to stop, and settles as soon as a worker sees to it.`,
);

export const closeCommand = defineCommand({
  command: 'close <id>',
  describe: 'Give up on an open item; its refs stay',
  builder: (yargs) =>
    yargs
      .positional('id', ID_POSITIONAL)
      .option('reason', requiredOption('Why, for the record'))
      .option('origin', ORIGIN_OPTION)
      .example('foundry queue close 3f9c --reason "Fixed by hand"', ''),
  handler: (args) =>
    perform(args, ({ foundry }, request) => foundry.closeWorkItem({ ...request, reason: args.reason })),
});

export const resumeCommand = defineCommand({
  command: 'resume <id>',
  describe: "Queue a task that carries on from an open item's work",
  builder: (yargs) =>
    yargs
      .positional('id', ID_POSITIONAL)
      .option('note', textOption("Answer the agent's question, or steer the next try"))
      .options(limitOptions('it and all its earlier tries'))
      .options(ORDERING_OPTIONS)
      .option('origin', ORIGIN_OPTION)
      .example('foundry queue resume 3f9c --note "Use UTC everywhere"', ''),
  handler: (args) =>
    perform(
      args,
      async (daemon, request) =>
        daemon.foundry.resumeWorkItem({
          ...request,
          ...(await orderingOf(daemon, args)),
          ...limitsOf(args),
          note: args.note,
        }),
      ({ id, resumes }) =>
        plainLine(
          `Queued ${id}; ${resumes} stays open until it lands. Follow it with \`foundry logs ${id} -f\`.`,
        ),
    ),
});
