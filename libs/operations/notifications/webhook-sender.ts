import { setImmediate as nextTurn } from 'node:timers/promises';
import type { LogOffsets } from '#domain/events/event';
import { isOneOf } from '#domain/json';
import { noticeOf } from '#domain/notifications/notice';
import { afterSending, type Webhook } from '#domain/notifications/webhook';
import { timestamp } from '#domain/time';
import { POST_TIMEOUT_MS } from '#host/notifications/post';
import type { Context } from '../context';
import { send } from './webhooks';

/** A claim that outlasts a send keeps a second scheduler from making it too, with no lock held meanwhile. */
const CLAIM_MS = POST_TIMEOUT_MS + 5000;
const EVENTS_BETWEEN_SAVES = 2000;

/** Serves each webhook from the log, in order. Its cursor moves only after a delivery, so a crash repeats one and loses none. */
export class WebhookSender {
  /** How far the log is known to hold nothing for a webhook, beyond its saved cursor. */
  private readonly readAhead = new Map<string, { from: string; to: LogOffsets; events: number }>();
  private readonly busy = new Set<string>();

  constructor(private readonly context: Context) {}

  /** Those that may be served now. One that hangs keeps no other waiting. */
  due(): Webhook[] {
    const isDue = ({ secret, not_before = '' }: Webhook) =>
      !this.busy.has(secret) && !(Date.parse(not_before) > Date.now());
    return this.context.webhooks.list().filter(isDue);
  }

  async serve(webhook: Webhook): Promise<void> {
    this.busy.add(webhook.secret);
    try {
      for (let next: Webhook | undefined = webhook; next; await nextTurn()) next = await this.step(next);
    } finally {
      this.busy.delete(webhook.secret);
    }
  }

  /** Gives the webhook as it was saved, if there may be more to do at once. */
  private async step(webhook: Webhook): Promise<Webhook | undefined> {
    const { log, webhooks, logger, redact } = this.context;
    const from = JSON.stringify(webhook.cursor);
    const known = this.readAhead.get(webhook.secret);
    const ahead = known?.from === from ? known : { from, to: webhook.cursor, events: 0 };
    this.readAhead.set(webhook.secret, ahead);
    for (const { event, cursor } of log.read(ahead.to)) {
      // Redacted before any of it is cut short, since half a secret would not be recognised.
      const notice = noticeOf(event) && noticeOf(JSON.parse(redact(JSON.stringify(event))));
      if (notice && isOneOf(webhook.events, notice.type)) {
        const claimed = { ...webhook, not_before: timestamp(Date.now() + CLAIM_MS) };
        if (!(await webhooks.swap(webhook, claimed))) return undefined;
        const failure = await send(this.context, webhook, notice);
        if (failure && !webhook.failures)
          logger.warn({ notification: webhook.name }, `${failure.message}; it will be tried again`);
        const after = afterSending(claimed, cursor, failure, Date.now());
        return (await webhooks.swap(claimed, after)) && !after.not_before ? after : undefined;
      }
      ahead.to = cursor;
      if (++ahead.events >= EVENTS_BETWEEN_SAVES) {
        const after = { ...webhook, cursor };
        return (await webhooks.swap(webhook, after)) ? after : undefined;
      }
    }
    return undefined;
  }
}
