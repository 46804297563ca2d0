import type { WorkItem } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { currentCursor } from '../client/event-stream';
import { throughRestart } from '../client/unreachable';
import {
  defineCommand,
  ORIGIN_OPTION,
  originOf,
  requiredOption,
  textOption,
  UsageError,
  WAIT_OPTION,
} from '../command';
import { withoutUnset } from '../output/format';
import { plainLine, print, printJson } from '../output/terminal';
import { follow } from '../runs/follow';
import { closingLine } from './closing-line';
import { ID_POSITIONAL, itemIdFor, shortId } from './lookup';
import {
  checkSelection,
  FILTER_OPTIONS,
  forEach,
  hasFilter,
  IDS_POSITIONAL,
  isSingle,
  printItems,
  select,
} from './selection';

const APPROVER_OPTION = textOption(
  "Who approves, for the attestation (default: the repository's git identity)",
);

/** Follows an item that lands work with no agent, from a cursor taken before it was queued. */
export async function followLanding(
  daemon: Daemon,
  item: WorkItem,
  cursor: string,
  json: boolean,
): Promise<WorkItem> {
  const { events } = await throughRestart(() => daemon.foundry.trace({ event_id: item.root_event_id }));
  const span_id = events[0]?.span_id ?? '';
  const ended = await follow(daemon, { work_item_id: item.id, span_id, cursor }, { silent: json });
  if (ended.state !== 'landed') process.exitCode = 1;
  if (!json) print(`\n${closingLine(ended)}`);
  return ended;
}

/** A filter overrides no verdict, since that takes a look at the work. */
const hasPassed = ({ commands, verdict, approved_by }: WorkItem) =>
  commands.includes('land') && !approved_by && (verdict === 'complete' || verdict === 'remainder');

export const landCommand = defineCommand({
  command: 'land [id..]',
  describe: "Approve open items' work: it is checked and landed, with no agent",
  builder: (yargs) =>
    yargs
      .positional('id', IDS_POSITIONAL)
      .option('revision', textOption('Land only this revision, as `queue show` or `queue diff` gave it'))
      .option('approver', APPROVER_OPTION)
      .option('wait', WAIT_OPTION)
      .options(FILTER_OPTIONS)
      .option('origin', ORIGIN_OPTION)
      .check(checkSelection)
      .example('foundry queue land 3f9c', '')
      .example('foundry queue land 3f9c --revision 52f04d5201', '')
      .example('foundry queue land --project myapp', 'All that has passed its review'),
  handler(args) {
    const { revision, approver, json = false } = args;
    if (revision !== undefined && (!isSingle(args) || revision.trim() === ''))
      throw new UsageError('--revision takes a revision, and goes with one id');
    return withDaemon(args, async (daemon) => {
      const ids = await select(daemon, args, 'landed', hasPassed);
      const cursor = await currentCursor(daemon);
      // All are queued first, so that they share the merge queue.
      const { results, refused } = await forEach(args, ids, async (id) => {
        // What a filter finds must be as it was reviewed.
        const reviewed = hasFilter(args)
          ? (await daemon.foundry.getWorkItem({ id })).item?.revision
          : undefined;
        const { item } = await daemon.extensions.landWorkItem({
          id,
          revision: revision ?? reviewed,
          approver,
          operator_origin: originOf(args.origin),
        });
        return item ?? [];
      });
      const items = [];
      for (const item of results.flat()) {
        const heading = `${items.length > 0 && args.wait ? '\n' : ''}Landing ${shortId(item.resumes ?? '')} as ${item.id}: ${plainLine(item.objective, 60)}`;
        if (!json) print(heading);
        items.push(args.wait ? await followLanding(daemon, item, cursor, json) : item);
      }
      printItems(args, items, refused);
    });
  },
});

export const undoCommand = defineCommand({
  command: 'undo <id>',
  describe: 'Revert a landed item, under the checks, and remember why',
  builder: (yargs) =>
    yargs
      .positional('id', ID_POSITIONAL)
      .option('reason', requiredOption('Why; later agents are warned with it'))
      .option('approver', APPROVER_OPTION)
      .option('wait', WAIT_OPTION)
      .option('origin', ORIGIN_OPTION)
      .example('foundry queue undo 3f9c --reason "Caching here serves stale prices"', ''),
  handler: (args) =>
    withDaemon(args, async (daemon) => {
      const { reason, approver, json = false } = args;
      const id = await itemIdFor(daemon, args.id);
      const cursor = await currentCursor(daemon);
      const { item } = await daemon.extensions.undoWorkItem({
        id,
        reason,
        approver,
        operator_origin: originOf(args.origin),
      });
      if (!item) return;
      if (!json) print(`Undoing ${shortId(id)} as ${item.id}`);
      const ended = args.wait ? await followLanding(daemon, item, cursor, json) : item;
      if (json) printJson(withoutUnset(ended));
    }),
});
