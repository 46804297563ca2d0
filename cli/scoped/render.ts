import type { WorkContext } from '#domain/scoped/context';
import type { prepareAssignment } from '#operations/scoped/specialists';
import { fields, table } from '../output/table';
import { colors, indent, plain, plainLine } from '../output/terminal';

export const describeNext = ({ next_action: { kind, reason, command } }: WorkContext) =>
  plainLine(
    kind === 'none' ? reason : command ? `Next: ${command}. ${reason}` : `Next: ${kind}, since ${reason}`,
  );

export function describeContext(context: WorkContext): string {
  const { run, preparation, evidence, review, tasks, blockers } = context;
  if (!run) return describeNext(context);
  const part = (title: string, rows: string[][]) =>
    rows.length > 0 && `${colors.bold(title)}\n${indent(table(rows), 2)}`;
  return [
    fields({
      Run: `${run.id} (${run.status})`,
      Specification: context.specification?.path,
      Research: preparation?.research.status,
      Design: preparation?.design.status,
      Approval: context.scope_approval,
      Coverage: context.requirements_coverage,
      Evidence: [evidence.status, evidence.receipt, evidence.reason].filter(Boolean).join(', '),
      Review: review.status !== 'not_required' && review.status,
      Branch: context.dispatch?.branch,
      Handoff: context.handoff ?? undefined,
    }),
    part(
      'Tasks',
      tasks.map(({ id, status, role, title, caveat = '' }) => [id, status, role, title, caveat]),
    ),
    part(
      'Checks, as they last ran',
      evidence.checks.map(({ name, status }) => [name, status]),
    ),
    part(
      'Before it can be completed',
      blockers.map((blocker) => [blocker]),
    ),
    describeNext(context),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function describeAssignment(assignment: Awaited<ReturnType<typeof prepareAssignment>>): string {
  const { stage, role, request, boundary, scope, inputs, output_schema, submit } = assignment;
  const json = (value: unknown) => JSON.stringify(value, null, 2);
  return plain(
    [
      `# The ${stage} assignment, for ${role.name} (${role.sandbox})`,
      request,
      boundary,
      `## Role\n\n${role.instructions}`,
      `## Specification\n\n${scope.specification.content}`,
      `## Scope\n\n${json({ ...scope, specification: scope.specification.path })}`,
      `## Inputs\n\n${json(inputs)}`,
      output_schema && `## Output schema\n\n${json(output_schema)}`,
      `Submit with: ${submit.command}`,
    ]
      .filter(Boolean)
      .join('\n\n'),
  );
}
