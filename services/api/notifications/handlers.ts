import type { Webhook } from '#domain/notifications/webhook';
import type { Context } from '#operations/context';
import { addWebhook, removeWebhook, testWebhook } from '#operations/notifications/webhooks';
import type { Handlers } from '../handlers-type';

/** A URL's path is often a secret, so only its origin is given out. */
const toWire = ({ url, secret: _secret, ...webhook }: Webhook) => ({
  ...webhook,
  receiver: new URL(url).origin,
  next_try_at: webhook.failures ? webhook.not_before : undefined,
});

export const notificationHandlers = (context: Context) =>
  ({
    async addNotification(request) {
      const webhook = await addWebhook(context, request);
      return { notification: toWire(webhook), secret: webhook.secret };
    },
    listNotifications: async () => ({ notifications: context.webhooks.list().map(toWire) }),
    removeNotification: ({ name }) => removeWebhook(context, name).then(() => ({})),
    testNotification: ({ name }) => testWebhook(context, name).then(() => ({})),
  }) satisfies Handlers;
