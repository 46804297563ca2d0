import { CLIENT_NAMES } from '#domain/connect/client-names';
import { shellWord } from '#domain/text';
import { DEFAULT_DAEMON_ADDRESS } from '#domain/transport';
import type { ConnectReport } from '#operations/connect/connect';
import { chosen, defineCommand, requiredWord, textOption, UsageError } from '../command';
import { TOOLS_OPTION, toolsetsIn } from '../mcp/command';
import { isRemote, REMOTE_OPTION } from '../memory/open';
import { table } from '../output/table';
import { indent, showPlain } from '../output/terminal';

export const connectCommand = defineCommand({
  command: 'connect <client>',
  describe: "Give a coding client Foundry's tools and skills, in one project",
  builder: (yargs) =>
    yargs
      .positional('client', requiredWord(CLIENT_NAMES.join(', ')))
      .option('project', textOption('A checkout, or a registered name (else the current checkout)'))
      .option('dry-run', { type: 'boolean', describe: 'Show what --apply would do' })
      .option('apply', { type: 'boolean', describe: 'Make the connection, or bring it up to date' })
      .option('remove', { type: 'boolean', describe: 'Take away what --apply added' })
      .option('remote', REMOTE_OPTION)
      .option('tools', TOOLS_OPTION)
      .example('foundry connect claude --dry-run', '')
      .example('foundry connect opencode --project ~/src/shop --apply', ''),
  async handler(args) {
    const client = chosen('the client is', args.client, CLIENT_NAMES);
    if ([args.dryRun, args.apply, args.remove].filter(Boolean).length !== 1)
      throw new UsageError('give exactly one of --dry-run, --apply and --remove');
    const { connectClient } = await import('#operations/connect/connect');
    const { openLocalContext } = await import('#operations/context');
    const address = args.addr ?? (process.env.FOUNDRY_DAEMON_ADDR?.trim() || DEFAULT_DAEMON_ADDRESS);
    const report = await connectClient(openLocalContext(process.env), {
      client,
      mode: args.apply ? 'apply' : args.remove ? 'remove' : 'dry_run',
      project: args.project ?? '.',
      address: isRemote(args) ? address : undefined,
      // A slip is refused now, since a client would show only that the server failed to start.
      tools: await toolsetsIn(args.tools),
    });
    showPlain(args, report, describeReport(report));
  },
});

function describeReport({
  title,
  mode,
  project,
  server,
  changes,
  record,
  next_steps,
}: ConnectReport): string {
  const rows = changes.map(({ file, path, action, subject }) => [file, path, `(${action} ${subject})`]);
  const actions = indent(table(rows), 2);
  if (!server) {
    return changes.length === 0
      ? `${title} is not connected in ${project}.`
      : `Disconnected ${title} in ${project}:\n${actions}`;
  }
  const variables = Object.entries(server.environment).map(([name, value]) => `${name}=${shellWord(value)}`);
  const isCurrent = changes.every(({ action }) => action === 'keep');
  const verb = isCurrent ? 'Already connected:' : mode === 'apply' ? 'Connected' : 'Would connect';
  return [
    `${verb} ${title} in ${project}`,
    actions,
    `Server: ${[...variables, ...server.command.map(shellWord)].join(' ')}`,
    ...(server.passed.length > 0 ? [`From ${title}'s environment: ${server.passed.join(', ')}`] : []),
    `Record: ${record}, which git ignores`,
    '',
    ...(mode === 'dry_run' ? ['Nothing was changed. Run this with --apply, and then:'] : []),
    ...next_steps,
  ].join('\n');
}
