import { expect, test } from '@jest/globals';
import { anItem } from '#test/records';
import type { SpendRecord } from '../spend/spend';
import type { WorkItem } from '../work-items/work-item';
import { workOf } from './work';

const item = (id: string, minute: number, fields: Partial<WorkItem>) =>
  anItem(id, {
    submitted_at: `2030-01-01T00:0${minute}:00Z`,
    spend: { sessions: 1, input_tokens: 0, output_tokens: 0, usd: 1, basis: 'provider_reported' },
    ...fields,
  });
const cycle = (number: number) => ({ source: { kind: 'campaign', ref: 'csv', cycle: number } }) as const;

test('a cycle is one entry with all that resume it or follow it up, and a running session counts', () => {
  const items = [
    item('running', 5, { ...cycle(2), state: 'running', spend: undefined }),
    item('follow-up', 4, { follows_up: 'third', campaign: 'csv', state: 'landed' }),
    item('third', 3, { resumes: 'second', state: 'preserved' }),
    item('second', 2, { resumes: 'first', state: 'failed' }),
    item('first', 1, { ...cycle(1), state: 'failed' }),
    item('unrelated', 1, { resumes: 'other' }),
  ];
  const session = {
    item: 'running',
    usage: {},
    cost: { usd: 0.5, basis: 'provider_reported' },
  } as SpendRecord;
  expect(workOf('csv', items, [session])).toMatchObject([
    { cycle: 1, item: { id: 'third' }, attempts: 3, spend: { usd: 4 } },
    { cycle: 2, item: { id: 'running' }, attempts: 1, spend: { usd: 0.5 } },
  ]);
});
