import type { InferredOptionTypes } from 'yargs';
import { precondition } from '#domain/errors';
import type { CampaignDetail } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { defineCommand, type Invocation, requiredOption, textOption, UsageError } from '../command';
import { print, printJson } from '../output/terminal';
import { warnIfUnbound } from '../spend/dollar-limit';
import { advance } from './running';
import { describeStanding, itemsOf, NAME_POSITIONAL } from './story';
import { offerTrial } from './try-gates';

const amount = (describe: string, whole = true) =>
  ({
    type: 'number',
    requiresArg: true,
    describe,
    coerce: (value: number): number => {
      if (value >= 0 && (whole ? Number.isSafeInteger(value) : Number.isFinite(value))) return value;
      throw new UsageError(`a budget is raised by a positive ${whole ? 'whole ' : ''}number`);
    },
  }) as const;

const RAISE_OPTIONS = {
  'add-cycles': amount('Allow this many more cycles'),
  'add-usd': amount('Allow this many more dollars', false),
  'add-tokens': amount('Allow this many more tokens'),
  'add-stalled-cycles': amount('Allow this many more cycles in a row that land nothing'),
} as const;

const CONTINUE_OPTIONS = {
  ...RAISE_OPTIONS,
  'asked-at': textOption('The time of the question that you answer; refused if it has changed'),
  advance: { type: 'boolean', describe: 'Then advance it' },
} as const;

const raiseOf = (flags: InferredOptionTypes<typeof RAISE_OPTIONS>) => ({
  add_cycles: flags['add-cycles'],
  add_usd: flags['add-usd'],
  add_tokens: flags['add-tokens'],
  add_stalled_cycles: flags['add-stalled-cycles'],
});

export const REASON_OPTION = requiredOption('Why, for the record');

export function control(
  args: Invocation & { advance?: unknown; file?: unknown; addUsd?: unknown; tryGates?: boolean },
  call: (daemon: Daemon) => Promise<{ campaign: CampaignDetail | undefined }>,
): Promise<void> {
  if (args.advance && args.offline) throw precondition('--advance needs the daemon; leave out --offline');
  if (args.tryGates && args.offline) throw precondition('--try-gates needs the daemon; leave out --offline');
  return withDaemon(args, async (daemon) => {
    const { campaign } = await call(daemon);
    if (!campaign) return;
    const setsBudget = args.file !== undefined || args.addUsd !== undefined;
    if (setsBudget && campaign.max_usd) await warnIfUnbound(daemon, { campaign: campaign.name });
    if (args.advance) return advance(daemon, campaign.name, undefined, args.json === true);
    // The change is made, and a ledger that cannot be read only costs the advice.
    const standing = args.json
      ? ''
      : describeStanding(campaign, await itemsOf(daemon, campaign.name).catch(() => []));
    if (args.file !== undefined) return offerTrial(daemon, campaign, args, standing);
    if (args.json) printJson(campaign);
    else print(standing);
  });
}

export const pauseCommand = defineCommand({
  command: 'pause <name>',
  describe: 'Dispatch no more cycles; one that is dispatched goes on',
  builder: (yargs) =>
    yargs.positional('name', NAME_POSITIONAL).example('foundry campaign pause csv-export', ''),
  handler: (args) => control(args, ({ foundry }) => foundry.pauseCampaign({ name: args.name })),
});

export const resumeCommand = defineCommand({
  command: 'resume <name>',
  describe: 'Make a paused or escalated campaign active',
  builder: (yargs) =>
    yargs
      .positional('name', NAME_POSITIONAL)
      .options(CONTINUE_OPTIONS)
      .example('foundry campaign resume csv-export --add-cycles 3 --advance', ''),
  handler: (args) =>
    control(args, ({ foundry }) =>
      foundry.resumeCampaign({ name: args.name, escalated_at: args.askedAt, ...raiseOf(args) }),
    ),
});

export const raiseCommand = defineCommand({
  command: 'raise <name>',
  describe: 'Add to its budget or its stall limit, also while it runs',
  builder: (yargs) =>
    yargs
      .positional('name', NAME_POSITIONAL)
      .options(RAISE_OPTIONS)
      .example('foundry campaign raise csv-export --add-usd 10', ''),
  handler: (args) =>
    control(args, ({ extensions }) => extensions.raiseCampaignBudget({ name: args.name, ...raiseOf(args) })),
});

export const decideCommand = defineCommand({
  command: 'decide <name>',
  describe: 'Record a decision that binds every later cycle',
  builder: (yargs) =>
    yargs
      .positional('name', NAME_POSITIONAL)
      .option('decision', requiredOption('Your ruling'))
      .options(CONTINUE_OPTIONS)
      .example('foundry campaign decide csv-export --decision "Use semicolons" --advance', ''),
  handler: (args) =>
    control(args, ({ foundry }) =>
      foundry.decideCampaign({
        name: args.name,
        decision: args.decision,
        escalated_at: args.askedAt,
        ...raiseOf(args),
      }),
    ),
});

export const completeCommand = defineCommand({
  command: 'complete <name>',
  describe: 'Declare it complete on your own word',
  builder: (yargs) =>
    yargs
      .positional('name', NAME_POSITIONAL)
      .option('reason', REASON_OPTION)
      .example('foundry campaign complete csv-export --reason "Shipped"', ''),
  handler: (args) =>
    control(args, ({ foundry }) => foundry.completeCampaign({ name: args.name, reason: args.reason })),
});

export const cancelCommand = defineCommand({
  command: 'cancel <name>',
  describe: 'End it for good; a running cycle finishes',
  builder: (yargs) =>
    yargs
      .positional('name', NAME_POSITIONAL)
      .option('reason', REASON_OPTION)
      .option('now', { type: 'boolean', describe: 'Stop the running cycle too, and keep its work' })
      .option('discard-work', { type: 'boolean', describe: 'With --now, delete that work' })
      .example('foundry campaign cancel csv-export --reason "No longer needed" --now', ''),
  handler(args) {
    if (args.discardWork && !args.now) throw new UsageError('--discard-work needs --now');
    if (args.now && args.offline) throw precondition('--now needs the daemon; leave out --offline, or --now');
    return control(args, ({ foundry }) =>
      foundry.cancelCampaign({
        name: args.name,
        reason: args.reason,
        terminate_now: args.now,
        discard_work: args.discardWork,
      }),
    );
  },
});
