import { paragraphs } from '#domain/markdown';
import type { WorkContext } from '#domain/scoped/context';
import type { prepareAssignment } from '#operations/scoped/specialists';
import { fields, section, table } from '../output/table';
import { plain, plainLine } from '../output/terminal';

export const describeNext = ({ next_action: { kind, reason, command } }: WorkContext) =>
  plainLine(
    kind === 'none' ? reason : command ? `Next: ${command}. ${reason}` : `Next: ${kind}, since ${reason}`,
  );

export function describeContext(context: WorkContext): string {
  const { run, preparation, evidence, review, tasks, blockers } = context;
  if (!run) return describeNext(context);
  return paragraphs(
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
    section(
      'Tasks',
      table(tasks.map(({ id, status, role, title, caveat = '' }) => [id, status, role, title, caveat])),
    ),
    section('Checks, as they last ran', table(evidence.checks.map(({ name, status }) => [name, status]))),
    section('Before it can be completed', table(blockers.map((blocker) => [blocker]))),
    describeNext(context),
  );
}

export function describeAssignment(assignment: Awaited<ReturnType<typeof prepareAssignment>>): string {
  const { stage, role, request, boundary, scope, inputs, output_schema, submit } = assignment;
  const json = (value: unknown) => JSON.stringify(value, null, 2);
  return plain(
    paragraphs(
      `# The ${stage} assignment, for ${role.name} (${role.sandbox})`,
      request,
      boundary,
      `## Role\n\n${role.instructions}`,
      `## Specification\n\n${scope.specification.content}`,
      `## Scope\n\n${json({ ...scope, specification: scope.specification.path })}`,
      `## Inputs\n\n${json(inputs)}`,
      output_schema !== null && `## Output schema\n\n${json(output_schema)}`,
      `Submit with: ${submit.command}`,
    ),
  );
}
