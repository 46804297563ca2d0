import { withDaemon } from '../client/connect';
import { chosen, defineCommand, textOption } from '../command';
import { REMOTE_OPTION, withMemory } from '../memory/open';

export const TOOLS_OPTION = textOption(
  'Any of work,memory,flow,graph,queue (else the first two, and flow and graph where foundry/ exists)',
);

export async function toolsetsIn(list: string | undefined) {
  if (list === undefined) return undefined;
  const { TOOLSET_NAMES } = await import('#mcp/toolsets');
  return [...new Set(list.split(',').map((word) => chosen('--tools has', word, TOOLSET_NAMES)))];
}

export const mcpCommand = defineCommand({
  command: 'mcp',
  describe: 'Serve tools to a coding client, over stdio',
  builder: (yargs) =>
    yargs
      .option('project', textOption('A checkout, or a registered name (else the current folder)'))
      .option('tools', TOOLS_OPTION)
      .option('remote', REMOTE_OPTION)
      .example('foundry mcp --project ~/src/shop', '`foundry connect` writes this into a client for you'),
  async handler(args) {
    const names = await toolsetsIn(args.tools);
    const { toolsetsFor } = await import('#mcp/toolsets');
    const { serveMcp } = await import('#mcp/server');
    await withMemory(args, args.project ?? '.', (memory, context) =>
      serveMcp(
        toolsetsFor({ context, memory, withDaemon: (use) => withDaemon(args, use) }, names),
        context.redact,
      ),
    );
  },
});
