import type { Argv } from 'yargs';
import { plural } from '#domain/text';
import { countOption, requiredWord } from '../command';
import { fields, recordTable } from '../output/table';
import { showPlain } from '../output/terminal';
import { rootOf, type WorkOptions } from '../scoped/open';

const store = () => import('#stores/flows/snapshots');
const ID = requiredWord("The snapshot's id");

export const snapshotCommands = (yargs: Argv<WorkOptions>) =>
  yargs
    .command(
      'list',
      'List them, newest first',
      (yargs) => yargs.example('foundry flow snapshot list', ''),
      async (args) => {
        const snapshots: Record<string, unknown>[] = (await store()).listSnapshots(
          await rootOf(args.project),
        );
        const rows = snapshots.map(({ runId, error, exitReason, goal }) => ({
          ID: String(runId ?? ''),
          END: String(error ?? exitReason ?? ''),
          GOAL: String(goal ?? ''),
        }));
        showPlain(args, snapshots, recordTable(rows) || 'There are no snapshots.');
      },
    )
    .command(
      'show <id>',
      'Sum one up',
      (yargs) =>
        yargs.positional('id', ID).example('foundry flow snapshot show dry-run-tone-guide-first-01J…', ''),
      async (args) => {
        const snapshot = (await store()).showSnapshot(await rootOf(args.project), args.id);
        const { readme, diff, trace, missing } = snapshot;
        const facts = fields({
          Diff: `${plural(diff.files, 'file')}, +${diff.insertions} -${diff.deletions}`,
          Trace: plural(trace.lineCount, 'call'),
          Missing: missing.join(', '),
        });
        showPlain(args, snapshot, `${readme}\n${facts}`);
      },
    )
    .command(
      'delete <id>',
      'Delete one',
      (yargs) =>
        yargs.positional('id', ID).example('foundry flow snapshot delete dry-run-tone-guide-first-01J…', ''),
      async (args) =>
        showPlain(
          args,
          (await store()).deleteSnapshots(await rootOf(args.project), [args.id], true),
          `Deleted ${args.id}.`,
        ),
    )
    .command(
      'prune',
      'Delete the old ones',
      (yargs) =>
        yargs
          .option('days', {
            ...countOption('--days', 'Keep those of this many days', 100_000),
            demandOption: true,
          })
          .example('foundry flow snapshot prune --days 30', ''),
      async (args) => {
        const [{ deleteSnapshots, snapshotsOlderThan }, root] = [await store(), await rootOf(args.project)];
        const old = snapshotsOlderThan(root, args.days);
        showPlain(args, deleteSnapshots(root, old, true), `Deleted ${plural(old.length, 'snapshot')}.`);
      },
    )
    .demandCommand(1, 'name a snapshot command');
