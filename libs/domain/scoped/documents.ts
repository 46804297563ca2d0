import { commandText, type Gate } from '../gates/gate';
import { bullets, fenced, markdownFacts, markdownText, paragraphs } from '../markdown';
import type { Artifacts } from './artifacts';
import type { Observed } from './context';
import { selectedRoles } from './contract';
import type { Plan } from './plan';
import { designMarkdown } from './preparation/design';
import { researchMarkdown } from './preparation/research';
import { visualMarkdown } from './preparation/visual';
import type { Scope } from './scope';

// The two documents that an owner reads: the scope before approving it, and the handoff at the end.

type Section = [title: string, body: string | undefined | false];

const page = (title: string, lead: string, sections: readonly Section[]) =>
  `${[`# ${title}`, lead, ...sections.flatMap(([heading, body]) => (body ? `## ${heading}\n\n${body}` : []))].join('\n\n')}\n`;

/** A command is shown exactly, with what a terminal would hide spelt out. */
const exactly = (text: string) =>
  fenced(text.replace(/[^\P{Cc}\n\t]|\p{Cf}/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`));

function checkSection({
  name,
  required,
  command,
  fix_command,
  cwd,
  timeout,
  inputs,
  environment,
  test_report,
}: Gate): string {
  const settings = markdownFacts({
    Runs: `in ${cwd}, for at most ${timeout} s`,
    Inputs: inputs?.join(', '),
    Variables: environment?.join(', '),
    'Test report': test_report,
  });
  const fix =
    fix_command === undefined
      ? ''
      : `\n\nIts fix, which only workers run:\n\n${exactly(commandText(fix_command))}`;
  return `### ${markdownText(name)}${required ? '' : ' (optional)'}\n\n${exactly(commandText(command))}\n\n${settings}${fix}`;
}

function planSection(
  { tasks, planner_role, reviewer_role, ui_builder_role }: Plan,
  doneWith: (id: string) => string | undefined,
): string {
  const parts = tasks.map(({ id, title, instructions, role, criteria, depends_on = [] }) => {
    const facts = markdownFacts({
      Role: role,
      Criteria: criteria.join(', '),
      After: depends_on.join(', '),
      'Done with': doneWith(id),
    });
    return `### ${id}: ${markdownText(title)}\n\n${facts}\n\n${exactly(instructions)}`;
  });
  return [
    markdownFacts({ Planner: planner_role, 'Interface builder': ui_builder_role, Reviewer: reviewer_role }),
    ...parts,
  ].join('\n\n');
}

function scopeSections(
  { contract }: Scope,
  { sources, research, design }: Artifacts,
  doneWith: (id: string) => string | undefined,
): Section[] {
  const criteria = contract.criteria.map(
    ({ id, requirement, checks = [] }) => `${id}: ${requirement} (checks: ${checks.join(', ') || 'none'})`,
  );
  const copies = design.value?.files.map(({ original, path }) => `${original} is frozen as ${path}`) ?? [];
  return [
    ['Criteria', bullets(criteria)],
    [
      'Research',
      research.value && sources.value && researchMarkdown(research.value.report, sources.value.report),
    ],
    ['Plan', contract.plan && planSection(contract.plan, doneWith)],
    ['Design', design.value && paragraphs(designMarkdown(design.value.report), bullets(copies))],
  ];
}

export const selectedPolicies = ({ contract, roles }: Scope) =>
  roles.filter(({ name }) => selectedRoles(contract).includes(name));

export function scopeDocument(
  { facts: { run, spec, artifacts }, assessment }: Observed,
  scope: Scope,
): string {
  const policies = selectedPolicies(scope).map(
    ({ name, sandbox, instructions }) => `### ${markdownText(name)} (${sandbox})\n\n${exactly(instructions)}`,
  );
  const lead = markdownFacts({
    Run: run.id,
    Specification: run.spec,
    Contract: run.contract,
    Approval: assessment.approval,
  });
  return page(`Scope of ${run.slug}`, lead, [
    ['Role policies', policies.join('\n\n')],
    ['Specification', exactly(spec.value?.trimEnd() ?? '')],
    ...scopeSections(scope, artifacts, () => undefined),
    ['Checks', scope.gates.map(checkSection).join('\n\n')],
  ]);
}

const LIMITS =
  'The receipt shows that the configured checks passed on these files. The review, the images and who made them are as the host reported. None of this is your acceptance, and nothing was committed or published.';

/** `link` gives the way from the handoff to a file of the project. */
export function handoffDocument(
  { facts, assessment }: Observed,
  completedAt: string,
  link: (path: string) => string,
): string {
  const { run, approval, receipt, review, artifacts } = facts;
  const { scope, tasks } = assessment;
  const report = scope?.contract.plan && review.value?.report;
  const design = artifacts.design.value;
  const lead = markdownFacts({
    Run: run.id,
    Completed: completedAt,
    Specification: `${run.spec} (${facts.spec.sha256})`,
    Approval: approval.value
      ? `${approval.value.revision}, ${approval.value.method}, ${approval.value.approved_at}`
      : 'not recorded',
    Receipt: `${receipt.value?.id}, on tree ${receipt.value?.tree}`,
  });
  const checks = (receipt.value?.checks ?? []).map(
    ({ name, command, required, passed }) =>
      `${name} ${passed ? 'passed' : 'failed'}${required ? '' : ' (optional)'}: ${command}`,
  );
  const judged = report && [
    ...report.criteria.map(({ id, assessment, observation }) => `${id}, ${assessment}: ${observation}`),
    ...report.findings.map(({ criterion, message }) => `Finding on ${criterion}: ${message}`),
  ];
  return page(`Handoff of ${run.slug}`, `${lead}\n\n${LIMITS}`, [
    ['Checks', bullets(checks)],
    ['Caveats', bullets(tasks.flatMap(({ id, caveat }) => (caveat ? `${id}: ${caveat}` : [])))],
    ['Review', report && judged && `Summary: ${markdownText(report.summary)}\n\n${bullets(judged)}`],
    [
      'Baseline and result',
      design &&
        report?.visual &&
        visualMarkdown({
          design: design.report,
          visual: report.visual,
          baselines: design.files,
          finals: review.value?.files ?? [],
          link,
        }),
    ],
    ...(scope
      ? scopeSections(scope, artifacts, (id) => tasks.find((task) => task.id === id)?.receipt ?? undefined)
      : []),
  ]);
}
