import type { Argv } from 'yargs';
import type { ArgumentsOf } from '#operations/memory/calls';
import { requiredWord, textOption } from '../command';
import { fields, recordTable } from '../output/table';
import { callAndShow, PROJECT } from './calling';
import type { MemoryOptions } from './open';

const NAMED = requiredWord(PROJECT.describe);

const setProject = (
  args: MemoryOptions & { project: string },
  changes: Omit<ArgumentsOf<'set_project'>, 'project_key'>,
) =>
  callAndShow(
    args,
    'set_project',
    { project_key: args.project, ...changes },
    ({ project_key, objective, strict }) =>
      fields({
        Project: project_key,
        Objective: objective ?? undefined,
        Evidence: strict ? 'verified only' : 'verified or reported',
      }),
  );

export const projectCommands = (yargs: Argv<MemoryOptions>) =>
  yargs
    .command(
      'list',
      'List the projects that have memory',
      (yargs) => yargs.example('foundry memory projects list', ''),
      (args) =>
        callAndShow(args, 'list_projects', {}, (projects) => {
          const rows = projects.map((each) => ({
            KEY: each.project_key,
            LOOPS: String(each.open_loops),
            DECISIONS: String(each.decisions),
            TRAPS: String(each.known_traps),
            STRICT: each.strict ? 'yes' : 'no',
            OBJECTIVE: each.objective ?? '',
          }));
          const none = 'No project has memory yet; `foundry connect` lets a coding client fill it.';
          return recordTable(rows, [1, 2, 3]) || none;
        }),
    )
    .command(
      'add [project]',
      'Give a project a memory before its first event',
      (yargs) =>
        yargs
          .positional('project', PROJECT)
          .option('objective', textOption('What the project is for'))
          .example('foundry memory projects add shop --objective "Sell books online"', ''),
      (args) => setProject(args, { objective: args.objective, create: true }),
    )
    .command(
      'set-objective <project> <objective>',
      'Say what a project is for',
      (yargs) =>
        yargs
          .positional('project', NAMED)
          .positional('objective', requiredWord('"" removes it'))
          .example('foundry memory projects set-objective shop "Sell books online"', ''),
      (args) => setProject(args, { objective: args.objective }),
    )
    .command(
      'set-strict <project> [setting]',
      'Accept only verified evidence',
      (yargs) =>
        yargs
          .positional('project', NAMED)
          .positional('setting', { type: 'string', choices: ['on', 'off', 'true', 'false'], default: 'on' })
          .example('foundry memory projects set-strict shop', ''),
      (args) => setProject(args, { strict: ['on', 'true'].includes(args.setting) }),
    )
    .command(
      'rename <key> <name>',
      'Give a memory to a project of another name, where it did not follow by itself',
      (yargs) =>
        yargs
          .positional('key', requiredWord("The memory's key"))
          .positional('name', requiredWord("The project's registered name, or its folder's"))
          .example('foundry memory projects rename shop bookshop', ''),
      (args) =>
        callAndShow(
          args,
          'rename_project',
          { from: args.key, name: args.name },
          ({ from, project_key }) => `The memory of ${from} is now that of ${project_key}.`,
        ),
    )
    .demandCommand(1, 'name a projects command');
