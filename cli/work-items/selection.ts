import type { InferredOptionTypes } from 'yargs';
import { messageOf } from '#domain/errors';
import { oneLine, plural } from '#domain/text';
import { compareTimes } from '#domain/time';
import { oneForEachLineage } from '#domain/work-items/rows';
import type { WorkState } from '#domain/work-items/work-item';
import { isTerminal, STATES } from '#domain/work-items/work-item';
import type { ListWorkItemsRequest, WorkItem } from '#proto/foundry';
import type { Daemon } from '../client/daemon';
import { DaemonUnreachable } from '../client/unreachable';
import type { Invocation } from '../command';
import { chosen, textOption, UsageError } from '../command';
import { withoutUnset } from '../output/format';
import { canAsk, confirm } from '../output/question';
import { table } from '../output/table';
import { print, printError, printJson } from '../output/terminal';
import { itemIdFor, shortId } from './lookup';

const PAGE_SIZE = 200;

export const FILTER_OPTIONS = {
  source: textOption('Only work from <kind>:<ref>, such as operator:desk'),
  project: textOption("Only this project's work"),
  state: textOption(`Only items in these states, with commas between them: ${STATES.join(', ')}`),
  since: textOption('Leave out what settled before a time, or a span such as 12h'),
  until: textOption('Leave out what had not settled by a time, or a span such as 12h'),
  search: textOption("Only items with all these words in their objective, reason or agent's account"),
};

export type Filters = InferredOptionTypes<typeof FILTER_OPTIONS>;

export const hasFilter = (flags: Filters) =>
  Object.keys(FILTER_OPTIONS).some((name) => flags[name as keyof Filters] !== undefined);

export function filterOf(flags: Filters): Partial<ListWorkItemsRequest> {
  const { source, project, since, until, search } = flags;
  const [state, ...states] = flags.state
    ? flags.state.split(',').map((each) => chosen('--state is', each, STATES))
    : [];
  const [, source_kind, source_ref] = /^([^:]+):(.+)$/.exec(source ?? '') ?? [];
  if (source !== undefined && !source_ref)
    throw new UsageError('--source takes <kind>:<ref>, such as campaign:csv-export');
  return {
    source_kind,
    source_ref,
    project,
    state,
    states,
    since,
    until,
    text: search,
  };
}

/** Finished items come last, so paging ends once `isEnough` says so of those that are in. */
export async function fetchItems(
  daemon: Daemon,
  given: Partial<ListWorkItemsRequest>,
  isEnough: (finished: WorkItem[]) => boolean,
): Promise<WorkItem[]> {
  const isShortId = given.source_kind === 'work_item' && /^(wi_)?[0-9a-f]{4,}$/.test(given.source_ref ?? '');
  const filter = isShortId
    ? { ...given, source_ref: await itemIdFor(daemon, given.source_ref ?? '') }
    : given;
  const items = new Map<string, WorkItem>();
  let page_token = '';
  do {
    const page = await daemon.foundry.listWorkItems({ ...filter, page_size: PAGE_SIZE, page_token });
    // One that moved on between two pages comes twice.
    for (const item of page.items) items.delete(item.id);
    for (const item of page.items) items.set(item.id, item);
    page_token = page.next_page_token;
  } while (page_token !== '' && !isEnough([...items.values()].filter(isFinished)));
  return [...items.values()];
}

export const isFinished = ({ state }: WorkItem) => isTerminal({ state: state as WorkState });

export const IDS_POSITIONAL = {
  type: 'string',
  array: true,
  describe: "Work items' ids, or the starts of them; or else give a filter",
} as const;

export type Selection = Invocation & Filters & { id: string[] | undefined };

export const isSingle = ({ id = [] }: Selection) => id.length === 1;

/** The ids that were given, or of each lineage that the filters find, the latest attempt if `fits`. */
export async function select(
  daemon: Daemon,
  args: Selection,
  verb: string,
  fits: (item: WorkItem) => boolean,
): Promise<string[]> {
  const { id: given = [] } = args;
  if (given.length > 0) {
    // A slip in one id refuses them all, before anything is done.
    const ids = [];
    for (const id of given) ids.push(await itemIdFor(daemon, id));
    return [...new Set(ids)];
  }
  const found = await fetchItems(daemon, filterOf(args), (finished) => finished.length > 0);
  const items = oneForEachLineage(found)
    .filter((item) => !item.successor && fits(item))
    .sort((a, b) => compareTimes(a.submitted_at, b.submitted_at));
  if (args.json) return items.map(({ id }) => id);
  if (items.length === 0) print(`No item that the filter finds can be ${verb}.`);
  else if (canAsk) {
    print(
      table(
        items.map(({ id, project, state, objective }) => [
          shortId(id),
          project,
          state,
          oneLine(objective, 60),
        ]),
      ),
    );
    if (!(await confirm(`Shall ${plural(items.length, 'item')} be ${verb}?`))) return [];
  }
  return items.map(({ id }) => id);
}

/** For yargs' `check`. */
export function checkSelection(args: Filters & { id: string[] | undefined }): true {
  if (Boolean(args.id?.length) === hasFilter(args))
    throw new UsageError('give either ids, or a filter such as --project or --state');
  return true;
}

/** Acts on each id in turn. With several, one that is refused does not stop the rest. */
export async function forEach<T>(args: Selection, ids: readonly string[], act: (id: string) => Promise<T>) {
  const results: T[] = [];
  const refused: { id: string; error: string }[] = [];
  for (const id of ids) {
    try {
      results.push(await act(id));
    } catch (error) {
      if (isSingle(args) || error instanceof DaemonUnreachable) throw error;
      refused.push({ id, error: messageOf(error) });
      if (!args.json) printError(messageOf(error));
      process.exitCode = 1;
    }
  }
  return { results, refused };
}

/** One id gives its item alone, and anything else a list. */
export function printItems(args: Selection, items: readonly WorkItem[], refused: object[]): void {
  const records = items.map(withoutUnset);
  if (args.json) printJson(isSingle(args) ? records[0] : { items: records, refused });
}
