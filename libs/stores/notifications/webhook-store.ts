import type { Webhook } from '#domain/notifications/webhook';
import { readStore, recordsOf, withStoreLock, writeStore } from '../files/json-store';

/** The webhooks, each with how far it has been served. */
export class WebhookStore {
  constructor(private readonly path: string) {}

  list(): Webhook[] {
    return recordsOf(this.path, readStore(this.path, 1), 'webhooks', ['name', 'url', 'secret', 'format']);
  }

  /** `change` gives nothing to leave the file as it is. */
  update(change: (webhooks: Webhook[]) => Webhook[] | undefined): Promise<boolean> {
    return withStoreLock(this.path, () => {
      const webhooks = change(this.list());
      if (webhooks) writeStore(this.path, { version: 1, ...readStore(this.path, 1), webhooks });
      return webhooks !== undefined;
    });
  }

  /** Saves `after`, unless the webhook has changed or gone since it was read as `before`. */
  swap(before: Webhook, after: Webhook): Promise<boolean> {
    const isUnchanged = (webhook: Webhook) => JSON.stringify(webhook) === JSON.stringify(before);
    return this.update((webhooks) =>
      webhooks.some(isUnchanged)
        ? webhooks.map((webhook) => (isUnchanged(webhook) ? after : webhook))
        : undefined,
    );
  }
}
