import { messageOf, precondition } from '#domain/errors';
import { textAt } from '#domain/json';
import { isOpen } from '#domain/work-items/work-item';
import { itemIdOf, jobIdOf, jobStateOf } from '#domain/workers/jobs';
import type { Context } from '#operations/context';
import { closeWorkItem } from '#operations/work-items/close';
import { cancelWorkItem } from '#operations/work-items/owner-actions';
import { resumeWorkItem } from '#operations/work-items/resume';

export const ORIGIN = 'Bull Board';

/** The commands for what Bull Board could do only in Redis, by the name of its action. */
const COMMANDS: Record<string, string> = {
  add: '`foundry task`',
  retry: '`foundry queue resume` for each item',
  promote: '`foundry queue release` or `foundry pacing set`',
  concurrency: '`foundry pacing set --max-running`',
  'rate-limit': '`foundry pacing set --starts-per-hour`',
  'job-schedulers': '`foundry sentinel`',
  'update-data': '`foundry queue cancel`, and then `foundry task`',
  delay: '`foundry queue hold`',
  priority: '`foundry queue hold` on the items ahead of it',
};
const TO_REMOVE = '`foundry queue cancel` or `foundry queue close` for each item';

/** Carries out a write of Bull Board's in the ledger, or refuses it. The lane then follows the ledger. */
export async function applyBoardAction(context: Context, route: string, params: unknown): Promise<void> {
  const jobId = textAt(params, 'jobId');
  const action = /\/:queueName\/(?::jobId\/)?([\w-]+)/.exec(route)?.[1] ?? '';
  if (jobId === undefined || (action !== 'retry' && action !== 'clean'))
    throw precondition(`Foundry keeps this in its files; use ${COMMANDS[action] ?? TO_REMOVE}`);
  const item = context.ledger.read((ledger) => ledger.get(itemIdOf(jobId)));
  if (!item || jobIdOf(item) !== jobId || item.lane !== textAt(params, 'queueName'))
    throw precondition('this job is not the current one of any item; `foundry queue` lists them');
  const request = { id: item.id, operator_origin: ORIGIN };
  if (action === 'retry')
    await resumeWorkItem(context, { ...request, note: '', depends_on: [], not_before: '' }).catch((error) => {
      throw precondition(`\`foundry queue resume ${item.id}\` failed: ${messageOf(error)}`);
    });
  else if (jobStateOf(item) === 'completed')
    throw precondition(
      `this job only records a result, which \`foundry queue show ${item.id}\` gives; it goes by itself`,
    );
  else if (isOpen(item)) await closeWorkItem(context, { ...request, reason: 'removed in Bull Board' });
  else await cancelWorkItem(context, request);
}
