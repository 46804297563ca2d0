import { describeHold } from '#domain/dependencies/exceptions';
import { labelOf } from '#domain/dependencies/lockfiles';
import type { ClassifiedDependency } from '#domain/dependencies/plan';
import { precondition } from '#domain/errors';
import type { Payloads } from '#domain/events/catalogue';
import { paragraphs } from '#domain/markdown';
import { UPDATE_POLICIES } from '#domain/registry/project';
import { choose } from '#domain/registry/registration';
import { withDaemon } from '../client/connect';
import { defineCommand, textOption } from '../command';
import { table } from '../output/table';
import { plainLine, show } from '../output/terminal';
import { projectNamed } from '../registry/lookup';
import { runWorkflow } from '../runs/follow';

export const depsCommand = defineCommand({
  command: 'deps <project>',
  describe: "Preview the updates of a project's npm or pnpm dependencies",
  builder: (yargs) =>
    yargs
      .positional('project', {
        type: 'string',
        demandOption: true,
        describe: 'A registered name; its trunk is read',
      })
      .option('policy', textOption(`Instead of the project's: ${UPDATE_POLICIES.join(', ')}`))
      .example('foundry deps myapp --policy major', ''),
  handler(args) {
    const payload =
      args.policy === undefined ? {} : { policy: choose('policy', UPDATE_POLICIES, args.policy) };
    return withDaemon(args, async (daemon) => {
      const project = await projectNamed(daemon, args.project);
      const { item, ending } = await runWorkflow<Payloads['dependency_preview_completed']>(
        daemon,
        {
          eventType: 'dependency_preview_requested',
          project,
          endsWith: 'dependency_preview_completed',
          payload,
        },
        args.json === true,
      );
      const { policy, dependencies, holds, warnings = [] } = ending;
      if (!dependencies) throw precondition(item.reason);
      const rows = dependencies.map((each) => [
        labelOf(each),
        ...[each.locked, each.newest_in_range, each.newest_non_major, each.newest_major].map(
          (cell) => cell ?? '-',
        ),
        describeDecision(each),
      ]);
      const head = [
        'PACKAGE',
        'LOCKED',
        'IN RANGE',
        'NON-MAJOR',
        'MAJOR',
        `UNDER POLICY ${policy?.toUpperCase()}`,
      ];
      show(
        args,
        { project, policy, dependencies, holds, warnings },
        paragraphs(
          rows.length > 0 ? table(rows, head) : 'It has no direct dependency.',
          warnings.map((warning) => `Note: ${plainLine(warning)}`).join('\n'),
        ),
      );
    });
  },
});

function describeDecision({
  status,
  unclassified,
  update_to,
  major_to,
  fix,
  hold,
}: ClassifiedDependency): string {
  if (status === 'not_classified') return `not classified: ${unclassified}`;
  const parts = [
    update_to && `update to ${update_to}`,
    fix && `${fix.to} fixes ${fix.advisories.join(', ')}`,
    major_to && `a task for ${major_to}`,
    hold && describeHold(hold),
  ];
  return parts.filter(Boolean).join('; ') || (status === 'outdated' ? 'stays' : 'up to date');
}
