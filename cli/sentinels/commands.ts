import type { InferredOptionTypes } from 'yargs';
import { textAt, tryParseJson } from '#domain/json';
import type { Sentinel } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import {
  defineCommand,
  type Invocation,
  requiredWord,
  THROTTLE_OPTION,
  textOption,
  UsageError,
} from '../command';
import { fields, recordTable } from '../output/table';
import { plainLine, print, printError, printJson, show } from '../output/terminal';

const NAME = requiredWord("The sentinel's exact name");

const OPTIONS = {
  cron: textOption('Five fields, or six with seconds first; weekday 1 is Monday'),
  tz: textOption('A zone such as Europe/Lisbon; "" is the scheduler\'s local time'),
  project: textOption('A registered name (default: system)'),
  task: { ...textOption('Queue a task with this description'), conflicts: ['event', 'payload'] },
  'issue-label': {
    ...textOption('Queue a task for each open GitHub issue with this label, once'),
    conflicts: ['task', 'event', 'payload'],
  },
  agent: textOption("A provider for those tasks, instead of the project's"),
  reviewer: textOption("The provider that reviews those tasks, instead of the project's"),
  event: textOption('Emit this event type instead'),
  payload: textOption("That event's payload, as JSON"),
  throttle: { choices: THROTTLE_OPTION.choices, describe: THROTTLE_OPTION.describe },
} as const;

type Flags = InferredOptionTypes<typeof OPTIONS>;

function emissionOf({ task, 'issue-label': label, agent, reviewer, event, payload }: Flags) {
  const providers = { agent_provider: agent, review_provider: reviewer || undefined };
  if (task !== undefined)
    return {
      event_type: 'execution_requested',
      payload_json: JSON.stringify({ workflow: 'task', prompt: task, ...providers }),
    };
  if (label !== undefined)
    return { event_type: 'issue_intake_started', payload_json: JSON.stringify({ label, ...providers }) };
  return { event_type: event, payload_json: payload };
}

function refuseLoneProvider(flags: Flags): void {
  for (const flag of ['agent', 'reviewer'] as const)
    if (flags[flag] !== undefined && (flags.task ?? flags['issue-label']) === undefined)
      throw new UsageError(`--${flag} needs --task or --issue-label`);
}

function changeOf(name: string, flags: Flags) {
  const { cron, tz, project, throttle } = flags;
  return {
    name,
    cron,
    tz,
    project,
    dry_run: throttle && throttle === 'dry_run',
    ...emissionOf(flags),
  };
}

function nextOf({ next_fire_at, problem, tz }: Sentinel): string {
  if (!next_fire_at) return problem || 'disabled';
  return new Date(next_fire_at).toLocaleString('sv-SE', {
    timeZone: tz || undefined,
    dateStyle: 'short',
    timeStyle: 'long',
  });
}

const describeSentinel = (sentinel: Sentinel) =>
  fields({
    Name: sentinel.name,
    Enabled: sentinel.enabled ? 'yes' : 'no',
    Cron: `${sentinel.cron} (${sentinel.tz || 'local time'})`,
    Next: sentinel.next_fire_at ? nextOf(sentinel) : sentinel.problem,
    Refused: sentinel.refusal,
    'Last fired': sentinel.last_fired,
    Emits: sentinel.emit_event_type,
    Project: sentinel.emit_project,
    Throttle: sentinel.emit_throttle === 0 ? 'full' : 'dry_run',
    Payload: sentinel.emit_payload_json,
  });

type Call = (daemon: Daemon, request: { name: string }) => Promise<{ sentinel: Sentinel | undefined }>;

function answerWith(
  args: Invocation & { name: string },
  call: Call,
  describe = describeSentinel,
): Promise<void> {
  return withDaemon(args, async (daemon) => {
    const { sentinel } = await call(daemon, { name: args.name });
    if (args.json) printJson(sentinel);
    else if (sentinel) print(describe(sentinel));
  });
}

const byName = (verb: string, describe: string, call: Call, report?: (sentinel: Sentinel) => string) =>
  defineCommand({
    command: `${verb} <name>`,
    describe,
    builder: (yargs) => yargs.positional('name', NAME).example(`foundry sentinel ${verb} weekly-docs`, ''),
    handler: (args) => answerWith(args, call, report),
  });

const listCommand = defineCommand({
  command: 'list',
  describe: 'List the sentinels and their next firings',
  builder: (yargs) => yargs.example('foundry sentinel list', ''),
  handler: (args) =>
    withDaemon(args, async ({ foundry }) => {
      const { sentinels, problem } = await foundry.sentinelList({});
      if (problem) printError(problem);
      if (args.json) return printJson({ sentinels });
      const rows = sentinels.map((each) => ({
        NAME: each.name,
        CRON: each.cron,
        EMITS: each.emit_event_type,
        PROJECT: each.emit_project,
        NEXT: nextOf(each),
      }));
      print(recordTable(rows) || 'There is no sentinel yet; `foundry up` adds the defaults.');
      for (const { name, enabled, refusal } of sentinels)
        if (enabled && refusal) print(plainLine(`${name} would be refused: ${refusal}`));
    }),
});

const addCommand = defineCommand({
  command: 'add <name>',
  describe: 'Queue a task, or emit an event, on a schedule',
  builder: (yargs) =>
    yargs
      .positional('name', NAME)
      .options(OPTIONS)
      .demandOption('cron')
      .example(
        'foundry sentinel add weekly-docs --cron "0 9 * * 1" --project myapp --task "Update the docs"',
        '',
      ),
  handler(args) {
    if (args.task !== undefined && args.project === undefined)
      throw new UsageError('--task needs a --project');
    if (args.issueLabel !== undefined && args.project === undefined)
      throw new UsageError('--issue-label needs a --project');
    refuseLoneProvider(args);
    return answerWith(args, ({ extensions }) => extensions.sentinelAdd(changeOf(args.name, args)));
  },
});

const editCommand = defineCommand({
  command: 'edit <name>',
  describe: 'Change what is given, and leave the rest',
  builder: (yargs) =>
    yargs
      .positional('name', NAME)
      .options(OPTIONS)
      .example('foundry sentinel edit nightly-maintenance --cron "0 4 * * *" --tz Europe/Lisbon', ''),
  handler: (args) =>
    answerWith(args, async ({ foundry, extensions }, request) => {
      refuseLoneProvider(args);
      const { sentinel } = await foundry.sentinelShow(request);
      const earlier = tryParseJson(sentinel?.emit_payload_json ?? '');
      const agent = args.agent ?? textAt(earlier, 'agent_provider');
      const reviewer = args.reviewer ?? textAt(earlier, 'review_provider');
      return extensions.sentinelEdit(changeOf(args.name, { ...args, agent, reviewer }));
    }),
});

const runCommand = defineCommand({
  command: 'run <name>',
  describe: 'Fire it now, apart from its schedule',
  builder: (yargs) => yargs.positional('name', NAME).example('foundry sentinel run ops-digest', ''),
  handler: (args) =>
    withDaemon(args, async ({ extensions }) => {
      const { event_id, work_item_id } = await extensions.sentinelRun({ name: args.name });
      const hint = work_item_id && `; see \`foundry queue show ${work_item_id}\``;
      show(args, { event_id, work_item_id: work_item_id || undefined }, `Event emitted: ${event_id}${hint}`);
    }),
});

export const sentinelCommand = defineCommand({
  command: 'sentinel',
  describe: 'Start work on a schedule',
  builder: (yargs) =>
    yargs
      .command(listCommand)
      .command(byName('show', 'Show one sentinel', ({ foundry }, request) => foundry.sentinelShow(request)))
      .command(addCommand)
      .command(editCommand)
      .command(runCommand)
      .command(
        byName('enable', 'Let it fire, from now on', ({ foundry }, request) =>
          foundry.sentinelEnable(request),
        ),
      )
      .command(
        byName('disable', 'Keep it from firing', ({ foundry }, request) => foundry.sentinelDisable(request)),
      )
      .command(
        byName(
          'remove',
          'Delete it',
          ({ extensions }, request) => extensions.sentinelRemove(request),
          ({ name }) => plainLine(`Removed ${name}.`),
        ),
      )
      .demandCommand(1, 'say what to do, such as list or add'),
  handler: () => {},
});
