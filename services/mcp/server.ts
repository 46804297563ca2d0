import {
  fromJsonSchema,
  type JsonSchemaType,
  type jsonSchemaValidator,
  McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { messageOf } from '#domain/errors';
import type { JsonObject } from '#domain/json';
import type { Redact } from '#domain/secrets';
import { truncate } from '#domain/text';
import { foundryVersion } from '#host/programs';
import { errorAnswer, type Tool, type Toolset } from './tool';

/** Clients give up on a call that is silent for long. */
const HEARTBEAT_MS = 10_000;

/** Each tool checks its own arguments. */
const unchecked = {
  getValidator: () => (data: unknown) => ({ valid: true, data }),
} as unknown as jsonSchemaValidator;

/** Serves until the client closes its end, and then waits for the calls that are under way to stop. */
export async function serveMcp(toolsets: readonly Toolset[], redact: Redact): Promise<void> {
  const closing = new AbortController();
  const underWay = new Set<Promise<unknown>>();
  const handle = serveStdio(() => {
    const instructions = toolsets.map((toolset) => toolset.instructions).join('\n\n');
    const server = new McpServer(
      { name: 'foundry', version: foundryVersion() },
      { capabilities: { tools: {} }, instructions },
    );
    for (const tool of toolsets.flatMap(({ tools }) => tools)) {
      const { name, description, schema, readOnly = false } = tool;
      const inputSchema = fromJsonSchema<JsonObject>(schema as JsonSchemaType, unchecked);
      server.registerTool(
        name,
        { description, inputSchema, annotations: { readOnlyHint: readOnly } },
        (args, context) => {
          const answering = answer(tool, args, context, closing.signal, redact);
          underWay.add(answering);
          return answering.finally(() => underWay.delete(answering));
        },
      );
    }
    return server;
  });
  await new Promise((resolve) => {
    process.stdin.once('end', resolve).once('close', resolve);
    process.once('SIGTERM', resolve).once('SIGINT', resolve);
  });
  closing.abort();
  await Promise.all(underWay);
  await handle.close();
}

async function answer(
  tool: Tool,
  args: JsonObject,
  { mcpReq }: ServerContext,
  closing: AbortSignal,
  redact: Redact,
) {
  const asText = (value: unknown) => [{ type: 'text' as const, text: JSON.stringify(value) }];
  const progressToken = mcpReq._meta?.progressToken;
  let steps = 0;
  let heartbeat: NodeJS.Timeout | undefined;
  const progress = (message: string) => {
    if (progressToken === undefined) return;
    clearTimeout(heartbeat);
    heartbeat = setTimeout(() => progress(message), HEARTBEAT_MS);
    mcpReq
      .notify({ method: 'notifications/progress', params: { progressToken, progress: ++steps, message } })
      .catch(() => {});
  };
  try {
    return {
      content: asText(
        await tool.run(args ?? {}, { signal: AbortSignal.any([mcpReq.signal, closing]), progress }),
      ),
    };
  } catch (error) {
    return { content: asText(errorAnswer(truncate(redact(messageOf(error)), 4000))), isError: true };
  } finally {
    clearTimeout(heartbeat);
  }
}
