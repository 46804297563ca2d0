import { isOneOf } from '#domain/json';
import { didYouMean } from '#domain/text';
import { defineCommand, textOption, UsageError } from '../command';
import { REMOTE_OPTION, withMemory } from '../memory/open';

export const mcpCommand = defineCommand({
  command: 'mcp',
  describe: 'Serve tools to a coding client, over stdio',
  builder: (yargs) =>
    yargs
      .option('project', textOption('A checkout, or a registered name (else the current folder)'))
      .option('tools', textOption('The subjects to offer, with commas between (else all)'))
      .option('remote', REMOTE_OPTION)
      .example('foundry mcp --project ~/src/shop', '`foundry connect` writes this into a client for you'),
  async handler(args) {
    const { TOOLSET_NAMES, toolsetsFor } = await import('#mcp/toolsets');
    const { serveMcp } = await import('#mcp/server');
    const names = args.tools?.split(',').map((word) => {
      const name = word.trim().toLowerCase();
      if (isOneOf(TOOLSET_NAMES, name)) return name;
      throw new UsageError(
        `--tools has "${word}"${didYouMean(name, TOOLSET_NAMES)}; use ${TOOLSET_NAMES.join(', ')}`,
      );
    });
    await withMemory(args, args.project ?? '.', (memory, context) =>
      serveMcp(toolsetsFor({ context, memory }, names && [...new Set(names)]), context.redact),
    );
  },
});
