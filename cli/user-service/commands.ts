import { MANAGER_NAMES } from '#domain/user-service/manager';
import { defineCommand } from '../command';

const MANAGER_OPTION = {
  choices: MANAGER_NAMES,
  requiresArg: true,
  describe: 'The service manager (default: launchd on macOS, else systemd)',
} as const;

const installCommand = defineCommand({
  command: 'install',
  describe: 'Start Foundry now and at each login, with the present PATH and FOUNDRY_* settings',
  builder: (yargs) =>
    yargs
      .option('dry-run', { type: 'boolean', describe: 'Print the file, and change nothing' })
      .option('manager', MANAGER_OPTION)
      .example('foundry service install', '')
      .example('foundry service install --dry-run', ''),
  handler: async (args) => (await import('./user-service')).install(args),
});

const removeCommand = defineCommand({
  command: 'remove',
  describe: 'Stop the service and delete its file; running agents go on',
  builder: (yargs) =>
    yargs
      .option('dry-run', { type: 'boolean', describe: 'Name the file, and change nothing' })
      .option('manager', MANAGER_OPTION)
      .example('foundry service remove', ''),
  handler: async (args) => (await import('./user-service')).remove(args),
});

export const serviceCommand = defineCommand({
  command: 'service',
  describe: 'Run Foundry as a systemd user unit or a launchd agent',
  builder: (yargs) =>
    yargs.command(installCommand).command(removeCommand).demandCommand(1, 'Say install or remove'),
  handler: () => {},
});
