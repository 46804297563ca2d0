import { oneLine } from '#domain/text';
import { isOpen, isRunning, isTerminal, isWaiting, type WorkState } from '#domain/work-items/work-item';
import type { WorkItem } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import { defineCommand, type GlobalOptions, textOption, UsageError } from '../command';
import { ago, describeSpend, withoutUnset } from '../output/format';
import { fields, table } from '../output/table';
import { colors, indent, plain, plainLine, print, printJson } from '../output/terminal';
import { nextStep } from './closing-line';

const NEWEST_FINISHED = 20;

const GROUPS = [
  { title: 'Running', holds: isRunning },
  { title: 'Queued', holds: isWaiting },
  { title: 'Open', holds: isOpen },
  { title: 'Finished', holds: isTerminal, most: NEWEST_FINISHED },
];

const SOURCE_OPTION = textOption('Only work from <kind>:<ref>, such as operator:desk');

const listCommand = (command: string, describe: string, groups: typeof GROUPS) =>
  defineCommand({
    command,
    describe,
    builder: (yargs) => yargs.option('source', SOURCE_OPTION),
    handler: (args) => showQueue(args, groups),
  });

const showCommand = defineCommand({
  command: 'show <id>',
  describe: 'Show one item',
  builder: (yargs) => yargs.positional('id', { type: 'string', demandOption: true }),
  handler: (args) =>
    withDaemon(args, async ({ foundry }) => {
      const { item } = await foundry.getWorkItem({ id: args.id });
      if (item && args.json) printJson(withoutUnset(item));
      else if (item) print(describeItem(item));
    }),
});

export const queueCommand = defineCommand({
  command: 'queue',
  describe: 'Show what runs, what waits and what needs you',
  builder: (yargs) =>
    yargs
      .command(listCommand('$0', 'List the items', GROUPS))
      .command(
        listCommand(
          'open',
          'List the items that wait for you',
          GROUPS.filter(({ holds }) => holds === isOpen),
        ),
      )
      .command(showCommand),
  handler: () => {},
});

function showQueue(
  args: GlobalOptions & { source: string | undefined },
  groups: typeof GROUPS,
): Promise<void> {
  const [, source_kind, source_ref] = /^([^:]+):(.+)$/.exec(args.source ?? '') ?? [];
  if (args.source !== undefined && !source_ref)
    throw new UsageError('--source takes <kind>:<ref>, such as campaign:csv-export');
  return withDaemon(args, async ({ foundry }) => {
    const { items } = await foundry.listWorkItems({ source_kind, source_ref });
    const shown = groups
      .map(({ title, holds, most }) => ({
        title,
        items: items.filter(({ state }) => holds({ state: state as WorkState })).slice(0, most),
      }))
      .filter((group) => group.items.length > 0);
    if (args.json)
      return printJson({
        items: shown.flatMap((group) => group.items).map(withoutUnset),
        escalated_campaigns: [],
      });
    if (shown.length === 0)
      return print('Nothing here. Queue a task with `foundry task <project> "<description>"`.');
    print(
      shown
        .map((group) => `${colors.bold(group.title)}\n${indent(table(group.items.map(rowOf)), 2)}`)
        .join('\n\n'),
    );
  });
}

function rowOf(item: WorkItem): string[] {
  const time = ago(item.settled_at ?? (item.state === 'running' ? item.started_at : item.submitted_at));
  return [
    item.id,
    item.project,
    item.kind,
    item.lane,
    item.state,
    time,
    oneLine(item.objective, 32),
    oneLine(item.reason, 100),
  ];
}

function describeItem(item: WorkItem): string {
  const when = (time: string | undefined) => time && `${time} (${ago(time)})`;
  const record = fields({
    Item: item.id,
    Project: item.project,
    State: item.state,
    Reason: item.reason,
    Kind: item.kind,
    Lane: item.lane,
    Origin: item.origin,
    Source: item.source && `${item.source.kind}:${item.source.ref}`,
    Submitted: when(item.submitted_at),
    Started: when(item.started_at),
    Settled: when(item.settled_at),
    After: item.depends_on.join(', '),
    'Not before': item.not_before,
    Agent: item.provider,
    Verdict: item.verdict,
    Gaps: item.gaps.join('; '),
    Commit: item.landed_commit,
    Receipt: item.receipt,
    'Landing blocked': item.land_blocked,
    'Preserved on': item.preservation_ref,
    Bundle: item.bundle,
    Worktree: item.worktree && `${item.worktree}${item.worktree_removed ? ' (removed)' : ''}`,
    Spent: item.spend && describeSpend(item.spend),
    'Root event': item.root_event_id,
    Trace: item.trace_id,
  });
  const next = item.settled_at && nextStep(item);
  return [record, `Objective:\n${indent(plain(item.objective.trim()), 2)}`, next && plainLine(next)]
    .filter(Boolean)
    .join('\n\n');
}
