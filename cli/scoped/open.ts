import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Outcome } from '#operations/scoped/change';
import type { Workspace } from '#operations/scoped/observe';
import { type GlobalOptions, requiredOption, textOption } from '../command';
import { readInput } from '../input';
import { outliveTheTerminal, showPlain } from '../output/terminal';
import { describeNext } from './render';

export const PROJECT_OPTION = textOption('A checkout, or a registered name (else the current checkout)');
export const SNAPSHOT_OPTION = requiredOption(
  'snapshot_revision from the latest `foundry work context --json`',
);
export const FILE_OPTION = requiredOption('A JSON file, by its path in the project or from here; - is stdin');

export type WorkOptions = GlobalOptions & { project: string | undefined };

export async function rootOf(project = '.'): Promise<string> {
  const { locateProject } = await import('#operations/scoped/locate');
  return locateProject(process.env, project);
}

export const workspaceOf = async ({ project }: WorkOptions): Promise<Workspace> => ({
  root: await rootOf(project),
  env: process.env,
});

/** A specialist's result. Its use case checks what is in it. */
export async function readReport({ root }: Workspace, file: string): Promise<unknown> {
  const { parseDocument } = await import('#domain/documents/json-document');
  // yargs hands on a lone "-" as an empty text.
  const path =
    file === '' || file === '-' ? '-' : existsSync(resolve(root, file)) ? resolve(root, file) : file;
  return parseDocument(path === '-' ? 'the input' : file, Buffer.from(await readInput(path)), {
    type: 'object',
  });
}

/** Makes a change, and says what it did and what comes next. One that reports no success exits 1. */
export async function changeAndShow(
  args: WorkOptions,
  action: (workspace: Workspace) => Promise<Outcome & { success?: boolean }>,
): Promise<void> {
  const outcome = await action(await workspaceOf(args));
  showPlain(args, outcome, `${outcome.message}\n${describeNext(outcome.context)}`);
  if (outcome.success === false) process.exitCode = 1;
}

/** Aborted by Ctrl+C or a polite kill, so that long work can end in order. */
export function untilInterrupted(): AbortSignal {
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.once(signal, () => interrupted.abort());
  process.once('SIGHUP', () => {
    outliveTheTerminal();
    interrupted.abort();
  });
  return interrupted.signal;
}
