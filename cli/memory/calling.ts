import { existsSync } from 'node:fs';
import { textAt } from '#domain/json';
import type { ArgumentsOf, CallName, ResultOf } from '#operations/memory/calls';
import type { MemoryClient } from '#operations/memory/client';
import { listOption } from '../command';
import { show } from '../output/terminal';
import { type MemoryOptions, withMemory } from './open';

export const PROJECT = {
  type: 'string',
  default: '.',
  describe: "A memory's key, a registered name or a path",
} as const;

export const EVIDENCE_OPTION = listOption('A ref such as receipt:rcp_…; repeat the flag for more');

/** Turns what a person calls a project into its key. */
export async function keyOf({ keeper }: MemoryClient, given: string): Promise<string> {
  const { isMemoryKey, memoryKeyOf } = await import('#domain/memory/keys');
  const { bindProject } = await import('#operations/memory/client');
  if (isMemoryKey(given)) return given;
  const projects = await keeper.projects();
  if (projects.some(({ name }) => name === given)) return memoryKeyOf(given);
  return /^\.|\//.test(given) || existsSync(given)
    ? (await keeper.place(await bindProject(projects, given))).key
    : given;
}

/** Makes one call and prints its result. A `project_key` may also be a registered name or a path. */
export function callAndShow<Name extends CallName>(
  options: MemoryOptions,
  name: Name,
  args: ArgumentsOf<Name>,
  describe: (result: ResultOf<Name>) => string,
): Promise<void> {
  return withMemory(options, '.', async (memory) => {
    const project = textAt(args, 'project_key');
    const keyed = project ? { ...args, project_key: await keyOf(memory, project) } : args;
    const result = await memory.call(name, keyed);
    show(options, result, describe(result));
  });
}
