import type { Argv } from 'yargs';
import { countOption, defineCommand, requiredWord, textOption, UsageError } from '../command';
import { readInput } from '../input';
import { show } from '../output/terminal';
import { callAndShow, keyOf, PROJECT } from './calling';
import { decisionCommands } from './decisions';
import { findingCommands } from './findings';
import { loopCommands } from './loops';
import { type MemoryOptions, REMOTE_OPTION, withMemory } from './open';
import { projectCommands } from './projects';
import { describeHits, describeLogged, describeState } from './render';
import { upkeepCommands } from './upkeep';

const everydayCommands = (yargs: Argv<MemoryOptions>) =>
  yargs
    .command(
      'state [project]',
      'Show traps, open loops, decisions and confirmed findings',
      (yargs) => yargs.positional('project', PROJECT).example('foundry memory state', ''),
      (args) => callAndShow(args, 'get_project_state', { project_key: args.project }, describeState),
    )
    .command(
      'search [words..]',
      'Find records by a question, words or an id',
      (yargs) =>
        yargs
          .positional('words', {
            type: 'string',
            array: true,
            default: [] as string[],
            defaultDescription: 'none',
          })
          .options({
            project: textOption(`${PROJECT.describe} (else every project)`),
            limit: countOption('--limit', 'The most hits, up to 50 (else 20)', 1_000_000),
          })
          .example('foundry memory search rate limit --project shop', ''),
      (args) => {
        const query = [...args.words, ...afterDashes(args)].join(' ');
        if (query === '') throw new UsageError('give the words to search for');
        return callAndShow(
          args,
          'search_memory',
          { query, project_key: args.project, limit: args.limit },
          describeHits,
        );
      },
    )
    .command(
      'note <project> [text..]',
      'Write down something for later searches',
      (yargs) =>
        yargs
          .positional('project', requiredWord(PROJECT.describe))
          .positional('text', {
            type: 'string',
            array: true,
            default: [] as string[],
            defaultDescription: 'stdin',
          })
          .example('foundry memory note . "The staging database is reset on Mondays"', ''),
      (args) =>
        withMemory(args, '.', async (memory) => {
          const project_key = await keyOf(memory, args.project);
          const text = [...args.text, ...afterDashes(args)].join(' ') || (await readPiped('the text'));
          const note = await memory.call('add_note', { project_key, text });
          show(args, note, `Noted in ${note.project_key} as ${note.id}.`);
        }),
    )
    .command(
      'log [file]',
      'Record one event, as log_agent_event takes it',
      (yargs) =>
        yargs
          .positional('file', { type: 'string', describe: 'A JSON file (else stdin)' })
          .example('foundry memory log event.json', ''),
      (args) =>
        withMemory(args, '.', async (memory) => {
          // yargs hands on a lone "-" as an empty text.
          const event_json = args.file ? await readInput(args.file) : await readPiped('a file');
          const logged = await memory.call('log_agent_event', { event_json });
          show(args, logged, describeLogged(logged));
        }),
    );

const afterDashes = (args: Record<string, unknown>) => [args['--'] ?? []].flat().map(String);

function readPiped(instead: string): Promise<string> {
  if (process.stdin.isTTY) throw new UsageError(`give ${instead}, or pipe it in`);
  return readInput('-');
}

export const memoryCommand = defineCommand({
  command: 'memory',
  describe: "Read and correct projects' memory",
  builder: (yargs) =>
    upkeepCommands(
      everydayCommands(yargs.option('remote', REMOTE_OPTION))
        .command('loop', 'Work that was left for later', loopCommands)
        .command('decision', 'Decisions and their outcomes, as the operator', decisionCommands)
        .command('finding', 'Gaps and caveats, as the operator', findingCommands)
        .command('projects', 'Projects, their objectives and strictness', projectCommands),
    ).demandCommand(1, 'name a memory command'),
  handler: () => {},
});
