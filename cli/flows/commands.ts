import { plural } from '#domain/text';
import { defineCommand, requiredOption, requiredWord, textOption, WAIT_OPTION } from '../command';
import { table } from '../output/table';
import { showPlain } from '../output/terminal';
import { PROJECT_OPTION, rootOf } from '../scoped/open';
import { feedbackCommand } from './feedback';
import { snapshotCommands } from './snapshots';
import { submitAndFollow } from './submitting';
import { warnOfConfig } from './warnings';

const writing = () => import('#operations/flows/config-writing');

export const flowCommand = defineCommand({
  command: 'flow',
  describe: "Forge artefacts under the project's own laws",
  builder: (yargs) =>
    feedbackCommand(
      yargs
        .option('project', PROJECT_OPTION)
        .command(
          'init',
          'Write a small example into foundry/',
          (yargs) => yargs.example('foundry flow init', ''),
          async (args) => {
            const done = await (await writing()).writeExample(await rootOf(args.project));
            showPlain(
              args,
              done,
              'Wrote the flow "guide" into foundry/. Commit it, and then run:\n  foundry flow run guide --goal "Explain how this project starts"',
            );
          },
        )
        .command(
          'check',
          'List every fault and unknown key in foundry/, with its file and line',
          (yargs) => yargs.example('foundry flow check', ''),
          async (args) => {
            const checked = await (await writing()).checkConfig(await rootOf(args.project));
            const { problems, warnings, flows, cycles, laws } = checked;
            const counts = `${plural(flows.length, 'flow')}, ${plural(cycles, 'cycle')} and ${plural(laws, 'law')}`;
            const verdict =
              warnings.length > 0 ? `Usable, with ${plural(warnings.length, 'warning')}` : 'Sound';
            showPlain(
              args,
              checked,
              [
                ...warnings.map((warning) => `Warning: ${warning}`),
                problems.join('\n') || `${verdict}: ${counts}.`,
              ].join('\n'),
            );
            if (!checked.ok) process.exitCode = 1;
          },
        )
        .command(
          'show <flow>',
          "Show a flow's cycles",
          (yargs) =>
            yargs
              .positional('flow', requiredWord("The flow's id"))
              .option('mermaid', { type: 'boolean', describe: 'As a Mermaid chart' })
              .example('foundry flow show guide --mermaid', ''),
          async (args) => {
            const [{ soundConfig }, { declared }, { flowChart }] = await Promise.all([
              import('#stores/flows/config-files'),
              import('#domain/graph/rows'),
              import('#domain/flows/mermaid'),
            ]);
            const root = await rootOf(args.project);
            const config = soundConfig(root);
            await warnOfConfig(root);
            const flow = declared(config.flows, 'flow', args.flow);
            const cycles = flow.cycles.flatMap(({ id }) => config.cycles.get(id) ?? []);
            const rows = cycles.map(({ id, inputs, outputType, targets }) => [
              id,
              inputs?.artefacts.join(inputs.type === 'any-of' ? ' or ' : ', ') ?? '',
              outputType,
              targets.join(', '),
            ]);
            showPlain(
              args,
              { ...flow, cycles },
              args.mermaid ? flowChart(config, flow) : table(rows, ['CYCLE', 'NEEDS', 'MAKES', 'THEN']),
            );
          },
        )
        .command(
          'run <flow>',
          'Have a worker take a flow through its cycles, and land the result',
          (yargs) =>
            yargs
              .positional('flow', requiredWord("The flow's id"))
              .options({
                goal: requiredOption('What it is to make'),
                cycle: textOption('The cycle to start with'),
                agent: textOption("A provider, instead of the project's"),
                wait: WAIT_OPTION,
              })
              .example('foundry flow run guide --goal "Explain the queue"', ''),
          (args) =>
            submitAndFollow(args, {
              prompt: args.goal,
              agent_provider: args.agent,
              flow_run: { flow: args.flow, cycle: args.cycle },
            }),
        ),
    )
      .command('snapshot', 'What dry runs left', snapshotCommands)
      .demandCommand(1, 'name a flow command'),
  handler: () => {},
});
