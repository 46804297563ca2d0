import { randomHex } from '#domain/ids';
import type { CloseWorkItemResponse, WorkItem } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { throughRestart } from '../client/unreachable';
import {
  defineCommand,
  type Invocation,
  ORIGIN_OPTION,
  originOf,
  requiredOption,
  textOf,
  textOption,
  UsageError,
} from '../command';
import { withoutUnset } from '../output/format';
import { canAsk, confirm } from '../output/question';
import { plainLine, print, show } from '../output/terminal';
import { warnIfUnbound } from '../spend/dollar-limit';
import { limitOptions, limitsOf } from '../spend/limit-options';
import { closingLine } from './closing-line';
import { ID_POSITIONAL, itemIdFor, shortId } from './lookup';
import { ORDERING_OPTIONS, orderingOf } from './ordering-options';
import type { Selection } from './selection';
import { checkSelection, FILTER_OPTIONS, forEach, IDS_POSITIONAL, printItems, select } from './selection';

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

/** Acts on ids, or on what a filter finds. `act` gives the item to show, and what to say of it. */
function performOnEach(
  args: Selection & { origin: string | undefined },
  [command, verb]: [command: string, verb: string],
  act: (
    daemon: Daemon,
    request: { id: string; operator_origin: string },
  ) => Promise<[WorkItem | undefined, string]>,
): Promise<void> {
  return withDaemon(args, async (daemon) => {
    const ids = await select(daemon, args, verb, ({ commands }) => commands.includes(command));
    const { results, refused } = await forEach(args, ids, async (id) => {
      const [item, text] = await act(daemon, { id, operator_origin: originOf(args.origin) });
      if (!args.json) print(text);
      return item ?? [];
    });
    printItems(args, results.flat(), refused);
  });
}

export const cancelCommand = defineCommand({
  command: 'cancel [id..]',
  describe: 'Cancel items that are waiting',
  builder: (yargs) =>
    yargs
      .positional('id', IDS_POSITIONAL)
      .options(FILTER_OPTIONS)
      .option('origin', ORIGIN_OPTION)
      .check(checkSelection)
      .example('foundry queue cancel 3f9c 71be', '')
      .example('foundry queue cancel --project myapp', ''),
  handler: (args) =>
    performOnEach(args, ['cancel', 'cancelled'], async ({ foundry }, request) => {
      const { item } = await foundry.cancelWorkItem(request);
      return [item, item ? describeState(item) : ''];
    }),
});

export const holdCommand = simpleAction('hold', 'Keep a queued item from starting', ({ foundry }, request) =>
  foundry.holdWorkItem(request),
);
export const releaseCommand = simpleAction(
  'release',
  'Queue a held item again, or one whose dependency did not land',
  ({ foundry }, request) => foundry.releaseWorkItem(request),
);

export const reopenCommand = simpleAction(
  'reopen',
  'Take back a close or a cancel',
  ({ extensions }, request) => extensions.reopenWorkItem(request),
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
  command: 'close [id..]',
  describe: 'Give up on open items, with the earlier attempts at their work',
  builder: (yargs) =>
    yargs
      .positional('id', IDS_POSITIONAL)
      .option('reason', requiredOption('Why, for the record'))
      .option('lineage', {
        type: 'boolean',
        describe: 'Close the other attempts too (the default, but for --json)',
      })
      .option('stop', { type: 'boolean', describe: 'Also stop an item that is carrying the work on' })
      .option('delete-branches', { type: 'boolean', describe: 'Delete their branches; their bundles stay' })
      .options(FILTER_OPTIONS)
      .option('origin', ORIGIN_OPTION)
      .check(checkSelection)
      .example('foundry queue close 3f9c --reason "Fixed by hand"', '')
      .example('foundry queue close --state failed --reason "Out of date" --delete-branches', ''),
  handler: (args) =>
    performOnEach(args, ['close', 'closed'], async ({ foundry }, request) => {
      const asks = args.stop === undefined && canAsk && !args.json;
      const successor = asks && (await foundry.getWorkItem(request)).item?.successor;
      const closed = await foundry.closeWorkItem({
        ...request,
        reason: args.reason,
        whole_lineage: args.lineage ?? !args.json,
        stop_successor: successor
          ? await confirm(`${shortId(successor)} carries its work on, and may land it. Stop that too?`)
          : args.stop,
        delete_branches: args.deleteBranches,
      });
      const { item: next } = closed.item?.successor
        ? await foundry.getWorkItem({ id: closed.item.successor })
        : {};
      return [closed.item, describeClosing(closed, next)];
    }),
});

function describeClosing(
  { item, also_closed, deleted_branches, kept_branches }: CloseWorkItemResponse,
  successor?: WorkItem,
): string {
  const ending = successor?.commands.find((command) => ['stop', 'cancel', 'close'].includes(command));
  return [
    item && describeState(item),
    also_closed.length > 0 && `So is the rest of its lineage: ${also_closed.map(shortId).join(', ')}`,
    successor?.operator_action?.command === 'stop' &&
      `${shortId(successor.id)}, which carried it on, is being stopped.`,
    successor &&
      successor.operator_action?.command !== 'stop' &&
      `${shortId(successor.id)} carries its work on, and may still land it. To end that too: foundry queue ${ending} ${shortId(successor.id)}`,
    deleted_branches.length > 0 && `Deleted ${deleted_branches.join(', ')}`,
    kept_branches.length > 0 &&
      `Kept ${kept_branches.join(', ')}: checked out, needed by another item, or with commits that no bundle holds`,
  ]
    .flatMap((line) => (line ? plainLine(line) : []))
    .join('\n');
}

export const resumeCommand = defineCommand({
  command: 'resume [id..]',
  describe: "Have an agent carry on from open items' work",
  builder: (yargs) =>
    yargs
      .positional('id', IDS_POSITIONAL)
      .option('note', textOption("Answer the agent's question, or steer the next try"))
      .option('agent', textOption('Another provider, which begins a new conversation'))
      .option('reviewer', textOption('Another provider to review it'))
      .options(limitOptions('it and all its earlier tries'))
      .options(ORDERING_OPTIONS)
      .options(FILTER_OPTIONS)
      .option('origin', ORIGIN_OPTION)
      .check(checkSelection)
      .example('foundry queue resume 3f9c --note "Use UTC everywhere"', '')
      .example('foundry queue resume --state failed --since 12h --agent codex', ''),
  handler: (args) =>
    performOnEach(args, ['resume', 'resumed'], async (daemon, request) => {
      const { item } = await daemon.foundry.resumeWorkItem({
        ...request,
        ...(await orderingOf(daemon, args)),
        ...limitsOf(args),
        note: args.note,
        agent_provider: args.agent,
        review_provider: args.reviewer,
      });
      if (item?.max_usd) await warnIfUnbound(daemon, { work_item_id: item.id });
      const text = `Queued ${item?.id}; ${item?.resumes} stays open until it lands. Follow it with \`foundry logs ${item?.id} -f\`.`;
      return [item, plainLine(text)];
    }),
});

export const sayCommand = defineCommand({
  command: 'say <id> [text]',
  describe: "Give a message to a task's agent, interrupting it if it runs",
  builder: (yargs) =>
    yargs
      .positional('id', ID_POSITIONAL)
      .positional('text', { type: 'string', describe: 'What the agent is to know' })
      .option('origin', ORIGIN_OPTION)
      .option('idempotency-key', textOption('Messages with the same key count as one'))
      .example('foundry queue say 3f9c "Leave the parser alone; the bug is in the formatter"', ''),
  handler(args) {
    const text = textOf(args.text, args);
    if (text.trim() === '') throw new UsageError('the message is empty; say what the agent is to know');
    const idempotency_key = args.idempotencyKey ?? randomHex(32);
    return perform(
      args,
      // The key makes asking again safe.
      async ({ foundry, extensions }, request) => {
        await foundry.getWorkItem(request);
        return throughRestart(() => extensions.sayToWorkItem({ ...request, text, idempotency_key }));
      },
      ({ id, state }) =>
        `${shortId(id)} has your message. Its agent gets it ${state === 'running' ? 'now, or as soon as the step under way has ended' : 'when it starts'}.`,
    );
  },
});
