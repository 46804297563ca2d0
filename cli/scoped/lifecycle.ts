import type { Argv } from 'yargs';
import { shellWord } from '#domain/text';
import { requiredOption, requiredWord, textOption } from '../command';
import { ago } from '../output/format';
import { recordTable } from '../output/table';
import { plain, print, printJson, show } from '../output/terminal';
import { changeAndShow, SNAPSHOT_OPTION, type WorkOptions, workspaceOf } from './open';
import { describeContext } from './render';
import { withVerifier } from './verifying';

const lifecycle = () => import('#operations/scoped/lifecycle');
const OPTIONAL_SNAPSHOT = { ...SNAPSHOT_OPTION, demandOption: false } as const;

const STEPS = [
  ['complete', 'completeWork', 'Check everything again, and write the handoff'],
  ['pause', 'pauseWork', 'Set the change aside, stopping any check'],
  ['resume', 'resumeWork', 'Go on with a paused change'],
  ['recover', 'recoverWork', 'Go on after a process died while verifying or completing'],
] as const;

export function lifecycleCommands(yargs: Argv<WorkOptions>) {
  yargs
    .command(
      'start <slug>',
      'Begin a scoped change',
      (yargs) =>
        yargs
          .positional('slug', requiredWord('A short name'))
          .options({
            spec: requiredOption("The specification's path in the project"),
            contract: textOption("The contract's path; with one, the work needs your approval"),
          })
          .example('foundry work start dates --spec docs/dates.md --contract docs/dates.json', ''),
      (args) =>
        changeAndShow(args, async (workspace) =>
          (await lifecycle()).startWork(workspace, { via: 'cli' }, args),
        ),
    )
    .command(
      'context',
      'Show where the change stands, and what comes next',
      (yargs) => yargs.example('foundry work context --json', ''),
      async (args) => {
        const [workspace, { observe }] = await Promise.all([
          workspaceOf(args),
          import('#operations/scoped/observe'),
        ]);
        const { context } = await observe(workspace);
        show(args, context, describeContext(context));
      },
    )
    .command(
      'status',
      "List the project's runs, as they were saved",
      (yargs) => yargs.example('foundry work status', ''),
      async (args) => {
        const status = (await lifecycle()).workStatus(await workspaceOf(args));
        const rows = status.runs.map((run) => ({
          RUN: run.id,
          STATUS: run.status,
          CHANGED: ago(run.updated_at ?? ''),
        }));
        show(args, status, recordTable(rows) || 'No scoped change has been started.');
      },
    )
    .command(
      'review',
      'Show all that an approval would cover, and its revision',
      (yargs) => yargs.example('foundry work review', ''),
      async (args) => {
        const { reviewScope } = await import('#operations/scoped/approval');
        const review = await reviewScope(await workspaceOf(args));
        if (args.json) return printJson(review);
        const { document, revision, blockers, scope_approval } = review;
        const approve = `foundry work approve --revision ${revision}${args.project ? ` --project ${shellWord(args.project)}` : ''}`;
        const verdict = scope_approval === 'current' ? 'It is approved.' : `To approve it: ${approve}`;
        const ending =
          blockers.length > 0 ? ['It cannot be approved yet:', ...blockers].join('\n  ') : verdict;
        print(plain(`${document}\nRevision: ${revision}\n${ending}`));
      },
    )
    .command(
      'approve',
      'Approve exactly the revision that you reviewed',
      (yargs) =>
        yargs
          .option('revision', requiredOption('From `foundry work review`, whole'))
          .example('foundry work approve --revision 9f2c…', ''),
      (args) =>
        changeAndShow(args, async (workspace) =>
          (await import('#operations/scoped/approval')).approveScope(workspace, args.revision),
        ),
    )
    .command(
      'verify',
      'Run the checks on the checkout, and save a receipt',
      (yargs) => yargs.option('snapshot', OPTIONAL_SNAPSHOT).example('foundry work verify', ''),
      async (args) => {
        const { verifyWork } = await import('#operations/scoped/verify');
        await changeAndShow(args, (workspace) =>
          withVerifier(args, workspace, (verifier) =>
            verifyWork(workspace, { via: 'cli', snapshot: args.snapshot }, verifier),
          ),
        );
      },
    );
  for (const [word, operation, description] of STEPS) {
    yargs.command(
      word,
      description,
      (yargs) => yargs.option('snapshot', OPTIONAL_SNAPSHOT).example(`foundry work ${word}`, ''),
      (args) =>
        changeAndShow(args, async (workspace) =>
          (await lifecycle())[operation](workspace, { via: 'cli', snapshot: args.snapshot }),
        ),
    );
  }
  return yargs.command(
    'abandon',
    'Give up the change, keeping its records and your files',
    (yargs) => yargs.example('foundry work abandon', ''),
    async (args) => {
      const abandoned = await (await lifecycle()).abandonWork(await workspaceOf(args));
      show(args, abandoned, abandoned.message);
    },
  );
}
