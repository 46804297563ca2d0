import { expect, test } from '@jest/globals';
import { anItem, NOW } from '#test/records';
import { cancel } from './owner-actions';
import { whyItStaysClosed } from './reopening';
import type { WorkItem } from './work-item';

const LATER = '2030-01-15T13:00:00Z';
const EARLIER = '2030-01-15T11:00:00Z';
const REOPENED = { submitted_at: EARLIER, operator_action: { command: 'reopen' } } as Partial<WorkItem>;
const PUSHED = { state: 'preserved', disposition: { delivery: { branch: 'b' } } } as Partial<WorkItem>;

test.each<[Partial<WorkItem>, Partial<WorkItem>, string | undefined]>([
  [{}, { state: 'queued', attempt: 1 }, undefined],
  [{}, { state: 'queued', attempt: 2 }, 'wi_2, which waited for it, went on'],
  [{ issue_url: 'u' }, { issue_url: 'u', submitted_at: LATER }, 'its work was taken up again as wi_2'],
  [{ resumes: 'wi_0' }, { resumes: 'wi_0', submitted_at: LATER }, 'its work was taken up again as wi_2'],
  [{ resumes: 'wi_0' }, { resumes: 'wi_0', submitted_at: EARLIER }, 'its work was taken up again as wi_2'],
  [{ issue_url: 'u' }, { issue_url: 'u', submitted_at: EARLIER }, undefined],
  [{ issue_url: 'u' }, { issue_url: 'u', ...REOPENED }, 'its work was taken up again as wi_2'],
  [{ follows_up: 'wi_2' }, PUSHED, undefined],
  [{ follows_up: 'wi_2' }, { state: 'cancelled' }, 'the pull request of wi_2 is no longer open'],
  [{}, { follows_up: 'wi_1', state: 'cancelled', settled_at: LATER }, 'its follow-up wi_2 was dropped'],
])('a cancelled item with %j, beside one with %j, stays closed since %s', (own, others, cause) => {
  const awaited_by = others.attempt ? { id: 'wi_2', attempt: 1 } : undefined;
  const { item } = cancel('cancel', anItem('wi_1', own), 'no', 'owner', NOW, { awaited_by });
  const all = [anItem('wi_0', { state: 'failed' }), anItem('wi_2', others)];
  const get = (id: string) => all.find((each) => each.id === id);
  expect(whyItStaysClosed(item, { others: all, campaigns: [], get })).toBe(cause);
});
