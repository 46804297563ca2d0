import { campaignOf } from '../campaigns/cycles';
import { newRootEvent } from '../events/event';
import { eventIdFor } from '../ids';
import { limitsFrom } from '../spend/budget';
import type { TaskRequest } from '../tasks/request';
import { listSome, oneLine, plural, truncate } from '../text';
import { compareTimes } from '../time';
import { admit } from '../work-items/admission';
import { type ItemChange, itemEvent } from '../work-items/lifecycle';
import { awaitsRetry } from '../work-items/retry';
import { inheritedRequest } from '../work-items/successors';
import { isSettled, type WorkItem } from '../work-items/work-item';
import { awaitsMerge, type Delivered, deliveryReason, withDelivery, withReason } from './delivery';

const LONGEST_FEEDBACK = 48 * 1024;

export interface CiResult {
  name: string;
  outcome: 'pending' | 'passed' | 'failed';
  detail: string;
}

export interface Review {
  id: number;
  author: string;
  state: string;
  body: string;
}

/** Something on a pull request that asks for more work. Its key tells whether it has been answered. */
export interface Feedback {
  key: string;
  summary: string;
  text: string;
}

/** One look at an open pull request. `trouble` is why part of it could not be read. */
export interface News {
  feedback: Feedback[];
  trouble?: string;
}

/** It waits for every run on the commit, so that one follow-up sees all that failed. */
export function redCi(head: string, results: readonly CiResult[]): Feedback[] {
  const failed = results.filter(({ outcome }) => outcome === 'failed');
  if (failed.length === 0 || results.some(({ outcome }) => outcome === 'pending')) return [];
  const share = Math.floor(LONGEST_FEEDBACK / 2 / failed.length);
  return [
    {
      key: `ci:${head}`,
      summary: `CI failed: ${listSome(
        failed.map(({ name }) => oneLine(name, 60)),
        3,
      )}`,
      text: failed
        .map(({ name, detail }) => `CI check "${name}" failed.\n${truncate(detail, share)}`.trim())
        .join('\n\n'),
    },
  ];
}

/** Each reviewer's last word, if that asks for changes. A mere comment withdraws nothing. */
export function standingRequests(reviews: readonly Review[]): Review[] {
  const decisive = reviews.filter(({ state }) =>
    ['APPROVED', 'CHANGES_REQUESTED', 'DISMISSED'].includes(state),
  );
  const last = new Map(decisive.map((review) => [review.author, review]));
  return [...last.values()].filter(({ state }) => state === 'CHANGES_REQUESTED');
}

export const reviewKey = ({ id }: Review) => `review:${id}`;

export function requestedChanges(review: Review, comments: readonly string[]): Feedback {
  const summary = `${review.author} requested changes`;
  return {
    key: reviewKey(review),
    summary,
    text: [`${summary}.`, review.body, ...comments].filter(Boolean).join('\n\n'),
  };
}

/** What unanswered feedback leads to: a task on the same branch or, at the bound, a word to the owner. */
export function answerFeedback(
  item: Delivered,
  followUps: readonly WorkItem[],
  { feedback, trouble }: News,
  most: number,
  now: number,
): ItemChange[] {
  if (!followUps.every(isSettled) || followUps.some(awaitsRetry)) return [];
  const { delivery } = item.disposition;
  const { answered = [], follow_ups = 0 } = delivery;
  const open = feedback.filter(({ key }) => !answered.includes(key));
  const reason = deliveryReason(delivery, trouble);
  const last = followUps.toSorted((a, b) => compareTimes(a.submitted_at, b.submitted_at)).at(-1);
  if (open.length > 0 && follow_ups < most) return startFollowUp(item, last, open, now);
  if (open.length > 0)
    return withReason(
      item,
      `${reason} needs you after ${plural(follow_ups, 'follow-up')}: ${summaryOf(open)}`,
      now,
    );
  const failed = last && !awaitsMerge(last) ? ` needs you: its follow-up ${last.id} is ${last.state}` : '';
  return withReason(item, reason + failed, now);
}

const summaryOf = (feedback: readonly Feedback[]) => feedback.map(({ summary }) => summary).join('; ');

/** Its budget is the one that the owner last gave, which may have been to the `last` follow-up. */
function startFollowUp(
  item: Delivered,
  last: WorkItem | undefined,
  open: readonly Feedback[],
  now: number,
): ItemChange[] {
  const { delivery } = item.disposition;
  const { answered = [], follow_ups = 0 } = delivery;
  const inherited = inheritedRequest(item, item.id);
  const payload: TaskRequest = {
    ...inherited,
    // An agent answers the feedback, whatever made the work.
    flow_run: undefined,
    graph_refresh: undefined,
    undoes_work: undefined,
    agent_provider: item.provider ?? inherited.agent_provider,
    ...limitsFrom([last, item]),
    follow_up_feedback: truncate(open.map(({ text }) => text).join('\n\n'), LONGEST_FEEDBACK),
  };
  const draft = {
    event_type: 'execution_requested',
    project: item.project,
    source: { kind: 'work_item', ref: item.id },
    payload,
  } as const;
  const root = { ...newRootEvent(draft, now), id: eventIdFor(`follow-up ${follow_ups + 1} of ${item.id}`) };
  const child = {
    ...admit(root, () => item.provider ?? '', now).item,
    objective: `Follow up on #${delivery.pull_request?.number}: ${summaryOf(open)}`,
    lane: item.lane,
    campaign: campaignOf(item) ?? item.for_campaign,
  };
  const parent = withDelivery(item, {
    answered: [...answered, ...open.map(({ key }) => key)],
    follow_ups: follow_ups + 1,
  });
  return [
    { item: parent, events: [] },
    { item: child, events: [root, itemEvent('work_item_submitted', child, now)] },
  ];
}
