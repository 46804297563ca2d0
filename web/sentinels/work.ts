// What a sentinel does, as the texts of its form, and the way back to a request.

import type { RootType } from '#domain/events/event';
import { isObject, textAt, tryParseJson } from '#domain/json';
import type { Sentinel } from '#proto/foundry';
import type { RequestOf } from '../api/calls';
import type { Fields } from '../parts/form';

export const TASK = 'execution_requested';
export const INTAKE = 'issue_intake_started';
/** The project of work that covers all of them. */
export const EVERY_PROJECT = 'system';

export const WORK: Record<RootType, string> = {
  execution_requested: 'Queue a task',
  issue_intake_started: 'Queue labelled GitHub issues',
  validation_requested: 'Run the checks on trunk',
  dependency_preview_requested: 'Preview dependency updates',
  project_run_started: 'Maintain one project',
  project_iteration_requested: 'Find an improvement',
  campaign_advance_requested: 'Advance a campaign',
  maintenance_cycle_started: 'Maintain every project',
  supply_chain_scan_started: 'Scan the supply chain',
  work_reconcile_started: 'Reconcile the ledger with git',
  commit_digest_started: 'Write the commit digest',
  ops_digest_started: 'Write the operations digest',
};

export const workOf = (type: string) => textAt(WORK, type) ?? `Emit ${type}`;
export const sentinelAddress = (name: string) => `/sentinels/${encodeURIComponent(name)}`;

/** The keys of a payload that have a field of their own, by the field's name. */
const OWN_FIELDS: Record<string, Record<string, string>> = {
  [TASK]: { objective: 'prompt', agent: 'agent_provider', reviewer: 'review_provider' },
  [INTAKE]: { label: 'label', agent: 'agent_provider', reviewer: 'review_provider' },
};
const ownFieldsOf = (type: string) => Object.entries(OWN_FIELDS[type] ?? {});

const BLANK = {
  cron: '',
  tz: '',
  project: '',
  event: TASK,
  dry_run: '',
  objective: '',
  label: '',
  agent: '',
  reviewer: '',
  /** The rest of the payload, as JSON. */
  payload: '',
};
export type Texts = typeof BLANK;

export const newTexts = (tz: string): Texts => ({ ...BLANK, cron: '0 9 * * 1', tz });

export function textsOf({ cron, tz, emit_project, emit_event_type: event, ...sentinel }: Sentinel): Texts {
  const payload = tryParseJson(sentinel.emit_payload_json);
  const own = ownFieldsOf(event);
  const taken = [...own.map(([, key]) => key), ...(event === TASK ? ['workflow'] : [])];
  const rest = JSON.stringify(
    isObject(payload)
      ? Object.fromEntries(Object.entries(payload).filter(([key]) => !taken.includes(key)))
      : payload,
    null,
    2,
  );
  return {
    ...BLANK,
    ...Object.fromEntries(
      own.map(([name, key]) => [name, textAt(payload, key)?.replaceAll('\r\n', '\n').trim() ?? '']),
    ),
    cron: cron.trim(),
    tz,
    event,
    project: emit_project,
    dry_run: sentinel.emit_throttle === 0 ? '' : 'on',
    payload: rest === '{}' ? '' : rest,
  };
}

function payloadOf(texts: Texts): string {
  const own = ownFieldsOf(texts.event);
  if (own.length === 0) return texts.payload || '{}';
  const rest = tryParseJson(texts.payload || '{}');
  if (!isObject(rest))
    throw new Error('The payload is not a JSON object. Write one such as {"max_usd": 2}, or leave it empty.');
  const filled = own.map(([name, key]) => [key, textAt(texts, name)]).filter(([, text]) => text);
  return JSON.stringify({
    ...(texts.event === TASK && { workflow: 'task' }),
    ...rest,
    ...Object.fromEntries(filled),
  });
}

export function typedIn(field: Fields): Texts {
  const typed = Object.keys(BLANK).map((name) => [name, field(name).replaceAll('\r\n', '\n')]);
  return { ...BLANK, ...Object.fromEntries(typed) };
}

export const changeOf = (texts: Texts) => ({
  cron: texts.cron,
  tz: texts.tz,
  project: texts.project,
  event_type: texts.event,
  dry_run: texts.dry_run !== '',
  payload_json: payloadOf(texts),
});

/** Only what was changed in the form, on top of the sentinel as it is `now`. */
export function editOf(typed: Texts, shown: Texts, now: Texts): RequestOf<'sentinelEdit'> {
  const differing = (one: object, other: object) =>
    Object.fromEntries(Object.entries(one).filter(([key, value]) => value !== Reflect.get(other, key)));
  return differing(changeOf({ ...now, ...differing(typed, shown) }), changeOf(now));
}
