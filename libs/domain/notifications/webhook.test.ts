import { expect, test } from '@jest/globals';
import { afterSending, newWebhook, type Webhook } from './webhook';

const added = newWebhook(
  { name: 'team', url: 'https://hooks.slack.com/services/x', format: '', events: [] },
  { '2030-01': 0 },
);
const failing = (status: number, times: number) =>
  Array.from({ length: times }).reduce<Webhook>(
    (webhook) => afterSending(webhook, { '2030-01': 9 }, { status, message: `answered ${status}` }, 0),
    added,
  );

test('a receiver that is away is tried for ever, at least every five minutes', () => {
  expect(failing(503, 2000)).toMatchObject({
    format: 'slack',
    cursor: { '2030-01': 0 },
    not_before: '1970-01-01T00:05:00.000Z',
  });
});

test('a notice that is refused eight times is dropped and counted, so that it blocks no other', () => {
  expect(failing(400, 7).cursor).toEqual({ '2030-01': 0 });
  expect(failing(400, 8)).toMatchObject({ cursor: { '2030-01': 9 }, dropped: 1, not_before: undefined });
});
