import { paragraphs } from '#domain/markdown';
import { shellWord } from '#domain/text';
import { withDaemon } from '../client/connect';
import { defineCommand, ORIGIN_OPTION, textOption } from '../command';
import { withoutUnset } from '../output/format';
import { section } from '../output/table';
import { plainLine, show } from '../output/terminal';
import { control } from './controls';
import { drawPlan, drawProposal } from './plan-story';
import { runAdvance } from './running';
import { approveCommandFor, NAME_POSITIONAL } from './story';

export const planCommand = defineCommand({
  command: 'plan <name>',
  describe: 'Show its plan. If it has none, pay for one formation, and run nothing.',
  builder: (yargs) =>
    yargs
      .positional('name', NAME_POSITIONAL)
      .option('again', { type: 'boolean', describe: 'Replace a plan that has not begun' })
      .option('origin', ORIGIN_OPTION)
      .example('foundry campaign plan new-client', ''),
  handler: (args) =>
    withDaemon(args, async (daemon) => {
      const { name } = args;
      const read = async () => (await daemon.foundry.getCampaign({ name })).campaign;
      const before = await read();
      const mustForm = args.again || !(before?.proposed_plan ?? before?.plan);
      const formed = mustForm
        ? await runAdvance(daemon, name, args.origin, args.json === true, true)
        : undefined;
      const campaign = mustForm ? await read() : before;
      if (!campaign) return;
      const { plan, proposed_plan } = campaign;
      const { work } = await daemon.extensions.listCampaignWork({ name });
      const noPlan = formed && !formed.item?.reason.startsWith('proposes');
      if (noPlan) process.exitCode = 1;
      const why = formed?.item?.reason ?? `${formed?.answer.in_flight?.work_item_id} is in flight`;
      show(
        args,
        { plan, proposed_plan, ...(formed?.item && { item: withoutUnset(formed.item) }) },
        paragraphs(
          noPlan && plainLine(`No plan was made: ${why}. See \`foundry campaign show ${shellWord(name)}\`.`),
          plan && section('Plan', drawPlan(plan, work)),
          proposed_plan && section('Proposed plan', drawProposal(proposed_plan)),
          proposed_plan && plainLine(`Nothing of it has run. To run it: ${approveCommandFor(campaign)}`),
        ),
      );
    }),
});

export const approveCommand = defineCommand({
  command: 'approve <name>',
  describe: 'Let its proposed plan run',
  builder: (yargs) =>
    yargs
      .positional('name', NAME_POSITIONAL)
      .option('made-at', textOption('The time of the plan that you read; refused if there is another'))
      .example('foundry campaign approve new-client', ''),
  handler: (args) =>
    control(args, ({ extensions }) =>
      extensions.approveCampaignPlan({ name: args.name, made_at: args.madeAt }),
    ),
});
