// The owner's answers to an open item. Each is bound to the settlement that was shown, so a stale one is refused.

import { asksQuestion } from '#domain/dashboard/item-wording';
import { isWritten, type LineComment } from '#domain/dashboard/review';
import type { WorkItem } from '#proto/foundry';
import { call, ORIGIN, type RequestOf } from '../api/calls';
import { readDraft, unsentWordsAbout, writeDraft } from '../api/drafts';
import type { Fields } from '../parts/form';

/** Names the question, which is another each time that the item settles. */
export const questionKey = ({ id, settled_at }: WorkItem) => `answer ${id} ${settled_at}`;

export const reviewKey = ({ id }: WorkItem) => `review ${id}`;
export const commentsKey = (id: string) => `comments on ${id}`;

/** An answer from another page would leave these behind, and the agent would never hear of them. */
function assertNoUnsentReview(item: WorkItem): void {
  const hasComments = readDraft<LineComment[]>(commentsKey(item.id))?.some(isWritten);
  if (hasComments || unsentWordsAbout(reviewKey(item)).length > 0)
    throw new Error('You have not sent what you wrote on its review page. Send or remove that there first.');
}

export const answering = ({ id, settled_at }: WorkItem) => ({
  id,
  as_of: settled_at,
  operator_origin: ORIGIN,
});

export const mayResume = (item: WorkItem) =>
  item.commands.includes('resume') && (item.kind !== 'workflow' || Boolean(item.preservation_ref));

export const optionsIn = (field: Fields) => ({
  agent_provider: field('agent'),
  review_provider: field('reviewer'),
  max_usd: Number(field('max_usd')) || undefined,
  max_tokens: Number(field('max_tokens')) || undefined,
});

export async function resume(item: WorkItem, note: string, options: RequestOf<'resumeWorkItem'> = {}) {
  assertNoUnsentReview(item);
  const changesSomething = Object.values(options).some(Boolean);
  if (note === '' && asksQuestion(item)) throw new Error('Choose or write your decision first.');
  if (note === '' && !changesSomething && (item.land_blocked === 'awaiting_approval' || item.pushed_branch))
    throw new Error('Write what the agent is to change first.');
  // Without work to carry on, only a note starts it afresh.
  const orElse = item.preservation_ref || item.ci ? '' : 'Try again.';
  await call('resumeWorkItem', { ...options, ...answering(item), note: note || orElse });
}

export async function approve(item: WorkItem) {
  assertNoUnsentReview(item);
  await call('landWorkItem', { ...answering(item), revision: item.revision });
}

const reopen = ({ id }: WorkItem) => call('reopenWorkItem', { id, operator_origin: ORIGIN });

/** Closes the whole lineage. Returns the way to take that back, with the words that had been typed. */
export async function close(item: WorkItem, note: string) {
  const draft = readDraft(questionKey(item));
  const request = { ...answering(item), reason: note || 'closed in the dashboard', whole_lineage: true };
  await call('closeWorkItem', request);
  return async () => {
    await reopen(item);
    writeDraft(questionKey(item), draft);
  };
}
