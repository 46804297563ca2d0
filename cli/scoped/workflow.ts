import type { Argv } from 'yargs';
import { chosen, textOption } from '../command';
import { recordTable, table } from '../output/table';
import { plainLine, show } from '../output/terminal';
import { FILE_OPTION, readReport, rootOf, type WorkOptions, workspaceOf } from './open';

const operations = () => import('#operations/scoped/workflow');
const contextOf = async ({ project }: WorkOptions) =>
  (await operations()).workflowContext(await rootOf(project));

const APPENDS = [
  ['record', undefined, 'Append a record'],
  ['feedback', 'feedback', 'Append feedback on criteria, with the next task'],
] as const;

function ledgerCommands(yargs: Argv<WorkOptions>) {
  yargs
    .command(
      'guide',
      'Advise on the stages that a piece of work needs',
      (yargs) =>
        yargs
          .options({
            intent: textOption("plan, implement or review (else the brief's, or implement)"),
            complexity: textOption("small, feature or product (else the brief's, or feature)"),
            surface: textOption("cli, api or web (else the brief's, or cli)"),
          })
          .example('foundry work workflow guide --complexity product --surface web', ''),
      async (args) => {
        const { COMPLEXITIES, INTENTS, SURFACES } = await import('#domain/scoped/workflow/records');
        const { guideFor } = await import('#domain/scoped/workflow/guide');
        const brief = (await contextOf(args)).records.findLast(
          ({ kind, state }) => kind === 'brief' && state === 'active',
        );
        const guide = guideFor({
          intent: chosen('--intent is', args.intent ?? brief?.intent ?? 'implement', INTENTS),
          complexity: chosen(
            '--complexity is',
            args.complexity ?? brief?.complexity ?? 'feature',
            COMPLEXITIES,
          ),
          surface: chosen('--surface is', args.surface ?? brief?.surface ?? 'cli', SURFACES),
        });
        const rows = guide.steps.map(({ stage, role, advice }) => ({
          STAGE: stage,
          ROLE: role,
          ADVICE: advice,
        }));
        show(args, guide, recordTable(rows));
      },
    )
    .command(
      'context',
      'List the records as active, stale or superseded',
      (yargs) => yargs.example('foundry work workflow context', ''),
      async (args) => {
        const context = await contextOf(args);
        const rows = context.records.map((each) => ({
          ID: each.id,
          KIND: each.kind,
          STATE: each.state,
          TITLE: each.title,
          WHY: each.reason ?? '',
        }));
        show(args, context, recordTable(rows) || 'The ledger has no records.');
      },
    )
    .command(
      'gate',
      'Tell whether every required criterion has fresh passing evidence',
      (yargs) =>
        yargs
          .option('stage', textOption("Only this stage's criteria"))
          .example('foundry work workflow gate --stage build', ''),
      async (args) => {
        const { gateOf } = await import('#domain/scoped/workflow/standing');
        const gate = gateOf((await contextOf(args)).records, args.stage);
        const rows = gate.criteria.map(({ id, required, verdict, reason }) => [
          id + (required ? '' : ' (optional)'),
          verdict,
          reason,
        ]);
        show(args, gate, `${table(rows) || 'There is no criterion.'}\nGate: ${gate.status}`);
        if (gate.status !== 'pass') process.exitCode = 1;
      },
    );
  for (const [word, kind, description] of APPENDS) {
    yargs.command(
      word,
      description,
      (yargs) =>
        yargs.option('file', FILE_OPTION).example(`foundry work workflow ${word} --file ${word}.json`, ''),
      async (args) => {
        const workspace = await workspaceOf(args);
        const record = await (await operations()).appendRecord(
          workspace.root,
          await readReport(workspace, args.file),
          kind,
        );
        show(args, record, plainLine(`Recorded ${record.id}.`));
      },
    );
  }
  return yargs.demandCommand(1, 'name a workflow command');
}

export const workflowCommands = (yargs: Argv<WorkOptions>) =>
  yargs.command('workflow', "Keep the project's ledger of criteria and evidence", ledgerCommands);
