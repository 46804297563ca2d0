import { conform } from '#domain/documents/schema';
import { invalid } from '#domain/errors';
import { type JsonObject, tryParseJson } from '#domain/json';
import { checkNesting, checkSize } from '#domain/limits';
import { didYouMean, truncate } from '#domain/text';
import type { Context } from '../context';
import { browsingCalls } from './browsing';
import type { Caller, MemoryCall } from './call';
import { operatorCalls } from './operator';
import { readCalls } from './reads';
import { reportCalls } from './reports';
import { transitionCalls } from './transitions';

export const agentCalls = { ...reportCalls, ...readCalls, ...transitionCalls };
const calls = { ...agentCalls, ...operatorCalls, ...browsingCalls };

export type AgentCallName = keyof typeof agentCalls;
export type CallName = keyof typeof calls;
export type ArgumentsOf<Name extends CallName> = Parameters<(typeof calls)[Name]['run']>[1];
export type ResultOf<Name extends CallName> = Awaited<ReturnType<(typeof calls)[Name]['run']>>;

/** The one way into memory for MCP, gRPC and the CLI. The arguments come as JSON, as they do on the wire. */
export async function callMemory(
  context: Context,
  name: string,
  argumentsJson: string,
  caller: Caller,
): Promise<unknown> {
  if (!Object.hasOwn(calls, name))
    throw invalid(
      `memory has no call "${truncate(name, 60)}"${didYouMean(name.slice(0, 60), Object.keys(calls))}; check its name, or upgrade the daemon`,
    );
  const { schema, run } = calls[name as CallName] as MemoryCall<JsonObject, unknown>;
  checkSize(`the input of ${name}`, Buffer.byteLength(argumentsJson));
  checkNesting(`the input of ${name}`, argumentsJson);
  const args = tryParseJson(argumentsJson || '{}');
  if (args === undefined) throw invalid('arguments_json is not JSON; send an object');
  return run(context, conform<JsonObject>(name, schema, args), caller);
}
