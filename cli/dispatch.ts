import yargs from 'yargs';
import { messageOf } from '#domain/errors';
import { foundryVersion } from '#host/programs';
import { COMMANDS, OVERVIEW } from './catalog';
import { refuseOffline } from './client/connect';
import { PARSER_CONFIGURATION, UsageError } from './command';
import { onTerminal, print, printError } from './output/terminal';

const explainUsage = (message: string) =>
  message.startsWith('Did you mean')
    ? `Unknown command. ${message}`
    : `${message.replace(/\.$/, '')}; see --help`;

const parserOf = (args: readonly string[]) =>
  yargs(args)
    .scriptName('foundry')
    .parserConfiguration(PARSER_CONFIGURATION)
    .option('addr', {
      type: 'string',
      requiresArg: true,
      describe: "The daemon's URL (else FOUNDRY_DAEMON_ADDR)",
    })
    .option('json', { type: 'boolean', describe: 'Print JSON and nothing else' })
    .option('offline', {
      type: 'boolean',
      describe: "Use the home's files instead of the daemon, where that is possible",
    })
    .middleware(refuseOffline)
    .completion('completion', 'Print a completion script for bash or zsh')
    .strict()
    .recommendCommands()
    .version(foundryVersion())
    .alias({ version: 'v', help: 'h' })
    .wrap(Math.min(110, process.stdout.columns || 110))
    .fail((message, error) => {
      throw message ? new UsageError(message) : error;
    });

async function obey(args: readonly string[]): Promise<void> {
  const rest = args.filter((word) => word !== '--json' && word !== '--offline');
  if (rest.length === 1 && ['--help', '-h', 'help'].includes(rest[0] ?? '')) return print(OVERVIEW);
  const parser = parserOf(args);
  const named = COMMANDS.get(rest[0] ?? '');
  for (const load of named ? [named] : rest.length === 0 ? [] : COMMANDS.values())
    parser.command(await load());
  const { _: words, addr, json } = await parser.parseAsync();
  if (words.length > 0) return;
  if (onTerminal && process.stdin.isTTY && !json)
    await (await import('./terminal/terminal')).openTerminal(addr);
  else print(OVERVIEW);
}

/** Runs the command that `args` name, and sets the exit code. */
export async function dispatch(args: readonly string[]): Promise<void> {
  try {
    await obey(args);
  } catch (error) {
    const usage = error instanceof UsageError;
    printError(usage ? explainUsage(error.message) : messageOf(error));
    process.exitCode = usage ? 2 : 1;
  }
}
