import { join, resolve } from 'node:path';
import type { Argv } from 'yargs';
import { invalid } from '#domain/errors';
import { DATA_DIR } from '#domain/graph/rows';
import { plural } from '#domain/text';
import type { MemoryClient } from '#operations/memory/client';
import { hasFlows } from '#stores/flows/config-files';
import { textOption } from '../command';
import { withProgress } from '../output/progress';
import { plainLine, printJson } from '../output/terminal';
import { keyOf, PROJECT } from './calling';
import { type MemoryOptions, withMemory } from './open';

const ONE_OR_ALL = { type: 'string', describe: `${PROJECT.describe} (else every project)` } as const;

/** Works through one project or all, showing which it is at. */
function forProjects<Result>(
  args: MemoryOptions & { project?: string },
  activity: string,
  work: (memory: MemoryClient, key: string) => Promise<Result>,
  describe: (result: Result) => string,
): Promise<void> {
  return withMemory(args, '.', async (memory) => {
    const keys =
      args.project === undefined ? await memory.call('list_keys', {}) : [await keyOf(memory, args.project)];
    const results: Result[] = [];
    await withProgress(args, async (progress) => {
      if (keys.length === 0) progress.line('No project has memory yet.');
      for (const key of keys) {
        progress.begin(`${activity} ${key}`);
        const result = await work(memory, key);
        progress.line(plainLine(describe(result)));
        results.push(result);
      }
    });
    if (args.json) printJson(results);
  });
}

export const upkeepCommands = (yargs: Argv<MemoryOptions>) =>
  yargs
    .command(
      'export [project]',
      'Write memory out as a tree of Markdown files',
      (yargs) =>
        yargs
          .positional('project', ONE_OR_ALL)
          .option('out', { ...textOption('It gets a folder for each project'), default: 'foundry-memory' })
          .example('foundry memory export shop --out ~/notes', ''),
      (args) =>
        forProjects(
          args,
          'Exporting',
          async (memory, project_key) => {
            if (resolve(args.out) === resolve(DATA_DIR) && hasFlows('.'))
              throw invalid(`${DATA_DIR}/ holds this repository's graph; name another folder with --out`);
            const { exportMemory } = await import('#operations/memory/export');
            const folder = join(resolve(args.out), project_key);
            return { project_key, folder, files: await exportMemory(memory, project_key, folder) };
          },
          ({ folder, files }) => `Wrote ${plural(files.length, 'file')} in ${folder}`,
        ),
    )
    .command(
      'reindex [project]',
      'Build the search index anew from the journal',
      (yargs) => yargs.positional('project', ONE_OR_ALL).example('foundry memory reindex', ''),
      (args) =>
        forProjects(
          args,
          'Indexing',
          (memory, project_key) => memory.call('reindex', { project_key }),
          ({ project_key, entries }) => `Indexed ${plural(entries, 'change')} of ${project_key}`,
        ),
    );
