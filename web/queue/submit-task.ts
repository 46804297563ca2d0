import { EFFORTS } from '#domain/agents/provider';
import type { Attachment } from '#domain/tasks/attachments';
import { saysWhatToDo, taskRequestOf } from '#domain/tasks/submission';
import { call, ORIGIN } from '../api/calls';
import { fingerprintOf } from '../api/fingerprint';
import type { Fields } from '../parts/form';

/** An item's id, the start of one, or the address of its page. */
async function itemIdFor(given: string): Promise<string> {
  const id_prefix = /\/items\/([^/?#]+)/.exec(given)?.[1] ?? given;
  return (await call('findWorkItem', { id_prefix })).item?.id ?? given;
}

/** The fields have the names of the options of `foundry task`. One draft with one content is queued once, however often it is sent. */
export async function submitTask(field: Fields, attachments: readonly Attachment[], draftId: string) {
  const text = (name: string) => field(name) || undefined;
  const number = (name: string) => (field(name) ? Number(field(name)) : undefined);
  const list = (name: string) =>
    text(name)
      ?.split(/[\s,]+/)
      .filter(Boolean);
  const [project, description, issue, after] = [
    field('project'),
    field('description'),
    number('issue'),
    list('after'),
  ];
  if (!saysWhatToDo(description, issue, text('loop'))) throw new Error('Say what the agent is to do first.');
  if (!project) throw new Error('Choose a project first.');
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
    idempotency_key: text('idempotency-key') ?? `${draftId}-${fingerprintOf(content)}`,
  });
  // The task is queued, so a failure to ask this fails nothing.
  const limit = request.max_usd
    ? await call('checkDollarLimit', { work_item_id: id }).catch(() => {})
    : undefined;
  return { id, duplicate, warnings: limit?.warnings ?? [] };
}
