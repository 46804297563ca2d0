import { EFFORTS } from '#domain/agents/provider';
import { messageOf } from '#domain/errors';
import type { Attachment } from '#domain/tasks/attachments';
import {
  keyWithin,
  ONE_PROJECT_ONLY,
  projectsAmong,
  saysWhatToDo,
  taskRequestOf,
} from '#domain/tasks/submission';
import { findNamed } from '#domain/text';
import { call, ORIGIN } from '../api/calls';
import { fingerprintOf } from '../api/fingerprint';
import type { Fields } from '../parts/form';

/** An item's id, the start of one, or the address of its page. */
async function itemIdFor(given: string): Promise<string> {
  const id_prefix = /\/items\/([^/?#]+)/.exec(given)?.[1] ?? given;
  return (await call('findWorkItem', { id_prefix })).item?.id ?? given;
}

const LABELS = { issue: 'GitHub issue', loop: 'Open loop', base: 'Carry on from' };

/** A wrong name refuses all of them, before any is queued. */
async function projectsOf(field: Fields): Promise<string[]> {
  if (!field('each')) {
    if (!field('project')) throw new Error('Choose a project first.');
    return [field('project')];
  }
  const option = ONE_PROJECT_ONLY.find((name) => field(name));
  if (option)
    throw new Error(`"${LABELS[option]}" names something in one project; clear it, or "Several projects".`);
  const { projects } = await call('registryList', {});
  const named = projectsAmong(
    field('each'),
    projects.map(({ name }) => name),
  );
  return named.map(
    (name) =>
      findNamed(
        projects,
        name,
        (hint) => new Error(`No project is called "${name}"${hint}. Nothing was queued.`),
      ).name,
  );
}

/** If one project refuses, the others still get their task, and sending the draft again queues only what is missing. */
export async function submitTasks(field: Fields, attachments: readonly Attachment[], draftId: string) {
  if (!saysWhatToDo(field('description'), field('issue') || undefined, field('loop') || undefined))
    throw new Error('Say what the agent is to do first.');
  const queued: Awaited<ReturnType<typeof submitTask>>[] = [];
  const refusals: string[] = [];
  for (const project of await projectsOf(field)) {
    try {
      queued.push(await submitTask(project, field, attachments, draftId));
    } catch (error) {
      if (!field('each')) throw error;
      refusals.push(`Not queued for ${project}: ${messageOf(error)}.`);
    }
  }
  if (refusals.length === 0) return queued;
  const others = queued.length > 0 ? [`Queued for ${queued.map(({ project }) => project).join(', ')}.`] : [];
  throw new Error([...others, ...refusals].join(' '));
}

/** The fields have the names of the options of `foundry task`. One draft with one content is queued once, however often it is sent. */
async function submitTask(
  project: string,
  field: Fields,
  attachments: readonly Attachment[],
  draftId: string,
) {
  const text = (name: string) => field(name) || undefined;
  const number = (name: string) => (field(name) ? Number(field(name)) : undefined);
  const list = (name: string) =>
    text(name)
      ?.split(/[\s,]+/)
      .filter(Boolean);
  const [description, issue, after, key] = [
    field('description'),
    number('issue'),
    list('after'),
    text('idempotency-key'),
  ];
  const request = taskRequestOf({
    project,
    description,
    origin: field('origin') ? `${ORIGIN}: ${field('origin')}` : ORIGIN,
    issue: issue === undefined ? undefined : await call('getIssue', { project, number: issue }),
    loop: text('loop'),
    attachments,
    approve: field('approve') !== '',
    agent: text('agent'),
    reviewer: text('reviewer'),
    model: text('model'),
    effort: EFFORTS.find((effort) => effort === field('effort')),
    priority: number('priority'),
    onto: text('onto'),
    base: text('base'),
    labels: list('labels'),
    max_usd: number('max-usd'),
    max_tokens: number('max-tokens'),
    depends_on: after && (await Promise.all(after.map(itemIdFor))),
    not_before: text('not-before') && new Date(field('not-before')).toISOString(),
  });
  const throttle = field('throttle') ? 1 : 0;
  // An issue may be edited between two tries.
  const content = JSON.stringify({ ...request, github_issue: issue, throttle });
  const { work_item_id: id, duplicate } = await call('emit', {
    event_type: 'execution_requested',
    project,
    payload_json: JSON.stringify(request),
    throttle,
    refuse_unknown: true,
    idempotency_key:
      (key && field('each') ? keyWithin(project, key) : key) ?? `${draftId}-${fingerprintOf(content)}`,
  });
  // The task is queued, so a failure to ask this fails nothing.
  const limit = request.max_usd
    ? await call('checkDollarLimit', { work_item_id: id }).catch(() => {})
    : undefined;
  return { project, id, duplicate, warnings: limit?.warnings ?? [] };
}
