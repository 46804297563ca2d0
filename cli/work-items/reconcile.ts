import type { Payloads } from '#domain/events/catalogue';
import { SYSTEM_PROJECT } from '#domain/events/event';
import { shortCommit } from '#domain/text';
import { withDaemon } from '../client/connect';
import { defineCommand, textOption } from '../command';
import { table } from '../output/table';
import { indent, plainLine, print, printJson } from '../output/terminal';
import { projectNamed } from '../registry/lookup';
import { runWorkflow } from '../runs/follow';

export const reconcileCommand = defineCommand({
  command: 'reconcile',
  describe: 'Settle open items whose work is on trunk, and report strays',
  builder: (yargs) =>
    yargs.option('project', textOption('Only this project')).example('foundry reconcile --project myapp', ''),
  handler: (args) =>
    withDaemon(args, async (daemon) => {
      const project = args.project === undefined ? SYSTEM_PROJECT : await projectNamed(daemon, args.project);
      const root = { eventType: 'work_reconcile_started', project, endsWith: 'work_reconcile_completed' };
      const { item, ending } = await runWorkflow<Payloads['work_reconcile_completed']>(
        daemon,
        root,
        args.json === true,
      );
      if (item.state !== 'landed') process.exitCode = 1;
      const { settled = [], findings = [] } = ending;
      if (args.json) return printJson({ id: item.id, ...ending, settled, findings });
      const rows = [
        ...settled.map((each) => [
          each.project,
          'settled',
          `${each.item_id} is on trunk as ${shortCommit(each.commit)}`,
        ]),
        ...findings.map((each) => [each.project, each.kind.replaceAll('_', ' '), each.detail]),
      ];
      if (rows.length > 0) print(`${indent(table(rows), 2)}\nNothing was deleted.`);
      else print(item.state === 'landed' ? 'The ledger and git agree.' : plainLine(item.reason));
    }),
});
