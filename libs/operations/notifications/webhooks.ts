import { FoundryError, precondition } from '#domain/errors';
import { SYSTEM_PROJECT } from '#domain/events/event';
import { newEventId } from '#domain/ids';
import { type Notice, pathOf } from '#domain/notifications/notice';
import {
  findWebhook,
  newWebhook,
  requestFor,
  type Webhook,
  type WebhookRequest,
} from '#domain/notifications/webhook';
import { timestamp } from '#domain/time';
import { dashboardUrl } from '#domain/transport';
import { post } from '#host/notifications/post';
import type { Context } from '../context';

/** It hears of what happens from now on. */
export async function addWebhook({ webhooks, log }: Context, request: WebhookRequest): Promise<Webhook> {
  const webhook = newWebhook(request, log.end(Date.now()));
  await webhooks.update((others) => {
    if (others.some(({ name }) => name === webhook.name))
      throw new FoundryError(
        'ALREADY_EXISTS',
        `there is a notification "${webhook.name}" already; remove it, or choose another name`,
      );
    return [...others, webhook];
  });
  return webhook;
}

export async function removeWebhook({ webhooks }: Context, name: string): Promise<void> {
  await webhooks.update((all) => {
    const unwanted = findWebhook(all, name);
    return all.filter((webhook) => webhook !== unwanted);
  });
}

export function send({ env }: Context, webhook: Webhook, notice: Notice) {
  const base = dashboardUrl(env);

  return post(webhook.url, requestFor(webhook, notice, base && base + pathOf(notice), Date.now()));
}

export async function testWebhook(context: Context, name: string): Promise<void> {
  const failure = await send(context, findWebhook(context.webhooks.list(), name), {
    id: newEventId(),
    type: 'test',
    occurred_at: timestamp(Date.now()),
    project: SYSTEM_PROJECT,
    title: `Foundry can reach ${name}`,
    detail: 'This is a test.',
    choices: [],
  });
  if (failure) throw precondition(`${failure.message}; check the receiver and the URL of "${name}"`);
}
