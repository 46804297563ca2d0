import { commandText } from '#domain/gates/gate';
import { plural } from '#domain/text';
import { defineCommand, type GlobalOptions, textOption, UsageError } from '../command';
import { table } from '../output/table';
import { indent, showPlain } from '../output/terminal';
import { PROJECT_OPTION, rootOf, workspaceOf } from './open';

const flag = (describe: string) => ({ type: 'boolean', describe }) as const;

const showLines = (args: GlobalOptions, result: object, lines: (string | false)[]) =>
  showPlain(args, result, lines.filter(Boolean).join('\n'));

function requireOneMode({ dryRun, apply }: { dryRun?: boolean; apply?: boolean }): void {
  if (Boolean(dryRun) === Boolean(apply)) throw new UsageError('give exactly one of --dry-run and --apply');
}

export const initCommand = defineCommand({
  command: 'init',
  describe: 'Set a repository up for scoped work',
  builder: (yargs) =>
    yargs
      .options({
        project: PROJECT_OPTION,
        update: flag('Bring the built-in roles up to date, but for those that you edited'),
        recover: flag('Finish an init that was interrupted'),
      })
      .example('foundry init', ''),
  async handler(args) {
    const { initWorkspace } = await import('#operations/scoped/install/init');
    const done = await initWorkspace(await workspaceOf(args), args);
    showLines(args, done, [
      done.written.length > 0
        ? `Wrote ${done.written.join(', ')} in ${done.project}.`
        : `${done.project} is already set up.`,
      !args.update && '`foundry setup --dry-run` proposes checks, and `foundry work start` begins a change.',
    ]);
  },
});

export const migrateCommand = defineCommand({
  command: 'migrate',
  describe: "Take over an earlier runtime's workspace",
  builder: (yargs) =>
    yargs
      .options({
        project: PROJECT_OPTION,
        'dry-run': flag('Show what --apply would do'),
        apply: flag('Back the workspace up, and migrate it'),
        recover: flag('With --apply, finish a migration that was interrupted'),
      })
      .example('foundry migrate --dry-run', ''),
  async handler(args) {
    requireOneMode(args);
    if (args.recover && !args.apply) throw new UsageError('--recover needs --apply');
    const { migrateWorkspace } = await import('#operations/scoped/install/migrate');
    const report = await migrateWorkspace(
      await workspaceOf(args),
      args.recover ? 'recover' : args.apply ? 'apply' : 'dry_run',
    );
    const { project, status, backup, backed_up_files, archived, written } = report;
    if (status === 'already_current') return showLines(args, report, [`${project} needs no migration.`]);
    const steps = [
      ['back up', `${plural(backed_up_files, 'file')} to ${backup ?? 'a private folder beside the project'}`],
      ...archived.map(({ from, to }) => ['archive', `${from} as ${to}`]),
      ...written.map((path) => ['write', path]),
    ];
    showLines(args, report, [
      `${args.apply ? 'Migrated' : 'Would migrate'} ${project}:`,
      indent(table(steps), 2),
      'Archived runs and products can be read, but not resumed, and count as no approval.',
    ]);
  },
});

export const setupCommand = defineCommand({
  command: 'setup',
  describe: "Propose checks from a project's own scripts, and save them",
  builder: (yargs) =>
    yargs
      .options({
        project: PROJECT_OPTION,
        'dry-run': flag('Show the proposal and its revision'),
        apply: flag('Save it in .foundry/project.json'),
        revision: textOption('With --apply, the revision that --dry-run showed'),
      })
      .example('foundry setup --dry-run', ''),
  async handler(args) {
    requireOneMode(args);
    if (Boolean(args.apply) !== (args.revision !== undefined))
      throw new UsageError('--apply and --revision go together');
    const { applySetup, previewSetup } = await import('#operations/scoped/setup');
    const root = await rootOf(args.project);
    const setup = await (args.revision === undefined ? previewSetup(root) : applySetup(root, args.revision));
    const rows = [...setup.existing, ...setup.checks].map(({ name, command, inputs = [] }, index) => [
      index < setup.existing.length ? 'kept' : args.apply ? 'added' : 'proposed',
      name,
      commandText(command),
      inputs.join(' '),
    ]);
    const next = args.apply
      ? 'Saved. No check was run.'
      : `To save this: foundry setup --apply --revision ${setup.revision}`;
    showLines(args, setup, [
      rows.length > 0 && table(rows, ['', 'CHECK', 'COMMAND', 'INPUTS']),
      setup.blockers[0] ?? (setup.checks.length > 0 ? next : 'There is nothing to add.'),
    ]);
  },
});
