import type { Argv } from 'yargs';
import { changeAndShow, FILE_OPTION, readReport, SNAPSHOT_OPTION, type WorkOptions } from './open';

const preparation = () => import('#operations/scoped/preparation');
const specialists = () => import('#operations/scoped/specialists');

const REPORTS = [
  [
    'capture-sources',
    'Read and keep the sources that Research will quote',
    async () => (await preparation()).captureSources,
  ],
  [
    'record-research',
    'Save the Research, checking its quotes',
    async () => (await preparation()).recordResearch,
  ],
  ['save-plan', "Add the planner's result to the contract", async () => (await specialists()).savePlan],
  [
    'record-design',
    'Save the Design, freezing its sources and images',
    async () => (await preparation()).recordDesign,
  ],
  ['record-review', "Save the reviewer's report", async () => (await specialists()).recordReview],
] as const;

/** The commands that hand in a specialist's result. */
export function reportCommands(yargs: Argv<WorkOptions>) {
  for (const [word, description, load] of REPORTS) {
    yargs.command(
      word,
      description,
      (yargs) =>
        yargs
          .options({ file: FILE_OPTION, snapshot: SNAPSHOT_OPTION })
          .example(`foundry work ${word} --file result.json --snapshot 4be1…`, ''),
      (args) =>
        changeAndShow(args, async (workspace) =>
          (await load())(
            workspace,
            { via: 'cli', snapshot: args.snapshot },
            await readReport(workspace, args.file),
          ),
        ),
    );
  }
  return yargs;
}
