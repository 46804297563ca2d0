import { resolve } from 'node:path';
import type { InferredOptionTypes } from 'yargs';
import { precondition } from '#domain/errors';
import { shellWord } from '#domain/text';
import type { Project } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import { defineCommand, listOption, UsageError } from '../command';
import { show } from '../output/terminal';

export const SANDBOX_OPTIONS = {
  sandbox: {
    type: 'boolean',
    describe: 'Run its agents, setup, checks and hooks in a sandbox; or --no-sandbox',
  },
  'sandbox-host': listOption('Another host that the sandbox may reach, such as *.example.com (repeatable)'),
  'sandbox-port': listOption(
    "A port of this machine that it may reach, such as a test database's (repeatable)",
  ),
  'sandbox-read': listOption('Another file or folder that it may read (repeatable)'),
  'sandbox-write': listOption('A file or folder outside the workspace that it may write (repeatable)'),
} as const;

function portOf(text: string): number {
  if (/^\d{1,5}$/.test(text.trim())) return Number(text);
  throw new UsageError(`--sandbox-port takes a number, such as 5432, and not "${text}"`);
}

const pathOf = (text: string) => (text.startsWith('~/') ? text : resolve(text));

export function sandboxFields(flags: InferredOptionTypes<typeof SANDBOX_OPTIONS>) {
  const given = (kind: 'host' | 'port' | 'read' | 'write') => flags[`sandbox-${kind}`]?.filter(Boolean) ?? [];
  return {
    sandbox: flags.sandbox,
    sandbox_access: {
      hosts: given('host'),
      ports: given('port').map(portOf),
      read: given('read').map(pathOf),
      write: given('write').map(pathOf),
    },
  };
}

/** An earlier daemon passes over the fields that it does not know. */
export function assertSandboxed(project: Project | undefined, asked: boolean | undefined): void {
  if (asked && project && !project.sandboxed)
    throw precondition(
      `the daemon is too old to sandbox ${project.name}; restart it, and run \`foundry registry edit ${shellWord(project.name)} --sandbox\``,
    );
}

export function describeSandbox({ sandboxed, sandbox_access }: Project): string {
  const { hosts = [], ports = [], read = [], write = [] } = sandbox_access ?? {};
  const more = Object.entries({ hosts, ports, read, write })
    .filter(([, values]) => values.length > 0)
    .map(([kind, values]) => `${kind} ${values.join(', ')}`);
  return [sandboxed ? 'on' : 'off', ...more].join('; ');
}

export const defaultsCommand = defineCommand({
  command: 'defaults',
  describe: 'Show or set what applies to projects that have made no choice of their own',
  builder: (yargs) =>
    yargs.option('sandbox', SANDBOX_OPTIONS.sandbox).example('foundry registry defaults --sandbox', ''),
  handler: (args) =>
    withDaemon(args, async ({ extensions }) => {
      const defaults = await extensions.setProjectDefaults({ sandbox: args.sandbox });
      show(args, defaults, `By default, projects run ${defaults.sandbox ? 'in a' : 'with no'} sandbox.`);
    }),
});
