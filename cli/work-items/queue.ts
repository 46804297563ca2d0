import { invalid } from '#domain/errors';
import { paragraphs } from '#domain/markdown';
import { nearest, oneLine, truncate } from '#domain/text';
import { isOpen, isRunning, isTerminal, isWaiting, type WorkState } from '#domain/work-items/work-item';
import type { Campaign, ListWorkItemsRequest, WorkItem } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { defineCommand, textOption, UsageError } from '../command';
import { ago, withoutUnset } from '../output/format';
import { section, table } from '../output/table';
import { onTerminal, print, printError, printJson } from '../output/terminal';
import {
  cancelCommand,
  closeCommand,
  holdCommand,
  releaseCommand,
  resumeCommand,
  stopCommand,
} from './actions';
import { diffCommand } from './diff';
import { showCommand } from './show';
import { busyHint, standingOf } from './standing';

const NEWEST_FINISHED = 20;
const PAGE_SIZE = 200;
const NARROW_COLUMNS = 140;
const SUBCOMMANDS = ['open', 'show', 'diff', 'resume', 'close', 'stop', 'cancel', 'hold', 'release'];

const inGroup = (test: (item: { state: WorkState }) => boolean) => (item: WorkItem) =>
  test({ state: item.state as WorkState });

const OPEN = { title: 'Open', holds: inGroup(isOpen), most: undefined };
const FINISHED = { title: 'Finished', holds: inGroup(isTerminal), most: NEWEST_FINISHED };
const GROUPS = [
  { title: 'Running', holds: inGroup(isRunning), most: undefined },
  { title: 'Queued', holds: inGroup(isWaiting), most: undefined },
  OPEN,
  FINISHED,
];

const listCommand = (command: string, describe: string, groups: typeof GROUPS) =>
  defineCommand({
    command,
    describe,
    builder: (yargs) =>
      yargs
        .option('source', textOption('Only work from <kind>:<ref>, such as operator:desk'))
        .option('project', textOption("Only this project's work"))
        .example(`foundry queue ${command === '$0' ? '' : `${command} `}--project myapp`, ''),
    handler(args) {
      const [, source_kind, source_ref] = /^([^:]+):(.+)$/.exec(args.source ?? '') ?? [];
      if (args.source !== undefined && !source_ref)
        throw new UsageError('--source takes <kind>:<ref>, such as campaign:csv-export');
      return withDaemon(args, async (daemon) => {
        const items = await fetchItems(daemon, { source_kind, source_ref, project: args.project });
        const shown = groups
          .map(({ title, holds, most }) => ({ title, items: items.filter(holds).slice(0, most) }))
          .filter((group) => group.items.length > 0);
        // Trouble with the campaigns is said, and does not hide the items.
        const { campaigns = [] } =
          (await daemon.foundry
            .listCampaigns({ project: args.project })
            .catch((error: Error) => printError(error.message))) ?? {};
        const escalated = campaigns.filter(
          ({ status, name }) =>
            status === 'escalated' && (!source_kind || (source_kind === 'campaign' && source_ref === name)),
        );
        if (args.json)
          return printJson({
            items: shown.flatMap((group) => group.items).map(withoutUnset),
            escalated_campaigns: escalated.map(withoutUnset),
          });
        print(
          paragraphs(renderGroups(shown, escalated), busyHint(shown.flatMap((group) => group.items))) ||
            'Nothing here. Queue a task with `foundry task <project> "<description>"`.',
        );
      });
    },
  });

export const queueCommand = defineCommand({
  command: 'queue',
  describe: 'Show and steer what runs, what waits and what needs you',
  builder: (yargs) =>
    yargs
      .command(listCommand('$0', 'List the items', GROUPS))
      .command(listCommand('open', 'List the items that wait for you', [OPEN]))
      .command(showCommand)
      .command(diffCommand)
      .command(resumeCommand)
      .command(closeCommand)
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
        if (source !== undefined && subcommand !== undefined && subcommand !== 'open') {
          throw invalid(
            `--source filters only \`queue\` and \`queue open\`; leave it out of \`queue ${subcommand}\``,
          );
        }
      }, true),
  handler: () => {},
});

/** Finished items come last, so paging can end once enough of them are in. */
async function fetchItems({ foundry }: Daemon, filter: Partial<ListWorkItemsRequest>): Promise<WorkItem[]> {
  const items = new Map<string, WorkItem>();
  let page_token = '';
  do {
    const page = await foundry.listWorkItems({ ...filter, page_size: PAGE_SIZE, page_token });
    // One that moved on between two pages comes twice.
    for (const item of page.items) items.delete(item.id);
    for (const item of page.items) items.set(item.id, item);
    page_token = page.next_page_token;
  } while (page_token !== '' && [...items.values()].filter(FINISHED.holds).length < NEWEST_FINISHED);
  return [...items.values()];
}

/** One table, cut into groups, so that the columns line up through all of them. */
function renderGroups(groups: { title: string; items: WorkItem[] }[], escalated: Campaign[]): string {
  const lines = table(groups.flatMap(({ items }) => items.map(rowOf))).split('\n');
  const sections = groups.map(({ title, items }) => ({ title, rows: lines.splice(0, items.length) }));
  const campaigns = table(
    escalated.map(({ name, project, open_escalation }) => [name, project, open_escalation?.reason ?? '']),
  );
  const finishedAt = sections.findIndex(({ title }) => title === FINISHED.title);
  if (campaigns)
    sections.splice(finishedAt === -1 ? sections.length : finishedAt, 0, {
      title: 'Escalated campaigns',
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
  if (narrow) return [item.id.slice(0, 11), item.project, item.state, time, reason];
  return [item.id, item.project, item.kind, item.lane, item.state, time, oneLine(item.objective, 32), reason];
}
