import type { Schema } from '#domain/documents/schema';
import { notFound } from '#domain/errors';
import type { MemoryProject, RecordKind } from '#domain/memory/records';
import { redactWrite } from '#domain/memory/redaction';
import { type MemoryView, projectOf, unknownRecord } from '#domain/memory/view';
import { didYouMean } from '#domain/text';
import type { Context } from '../context';

/** What a transport knows about a call, besides its arguments. */
export interface Caller {
  /** The tree of the checkout that the call comes from. */
  tree?: string;
}

export interface OfProject {
  project_key: string;
}

export interface MemoryCall<Arguments, Result> {
  schema: Schema;
  run(context: Context, args: Arguments, caller: Caller): Promise<Result>;
}

export const defineCall = <Arguments, Result>(
  schema: Schema,
  run: MemoryCall<Arguments, Result>['run'],
): MemoryCall<Arguments, Result> => ({ schema, run });

/** The text of a write, as it may be stored. */
export const storable = <T>({ redact }: Context, write: T): T => redactWrite(write, redact);

/** Clients send a blank for what they leave out. */
export const given = (text: string | undefined) => text?.trim() || undefined;

export function unknownProject({ memory }: Context, key: string): Error {
  return notFound(
    `the project "${key}" has no memory${didYouMean(key, memory.keys())}; its first session or event creates it`,
  );
}

export async function readProject<T>(
  context: Context,
  key: string,
  look: (view: MemoryView, project: MemoryProject) => T,
): Promise<T> {
  const found = await context.memory.read(key, (view) => {
    const project = projectOf(view);
    return project && { result: look(view, project) };
  });
  if (!found) throw unknownProject(context, key);
  return found.result;
}

export async function holderOf({ memory }: Context, kind: RecordKind, id: string): Promise<string> {
  const key = await memory.keyOf(kind, id);
  if (key === undefined) throw unknownRecord(kind, id);
  return key;
}
