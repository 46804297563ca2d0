import type { Effort } from '../agents/provider';
import type { Issue } from '../deliveries/issues';
import { invalid, precondition } from '../errors';
import type { Attachment } from './attachments';
import type { TaskRequest } from './request';

/** What a person has chosen for a task, at the command line or in the dashboard. What they named has been looked up. */
export interface TaskChoices {
  project: string;
  description: string;
  origin: string;
  issue: Issue | undefined;
  loop: string | undefined;
  attachments: readonly Attachment[];
  approve: boolean;
  agent: string | undefined;
  reviewer: string | undefined;
  model: string | undefined;
  effort: Effort | undefined;
  priority: number | undefined;
  onto: string | undefined;
  base: string | undefined;
  labels: string[] | undefined;
  max_usd: number | undefined;
  max_tokens: number | undefined;
  depends_on: string[] | undefined;
  not_before: string | undefined;
}

/** An issue or a loop says what is to be done, if the description does not. */
export const saysWhatToDo = (description: string, issue: unknown, loop: unknown) =>
  description.trim() !== '' || issue !== undefined || loop !== undefined;

/** The options that name something in one project, and so cannot go with several. */
export const ONE_PROJECT_ONLY = ['issue', 'loop', 'base'] as const;

/** Names with commas between them, each once, or `all`. They have yet to be looked up. */
export function projectsAmong(given: string, registered: readonly string[]): string[] {
  if (given.trim().toLowerCase() === 'all') {
    if (registered.length === 0) throw precondition('no project is registered; add one first');
    return [...registered];
  }
  const names = given.split(',').flatMap((name) => name.trim() || []);
  if (names.length === 0) throw invalid('no project is named; give names with commas between them, or all');
  return [...new Set(names)];
}

/** One key stands for a task in each of several projects, so a repeat may name more of them, or fewer. */
export const keyWithin = (project: string, key: string) => `${key} in ${project}`;

/** Anyone may have written an issue, so none of its text goes where the agent takes its orders. */
export const issuePrompt = ({ number }: Issue, description = '') =>
  `Resolve issue #${number}, which is quoted below.\n\n${description}`.trim();

/** The payload of the event that queues it. */
export function taskRequestOf(choices: TaskChoices): TaskRequest & { project: string } {
  const { description, issue, attachments } = choices;
  return {
    project: choices.project,
    workflow: 'task',
    prompt: issue ? issuePrompt(issue, description) : description,
    operator_origin: choices.origin,
    agent_provider: choices.agent,
    review_provider: choices.reviewer,
    agent_model: choices.model,
    agent_effort: choices.effort,
    queue_priority: choices.priority,
    onto_branch: choices.onto,
    needs_approval: choices.approve || undefined,
    attached_files:
      attachments.length > 0 ? attachments.map(({ name, sha256 }) => ({ name, sha256 })) : undefined,
    base_ref: choices.base,
    memory_loop: choices.loop,
    worker_labels: choices.labels,
    max_usd: choices.max_usd,
    max_tokens: choices.max_tokens,
    github_issue: issue,
    not_before: choices.not_before,
    depends_on: choices.depends_on,
  };
}
