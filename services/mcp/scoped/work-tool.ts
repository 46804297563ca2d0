import { conform, type Schema, text } from '#domain/documents/schema';
import { checkNesting, checkSize } from '#domain/limits';
import { takes } from '#domain/memory/arguments';
import type { Caller } from '#operations/scoped/change';
import type { Workspace } from '#operations/scoped/observe';
import type { Binding, Tool, ToolCall } from '../tool';

const snapshot_revision = text(
  'From the latest foundry_context, or from the result of your last change. Write your files first.',
);

export const workspaceOf = ({ context, memory }: Binding): Workspace => ({
  root: memory.project.root,
  env: context.env,
});

/** A report, which the assignment's output_schema describes and its use case checks. */
export const reportOf = (description: string): Schema => ({ type: 'object', description });

function checked<Arguments>(name: string, schema: Schema, args: object): Arguments {
  const json = JSON.stringify(args);
  checkSize(`the input of ${name}`, Buffer.byteLength(json));
  checkNesting(`the input of ${name}`, json);
  return conform<Arguments>(name, schema, args);
}

export function readingTool<Arguments>(
  name: string,
  description: string,
  required: Record<string, Schema>,
  run: (args: Arguments) => unknown,
): Tool {
  const schema = takes(required);
  return { name, description, schema, readOnly: true, run: async (args) => run(checked(name, schema, args)) };
}

/** Every change over MCP needs the snapshot that its caller last saw. */
export function changingTool<Arguments>(
  name: string,
  description: string,
  required: Record<string, Schema>,
  run: (caller: Caller, args: Arguments, call: ToolCall) => Promise<unknown>,
): Tool {
  const schema = takes({ ...required, snapshot_revision });
  return {
    name,
    description,
    schema,
    async run(given, call) {
      const args = checked<Arguments & { snapshot_revision: string }>(name, schema, given);
      return run({ via: 'mcp', snapshot: args.snapshot_revision }, args, call);
    },
  };
}
