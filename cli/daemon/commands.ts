import { defineCommand } from '../command';
import { SERVICE_NAMES } from './protocol';

export const upCommand = defineCommand({
  command: 'up',
  describe: 'Start Foundry: its three services and a private Redis',
  builder: (yargs) =>
    yargs
      .option('detach', { alias: 'd', type: 'boolean', describe: 'Run in the background' })
      .example('foundry up --detach', ''),
  handler: async (args) => (await import('./up')).up(args),
});

export const downCommand = defineCommand({
  command: 'down',
  describe: 'Stop Foundry; running agents are picked up at the next start',
  builder: (yargs) =>
    yargs
      .option('now', { type: 'boolean', describe: 'Stop running agents too, and keep their work' })
      .example('foundry down --now', ''),
  handler: async (args) => (await import('./down')).down(args),
});

export const serveCommand = defineCommand({
  command: 'serve <service>',
  describe: 'Run one service in the foreground',
  builder: (yargs) =>
    yargs
      .positional('service', { choices: SERVICE_NAMES, demandOption: true })
      .example('foundry serve worker', ''),
  handler: async (args) => (await import('./serve')).serve(args.service),
});
