import { userInfo } from 'node:os';
import { basename } from 'node:path';
import { DEFINITION_SOURCE, ignoredKeys, parseDefinition } from '#domain/campaigns/definition';
import { escalationOf } from '#domain/campaigns/standing';
import { precondition } from '#domain/errors';
import { slug } from '#domain/ids';
import { shellWord } from '#domain/text';
import { createFile } from '#stores/files/atomic';
import { withDaemon } from '../client/connect';
import { defineCommand, requiredOption, textOption } from '../command';
import { readInput } from '../input';
import { withoutUnset } from '../output/format';
import { recordTable } from '../output/table';
import { plain, plainLine, print, printError, show } from '../output/terminal';
import {
  cancelCommand,
  completeCommand,
  control,
  decideCommand,
  pauseCommand,
  REASON_OPTION,
  raiseCommand,
  resumeCommand,
} from './controls';
import { approveCommand, planCommand } from './plans';
import { advanceCommand, followCommand } from './running';
import { commandsFor, isCycle, itemsOf, NAME_POSITIONAL, tellStory } from './story';
import { definitionTemplate } from './template';
import { TRY_GATES_OPTION, tryGatesCommand } from './try-gates';

const newCommand = defineCommand({
  command: 'new <name>',
  describe: 'Write a commented definition to start from',
  builder: (yargs) =>
    yargs
      .positional('name', { type: 'string', demandOption: true })
      .option('project', textOption("A registered name (default: the current folder's)"))
      .option('file', textOption('Where to write it (default: <name>.campaign.json)'))
      .example('foundry campaign new csv-export --project myapp', ''),
  handler(args) {
    const file = args.file ?? `${slug(args.name)}.campaign.json`;
    const text = definitionTemplate(
      args.name,
      args.project ?? basename(process.cwd()),
      process.env.USER || userInfo().username,
    );
    if (!createFile(file, text)) throw precondition(`${file} exists already; choose another with --file`);
    const next = `foundry campaign add ${shellWord(file)}`;
    show(
      args,
      { file },
      plainLine(`Wrote ${file}. Fill in its mission and done evidence, then run \`${next}\`.`),
    );
  },
});

/** Sends a definition's file. Once that is accepted, it names each key in it that has no effect. */
async function sendDefinition<T>(file: string, send: (definition_json: string) => Promise<T>): Promise<T> {
  const json = await readInput(file);
  const answer = await send(json).catch((error: Error) => {
    // The daemon was sent the text alone, and cannot name the file.
    if (file !== '-') error.message = error.message.replace(DEFINITION_SOURCE, () => file);
    throw error;
  });
  for (const warning of ignoredKeys(parseDefinition(json))) printError(plainLine(`Warning: ${warning}`, 400));
  return answer;
}

const addCommand = defineCommand({
  command: 'add <file>',
  describe: 'Check and store a definition; nothing runs until you advance it',
  builder: (yargs) =>
    yargs
      .positional('file', { type: 'string', demandOption: true })
      .option('try-gates', TRY_GATES_OPTION)
      .example('foundry campaign add csv-export.campaign.json', ''),
  handler: (args) =>
    control(args, ({ foundry }) =>
      sendDefinition(args.file, (definition_json) => foundry.addCampaign({ definition_json })),
    ),
});

const editCommand = defineCommand({
  command: 'edit <name>',
  describe: 'Correct its definition, recorded as an owner decision',
  builder: (yargs) =>
    yargs
      .positional('name', NAME_POSITIONAL)
      .option('file', requiredOption('The whole new definition; `show --definition` prints the present one'))
      .option('reason', REASON_OPTION)
      .option('try-gates', TRY_GATES_OPTION)
      .example('foundry campaign edit csv-export --file fixed.json --reason "The gate had a typo"', ''),
  handler: (args) =>
    control(args, ({ extensions }) =>
      sendDefinition(args.file, (definition_json) =>
        extensions.reviseCampaign({ name: args.name, definition_json, reason: args.reason }),
      ),
    ),
});

const listCommand = defineCommand({
  command: 'list',
  describe: 'List the campaigns',
  builder: (yargs) =>
    yargs.option('project', textOption("Only this project's campaigns")).example('foundry campaign list', ''),
  handler: (args) =>
    withDaemon(args, async ({ foundry }) => {
      const { campaigns } = await foundry.listCampaigns({ project: args.project });
      const rows = campaigns.map((each) => ({
        NAME: each.name,
        PROJECT: each.project,
        STATUS: each.status,
        CYCLES: `${each.cycles_completed}/${each.max_cycles}`,
        LANDED: String(each.cycles_landed),
        'WAITS BECAUSE': escalationOf(each)?.reason ?? '',
      }));
      const none = 'There is no campaign; start one with `foundry campaign new <name>`.';
      show(args, { campaigns }, recordTable(rows) || none);
    }),
});

const showCommand = defineCommand({
  command: 'show <name>',
  describe: 'Show its plan and cycles, what is still red, and what you can do',
  builder: (yargs) =>
    yargs
      .positional('name', NAME_POSITIONAL)
      .option('definition', { type: 'boolean', describe: 'Print only its definition, to edit' })
      .example('foundry campaign show csv-export', ''),
  handler: (args) =>
    withDaemon(args, async (daemon) => {
      const { campaign } = await daemon.foundry.getCampaign({ name: args.name });
      if (!campaign) return;
      if (args.definition) return print(plain(campaign.definition_json));
      const items = await itemsOf(daemon, args.name);
      const cycles = items.filter(isCycle).map(withoutUnset);
      const { work, stages } = await daemon.extensions.listCampaignWork({ name: args.name });
      const lineages = work.flatMap(({ item, cycle, attempts, spend }) =>
        cycle === undefined ? [] : { cycle, item: item?.id, state: item?.state, attempts, spend },
      );
      const commands = commandsFor(campaign, items);
      show(
        args,
        { ...campaign, cycles, lineages, stages, commands },
        tellStory(campaign, items, { work, stages }),
      );
    }),
});

export const campaignCommand = defineCommand({
  command: 'campaign',
  describe: 'Work toward a mission, cycle by cycle, within a budget',
  builder: (yargs) =>
    yargs
      .command(newCommand)
      .command(addCommand)
      .command(tryGatesCommand)
      .command(planCommand)
      .command(approveCommand)
      .command(advanceCommand)
      .command(followCommand)
      .command(listCommand)
      .command(showCommand)
      .command(pauseCommand)
      .command(resumeCommand)
      .command(raiseCommand)
      .command(decideCommand)
      .command(editCommand)
      .command(completeCommand)
      .command(cancelCommand)
      .demandCommand(1, 'say what to do, such as new, list or show'),
  handler: () => {},
});
