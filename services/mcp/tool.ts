import type { Schema } from '#domain/documents/schema';
import type { JsonObject } from '#domain/json';
import type { Context } from '#operations/context';
import type { MemoryClient } from '#operations/memory/client';
import type { FoundryExtensionsClient } from '#proto/extensions';
import type { FoundryClient } from '#proto/foundry';

/** What the server is bound to for its whole life. */
export interface Binding {
  /** The local home. With a remote daemon, memory is not in it. */
  context: Context;
  memory: MemoryClient;
  /** Connects for one call, so that the daemon may start later than the server. */
  withDaemon<T>(
    use: (daemon: { foundry: FoundryClient; extensions: FoundryExtensionsClient }) => Promise<T>,
  ): Promise<T>;
}

export interface ToolCall {
  /** Aborted when the client cancels the call or goes away. */
  signal: AbortSignal;
  /** Tells the client what a long call is doing, if it asked to be told. */
  progress(message: string): void;
}

export interface Tool {
  name: string;
  description: string;
  /** Shown to the client. `run` does the checking, so that every transport words an error alike. */
  schema: Schema;
  readOnly?: boolean;
  run(args: JsonObject, call: ToolCall): Promise<unknown>;
}

/** The tools of one subject. */
export interface Toolset {
  instructions: string;
  tools: Tool[];
}

/** An answer that says what was wrong with the question. Any other error is a failure of the call. */
export const errorAnswer = (message: string) => ({ error: true, message });
