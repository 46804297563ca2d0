import { FoundryError, invalid, notFound, precondition } from '../errors';
import { type Emission, parsePayload, rootEventFrom } from '../events/emission';
import { isWorkflowRoot, ROOT_TYPES, SYSTEM_PROJECT, type Throttle } from '../events/event';
import { checkName } from '../limits';
import { findNamed, nearest } from '../text';
import { timestamp } from '../time';
import { DEFAULT_SENTINELS, isDefaultSentinel } from './defaults';
import { nextFiring, type Schedule } from './schedule';

export interface Sentinel {
  name: string;
  schedule: Schedule;
  emit: { event_type: string; project: string; throttle?: Throttle; payload: unknown };
  enabled: boolean;
  /** Since when firings count. One that is new, enabled again or rescheduled has missed none. */
  armed_at?: string;
  last_fired?: string;
}

const DEFAULTS: Sentinel[] = DEFAULT_SENTINELS.map(([name, cron, event_type]) => ({
  name,
  schedule: { cron },
  emit: { event_type, project: SYSTEM_PROJECT, throttle: 'full', payload: {} },
  enabled: true,
}));

export const missingDefaults = (sentinels: readonly Sentinel[], now: number): Sentinel[] =>
  DEFAULTS.filter(({ name }) => !sentinels.some((each) => each.name === name)).map((each) => ({
    ...each,
    armed_at: timestamp(now),
  }));

export const findSentinel = (sentinels: readonly Sentinel[], name: string) =>
  findNamed(sentinels, name, (hint) =>
    notFound(`there is no sentinel "${name}"${hint}; \`foundry sentinel list\` shows them`),
  );

export function setEnabled(sentinel: Sentinel, enabled: boolean, now: number): Sentinel {
  return sentinel.enabled === enabled
    ? sentinel
    : { ...sentinel, enabled, armed_at: enabled ? timestamp(now) : undefined };
}

export function checkRemovable({ name }: Sentinel): void {
  if (isDefaultSentinel(name)) {
    throw precondition(
      `"${name}" is a default sentinel, which the next start would put back; use \`foundry sentinel disable\``,
    );
  }
}

/** What is left out stays as it is. */
export interface SentinelChange {
  name: string;
  cron?: string;
  tz?: string;
  event_type?: string;
  project?: string;
  dry_run?: boolean;
  payload_json?: string;
}

export function newSentinel(sentinels: readonly Sentinel[], change: SentinelChange, now: number): Sentinel {
  checkName('the sentinel name', change.name);
  if (sentinels.some(({ name }) => name === change.name)) {
    throw new FoundryError(
      'ALREADY_EXISTS',
      `sentinel "${change.name}" exists; change it with \`foundry sentinel edit\``,
    );
  }
  if (!change.event_type) throw invalid('the sentinel has nothing to do; give it a task or an event');
  const blank = {
    name: change.name,
    schedule: { cron: '' },
    emit: { event_type: '', project: SYSTEM_PROJECT, payload: {} },
    enabled: true,
  };
  return editSentinel(blank, change, now);
}

export function editSentinel(sentinel: Sentinel, change: SentinelChange, now: number): Sentinel {
  const { schedule: before, emit } = sentinel;
  const schedule = {
    ...before,
    cron: change.cron?.trim() ?? before.cron,
    tz: change.tz === undefined ? before.tz : change.tz.trim() || undefined,
  };
  nextFiring(schedule, now);
  const rescheduled = sentinel.enabled && (schedule.cron !== before.cron || schedule.tz !== before.tz);
  const edited: Sentinel = {
    ...sentinel,
    schedule,
    emit: {
      ...emit,
      event_type: change.event_type ?? emit.event_type,
      project: change.project ?? emit.project,
      throttle: change.dry_run === undefined ? emit.throttle : change.dry_run ? 'dry_run' : 'full',
      payload: change.payload_json === undefined ? emit.payload : parsePayload(change.payload_json),
    },
    armed_at: rescheduled ? timestamp(now) : sentinel.armed_at,
  };
  const root = rootEventFrom(emissionOf(edited), now);
  const meant =
    isWorkflowRoot(root) || change.event_type === undefined
      ? undefined
      : nearest(root.event_type, ROOT_TYPES);
  if (meant) throw invalid(`event type "${root.event_type}" would start nothing; did you mean "${meant}"?`);
  return edited;
}

export function emissionOf({ name, emit }: Sentinel): Emission {
  const { event_type: eventType, project, throttle = 'full', payload = {} } = emit;
  // Anything that is not plainly `full` must not spend.
  const mode = String(throttle).trim().toLowerCase() === 'full' ? 'full' : 'dry_run';
  return {
    eventType,
    project,
    throttle: mode,
    payloadJson: JSON.stringify(payload),
    source: { kind: 'sentinel', ref: name },
  };
}

/** The moment from which its next firing is reckoned. */
export const reckonedFrom = ({ armed_at, last_fired }: Sentinel, now: number) =>
  armed_at === undefined ? now : Math.max(Date.parse(armed_at) || now, Date.parse(last_fired ?? '') || 0);
