import yargs from 'yargs';
import { hideBin } from 'yargs/helpers';
import { hasCode, messageOf } from '#domain/errors';
import { foundryVersion } from '#host/programs';
import { logsCommand } from './agents/logs';
import { campaignCommand } from './campaigns/commands';
import { refuseOffline } from './client/connect';
import { UsageError } from './command';
import { connectCommand } from './connect/connect';
import { downCommand, serveCommand, upCommand } from './daemon/commands';
import { doctorCommand } from './doctor/doctor';
import { emitCommand, watchCommand } from './events/commands';
import { flowCommand } from './flows/commands';
import { graphCommand } from './flows/graph';
import { gatesCommand, validateCommand } from './gates/commands';
import { backupCommand, restoreCommand } from './housekeeping/backup';
import { fsckCommand } from './housekeeping/fsck';
import { pruneCommand } from './housekeeping/prune';
import { maintainCommand } from './maintenance/maintain';
import { mcpCommand } from './mcp/command';
import { memoryCommand } from './memory/commands';
import { printError } from './output/terminal';
import { pacingCommand } from './pacing/commands';
import { attestCommand } from './receipts/attest';
import { registryCommand } from './registry/commands';
import { statusCommand, traceCommand } from './runs/commands';
import { historyCommand } from './runs/history';
import { workCommand } from './scoped/commands';
import { initCommand, migrateCommand, setupCommand } from './scoped/workspace';
import { sentinelCommand } from './sentinels/commands';
import { spendCommand } from './spend/spend';
import { taskCommand } from './tasks/task';
import { serviceCommand } from './user-service/commands';
import { queueCommand } from './work-items/queue';
import { reconcileCommand } from './work-items/reconcile';
import { healthCommand } from './workers/health';
import { workersCommand } from './workers/workers';

// `foundry watch | head` is ordinary use, not a failure.
process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? 0 : 1));

const explainUsage = (message: string) =>
  message.startsWith('Did you mean')
    ? `Unknown command. ${message}`
    : `${message.replace(/\.$/, '')}; see --help`;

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
  .option('offline', {
    type: 'boolean',
    describe: "Use the home's files instead of the daemon, where that is possible",
  })
  .middleware(refuseOffline)
  .command(upCommand)
  .command(downCommand)
  .command(serviceCommand)
  .command(registryCommand)
  .command(taskCommand)
  .command(queueCommand)
  .command(logsCommand)
  .command(campaignCommand)
  .command(sentinelCommand)
  .command(maintainCommand)
  .command(pacingCommand)
  .command(spendCommand)
  .command(workCommand)
  .command(initCommand)
  .command(setupCommand)
  .command(migrateCommand)
  .command(flowCommand)
  .command(graphCommand)
  .command(memoryCommand)
  .command(connectCommand)
  .command(mcpCommand)
  .command(gatesCommand)
  .command(validateCommand)
  .command(attestCommand)
  .command(statusCommand)
  .command(historyCommand)
  .command(traceCommand)
  .command(watchCommand)
  .command(emitCommand)
  .command(reconcileCommand)
  .command(doctorCommand)
  .command(fsckCommand)
  .command(pruneCommand)
  .command(backupCommand)
  .command(restoreCommand)
  .command(serveCommand)
  .command(workersCommand)
  .command(healthCommand)
  .completion('completion', 'Print a completion script for bash or zsh')
  .strict()
  .recommendCommands()
  .version(foundryVersion())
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
  printError(usage ? explainUsage(error.message) : messageOf(error));
  process.exitCode = usage ? 2 : 1;
}
