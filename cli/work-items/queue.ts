import { invalid } from '#domain/errors';
import { paragraphs } from '#domain/markdown';
import { nearest, oneLine, truncate } from '#domain/text';
import { isRoutine } from '#domain/work-items/rows';
import { isOpen, isRunning, isWaiting, type WorkState } from '#domain/work-items/work-item';
import type { Campaign, ListWorkItemsRequest, WorkItem } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { defineCommand, UsageError } from '../command';
import { ago, withoutUnset } from '../output/format';
import { section, table } from '../output/table';
import { colors, onTerminal, print, printError, printJson } from '../output/terminal';
import {
  cancelCommand,
  closeCommand,
  holdCommand,
  releaseCommand,
  reopenCommand,
  resumeCommand,
  sayCommand,
  stopCommand,
} from './actions';
import { checkoutCommand } from './checkout';
import { diffCommand } from './diff';
import { landCommand, undoCommand } from './landing';
import { shortId } from './lookup';
import { FILTER_OPTIONS, fetchItems, filterOf, hasFilter, isFinished } from './selection';
import { showCommand } from './show';
import { busyHint, costOf, standingOf, whyItWaits } from './standing';

const NEWEST_FINISHED = 20;
/** How far back it looks for those, among routine runs. */
const MOST_PASSED_OVER = 1000;
const NARROW_COLUMNS = 140;
const SUBCOMMANDS = [
  'open',
  'show',
  'diff',
  'land',
  'checkout',
  'say',
  'undo',
  'resume',
  'close',
  'reopen',
  'stop',
  'cancel',
  'hold',
  'release',
];
const TAKE_FILTERS = ['open', 'land', 'resume', 'close', 'cancel'];

const inGroup = (test: (item: { state: WorkState }) => boolean) => (item: WorkItem) =>
  test({ state: item.state as WorkState });

const OPEN = { title: 'Open', holds: inGroup(isOpen) };
const FINISHED = { title: 'Finished', holds: isFinished };
const GROUPS = [
  { title: 'Running', holds: inGroup(isRunning) },
  { title: 'Queued', holds: inGroup(isWaiting) },
  OPEN,
  FINISHED,
];

const listCommand = (command: string, describe: string, groups: typeof GROUPS) =>
  defineCommand({
    command,
    describe,
    builder: (yargs) =>
      yargs
        .options(FILTER_OPTIONS)
        .option('all', {
          type: 'boolean',
          describe: 'Also earlier attempts, and finished validations and the like, as --json does',
        })
        .example(`foundry queue ${command === '$0' ? '' : `${command} `}--project myapp`, '')
        .example(
          `foundry queue ${command === '$0' ? '' : `${command} `}--since 7d --search "date parser"`,
          '',
        ),
    handler(args) {
      const showsAll = args.all || args.json;
      const filter = { ...filterOf(args), one_for_each_lineage: !showsAll };
      const forPeople = (items: WorkItem[]) => (showsAll ? items : items.filter((item) => !isRoutine(item)));
      // Whoever names a time or a text wants all that fits.
      const isSearch =
        (filter.since ?? filter.until ?? filter.text) !== undefined && groups.includes(FINISHED);
      const isEnough = (finished: WorkItem[]) =>
        !isSearch && (forPeople(finished).length >= NEWEST_FINISHED || finished.length >= MOST_PASSED_OVER);
      return withDaemon(args, async (daemon) => {
        const found = await fetchItems(daemon, filter, isEnough);
        const items = forPeople(found);
        const shown = groups
          .map((group) => ({
            ...group,
            items: items
              .filter(group.holds)
              .slice(0, group === FINISHED && !isSearch ? NEWEST_FINISHED : undefined),
          }))
          .filter((group) => group.items.length > 0);
        const campaigns =
          (filter.state ?? filter.until ?? filter.text) ? [] : await waitingCampaigns(daemon, filter);
        if (args.json)
          return printJson({
            items: shown.flatMap((group) => group.items).map(withoutUnset),
            escalated_campaigns: campaigns.filter(({ idle }) => !idle).map(withoutUnset),
          });
        const routine = groups.includes(FINISHED) && !showsAll ? found.filter(isRoutine).length : 0;
        const nothing =
          hasFilter(args) || routine > 0
            ? 'Nothing here.'
            : 'Nothing here. Queue a task with `foundry task <project> "<description>"`.';
        print(
          paragraphs(
            renderGroups(shown, campaigns) || nothing,
            routine > 0 &&
              colors.dim('Finished validations, reconciles and the like are left out; --all shows them.'),
            busyHint(shown.flatMap((group) => group.items)),
          ),
        );
      });
    },
  });

/** Trouble with the campaigns is said, and does not hide the items. */
async function waitingCampaigns(
  { foundry }: Daemon,
  { project, source_kind, source_ref }: Partial<ListWorkItemsRequest>,
): Promise<Campaign[]> {
  const { campaigns = [] } =
    (await foundry.listCampaigns({ project }).catch((error: Error) => printError(error.message))) ?? {};
  return campaigns.filter(
    ({ status, idle, name }) =>
      (status === 'escalated' || idle) &&
      (!source_kind || (source_kind === 'campaign' && source_ref === name)),
  );
}

export const queueCommand = defineCommand({
  command: 'queue',
  describe: 'Show and steer what runs, what waits and what needs you',
  builder: (yargs) =>
    yargs
      .command(listCommand('$0', 'List the items', GROUPS))
      .command(listCommand('open', 'List the items that wait for you', [OPEN]))
      .command(showCommand)
      .command(diffCommand)
      .command(landCommand)
      .command(checkoutCommand)
      .command(sayCommand)
      .command(undoCommand)
      .command(resumeCommand)
      .command(closeCommand)
      .command(reopenCommand)
      .command(stopCommand)
      .command(cancelCommand)
      .command(holdCommand)
      .command(releaseCommand)
      .middleware(({ _: [, subcommand], source }) => {
        // yargs suggests nothing where a default command could take the word.
        const meant = SUBCOMMANDS.includes(String(subcommand ?? 'open'))
          ? undefined
          : nearest(String(subcommand), SUBCOMMANDS);
        if (meant && !process.argv.includes('--get-yargs-completions'))
          throw new UsageError(`Did you mean ${meant}?`);
        if (source !== undefined && subcommand !== undefined && !TAKE_FILTERS.includes(String(subcommand))) {
          throw invalid(
            `--source filters only lists, and commands that take several items; leave it out of \`queue ${subcommand}\``,
          );
        }
      }, true),
  handler: () => {},
});

/** One table, cut into groups, so that the columns line up through all of them. */
function renderGroups(groups: { title: string; items: WorkItem[] }[], waiting: Campaign[]): string {
  const lines = table(groups.flatMap(({ items }) => items.map(rowOf))).split('\n');
  const sections = groups.map(({ title, items }) => ({ title, rows: lines.splice(0, items.length) }));
  const campaigns = table(waiting.map((campaign) => [campaign.name, campaign.project, whyItWaits(campaign)]));
  const finishedAt = sections.findIndex(({ title }) => title === FINISHED.title);
  if (campaigns)
    sections.splice(finishedAt === -1 ? sections.length : finishedAt, 0, {
      title: waiting.some(({ idle }) => idle) ? 'Campaigns that wait for you' : 'Escalated campaigns',
      rows: campaigns.split('\n'),
    });
  // On a terminal a row that wrapped would break the columns; `queue show` has the rest.
  const fit = (row: string) => (onTerminal ? truncate(row, (process.stdout.columns || 200) - 2) : row);
  return sections.map(({ title, rows }) => section(title, rows.map(fit).join('\n'))).join('\n\n');
}

function rowOf(item: WorkItem): string[] {
  const time = ago(item.settled_at ?? (item.state === 'running' ? item.started_at : item.submitted_at));
  const reason = oneLine(standingOf(item).replace(/\b([0-9a-f]{10})[0-9a-f]{30}\b/g, '$1'), 100);
  const narrow = onTerminal && (process.stdout.columns || 200) < NARROW_COLUMNS;
  if (narrow)
    return [
      shortId(item.id),
      item.project,
      item.state,
      time,
      costOf(item),
      oneLine(item.objective, 24),
      reason,
    ];
  return [
    item.id,
    item.project,
    item.kind,
    item.lane,
    item.state,
    time,
    costOf(item),
    oneLine(item.objective, 32),
    reason,
  ];
}
