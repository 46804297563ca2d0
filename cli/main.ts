import { readFileSync } from 'node:fs';
import yargs from 'yargs';
import { hideBin } from 'yargs/helpers';
import { hasCode, messageOf } from '#domain/errors';
import { logsCommand } from './agents/logs';
import { UsageError } from './command';
import { downCommand, serveCommand, upCommand } from './daemon/commands';
import { doctorCommand } from './doctor/doctor';
import { emitCommand, watchCommand } from './events/commands';
import { gatesCommand, validateCommand } from './gates/commands';
import { printError } from './output/terminal';
import { attestCommand } from './receipts/attest';
import { registryCommand } from './registry/commands';
import { statusCommand, traceCommand } from './runs/commands';
import { taskCommand } from './tasks/task';
import { queueCommand } from './work-items/queue';

const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')) as {
  version: string;
};

// `foundry watch | head` is ordinary use, not a failure.
process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? 0 : 1));

const cli = yargs(hideBin(process.argv))
  .scriptName('foundry')
  .usage(
    'foundry <command>\n\nRuns coding agents on git repositories, and lands only what passes checks and review.',
  )
  .parserConfiguration({
    'greedy-arrays': false,
    'populate--': true,
    'parse-positional-numbers': false,
    'dot-notation': false,
  })
  .option('addr', {
    type: 'string',
    requiresArg: true,
    describe: "The daemon's URL (else FOUNDRY_DAEMON_ADDR)",
  })
  .option('json', { type: 'boolean', describe: 'Print JSON and nothing else' })
  .command(upCommand)
  .command(downCommand)
  .command(registryCommand)
  .command(taskCommand)
  .command(queueCommand)
  .command(logsCommand)
  .command(gatesCommand)
  .command(validateCommand)
  .command(attestCommand)
  .command(statusCommand)
  .command(traceCommand)
  .command(watchCommand)
  .command(emitCommand)
  .command(doctorCommand)
  .command(serveCommand)
  .strict()
  .recommendCommands()
  .version(version)
  .alias({ version: 'v', help: 'h' })
  .wrap(Math.min(110, process.stdout.columns || 110))
  .fail((message, error) => {
    throw message ? new UsageError(message) : error;
  });

try {
  const { _: words } = await cli.parseAsync();
  if (words.length === 0) cli.showHelp('log');
} catch (error) {
  const usage = error instanceof UsageError;
  printError(
    usage
      ? `${error.message.replace(/\.$/, '')}${error.message.endsWith('?') ? '' : '; see --help'}`
      : messageOf(error),
  );
  process.exitCode = usage ? 2 : 1;
}
