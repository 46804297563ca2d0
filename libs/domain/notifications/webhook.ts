import { createHmac, randomBytes } from 'node:crypto';
import { invalid, notFound } from '../errors';
import type { LogOffsets } from '../events/event';
import { checkName } from '../limits';
import { choose } from '../registry/registration';
import { findNamed } from '../text';
import { timestamp } from '../time';
import { NOTICE_KINDS, type Notice, type NoticeKind } from './notice';

export const WEBHOOK_FORMATS = ['json', 'slack'] as const;
const SECRET_PREFIX = 'whsec_';
const LONGEST_WAIT_MS = 300_000;
/** The receiver is up, and will not have this body. Every other failure is tried for as long as it takes. */
const REFUSALS_OF_A_BODY = [400, 413, 422];
const MOST_REFUSALS = 8;

export interface Webhook {
  name: string;
  url: string;
  format: (typeof WEBHOOK_FORMATS)[number];
  events: NoticeKind[];
  secret: string;
  /** All that the log has before this has been dealt with. */
  cursor: LogOffsets;
  /** No scheduler sends before then: one is at it, or the last try failed. */
  not_before?: string;
  failures?: number;
  last_error?: string;
  last_delivered_at?: string;
  /** Notices that the receiver kept refusing. */
  dropped?: number;
}

export interface WebhookRequest {
  name: string;
  url: string;
  format: string;
  events: readonly string[];
}

export function newWebhook({ name, url, format, events }: WebhookRequest, cursor: LogOffsets): Webhook {
  checkName('the name', name);
  const parsed = URL.parse(url);
  // The URL is not repeated, since it is often the secret itself.
  if (!parsed || !['http:', 'https:'].includes(parsed.protocol) || url.length > 2000)
    throw invalid('the URL is not an http or https one; give the whole address of the receiver');
  if (parsed.username || parsed.password)
    throw invalid('the URL has a login; remove it, and have the receiver check the signature');
  return {
    name,
    url: parsed.href,
    format: choose(
      'format',
      WEBHOOK_FORMATS,
      format || (parsed.hostname === 'hooks.slack.com' ? 'slack' : 'json'),
    ),
    events:
      events.length > 0
        ? [...new Set(events.map((kind) => choose('event', NOTICE_KINDS, kind)))]
        : [...NOTICE_KINDS],
    secret: SECRET_PREFIX + randomBytes(32).toString('base64'),
    cursor,
  };
}

export const findWebhook = (webhooks: readonly Webhook[], name: string) =>
  findNamed(webhooks, name, (hint) =>
    notFound(`there is no notification "${name}"${hint}; \`foundry notify list\` shows them`),
  );

/** Without this, an objective could mention a whole channel or forge a link. */
const slackText = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function bodyOf({ format }: Webhook, { path: _path, ...notice }: Notice, link: string | undefined): object {
  if (format === 'json') return { version: 1, ...notice, link };
  const lines = [notice.title, notice.detail, ...notice.choices.map((choice) => `• ${choice}`)];
  return {
    text: [...lines.filter(Boolean).map(slackText), ...(link ? [`<${link}>`] : [])].join('\n'),
    mrkdwn: false,
  };
}

/** Signed as the Standard Webhooks specification has it, so that its libraries verify it. */
export function requestFor(webhook: Webhook, notice: Notice, link: string | undefined, now: number) {
  const body = JSON.stringify(bodyOf(webhook, notice, link));
  const seconds = String(Math.floor(now / 1000));
  const key = Buffer.from(webhook.secret.slice(SECRET_PREFIX.length), 'base64');
  const signature = createHmac('sha256', key).update(`${notice.id}.${seconds}.${body}`).digest('base64');
  const headers = {
    'content-type': 'application/json',
    'webhook-id': notice.id,
    'webhook-timestamp': seconds,
    'webhook-signature': `v1,${signature}`,
  };
  return { body, headers };
}

export interface SendFailure {
  message: string;
  status?: number;
}

/** `after` is the point in the log just beyond the notice. */
export function afterSending(
  webhook: Webhook,
  after: LogOffsets,
  failure: SendFailure | undefined,
  now: number,
): Webhook {
  const movedOn = { ...webhook, cursor: after, not_before: undefined, failures: undefined };
  if (!failure) return { ...movedOn, last_error: undefined, last_delivered_at: timestamp(now) };
  const failures = (webhook.failures ?? 0) + 1;
  const refusedBefore =
    failure.message === webhook.last_error && REFUSALS_OF_A_BODY.includes(failure.status ?? 0);
  if (refusedBefore && failures >= MOST_REFUSALS) return { ...movedOn, dropped: (webhook.dropped ?? 0) + 1 };
  const not_before = timestamp(now + Math.min(LONGEST_WAIT_MS, 1000 * 2 ** (failures - 1)));
  return { ...webhook, failures, last_error: failure.message, not_before };
}
