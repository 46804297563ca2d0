import { parseDocument } from '../documents/json-document';
import { NONBLANK, openRecord } from '../documents/schema';
import { invalid } from '../errors';
import type { JsonObject } from '../json';
import { parseTimestamp, timestamp } from '../time';
import { checkMemoryKey } from './keys';

export const EVENT_TYPES = [
  'session_started',
  'checkpoint',
  'decision',
  'blocker',
  'open_loop',
  'file_change_summary',
  'verification_result',
  'research_request',
  'session_ended',
  'handoff_requested',
  'handoff_generated',
] as const;

/** An event as an agent sends it. */
export interface EventReport {
  event_type: (typeof EVENT_TYPES)[number];
  project_key: string;
  agent: { name: string; type?: string };
  summary: string;
  session_id?: string;
  details?: JsonObject;
  occurred_at?: string;
  privacy?: { contains_secrets?: boolean; allow_cloud_processing?: boolean };
}

// Clients add fields of their own, and none of those is a typing slip.
const SCHEMA = openRecord(
  {
    event_type: { enum: EVENT_TYPES },
    project_key: { type: 'string' },
    agent: openRecord(
      { name: { ...NONBLANK, maxLength: 200 } },
      { type: { type: 'string', maxLength: 200 } },
    ),
    summary: NONBLANK,
  },
  {
    session_id: { type: 'string' },
    details: { type: 'object' },
    occurred_at: { type: 'string' },
    privacy: openRecord(
      {},
      { contains_secrets: { type: 'boolean' }, allow_cloud_processing: { type: 'boolean' } },
    ),
  },
);

/** Keeps only the fields that are stored, so that nothing in another can refuse the event. */
export function parseEventReport(json: string): EventReport {
  const given = parseDocument<EventReport>('the event', Buffer.from(json), SCHEMA, Number.POSITIVE_INFINITY);
  const { event_type, project_key, agent, summary, session_id, details, occurred_at, privacy } = given;
  return {
    event_type,
    project_key: checkMemoryKey(project_key),
    agent: { name: agent.name, type: agent.type },
    summary: summary.trim(),
    session_id,
    details,
    occurred_at: occurred_at === undefined ? undefined : inUtc(occurred_at),
    privacy: {
      contains_secrets: privacy?.contains_secrets,
      allow_cloud_processing: privacy?.allow_cloud_processing,
    },
  };
}

function inUtc(time: string): string {
  const epochMs = parseTimestamp(
    time
      .trim()
      .replace(/([T ]\d\d:\d\d)(?=[Z+-])/i, '$1:00')
      .replace(/([+-]\d\d)(\d\d)$/, '$1:$2'),
  );
  if (epochMs !== undefined) return timestamp(epochMs);
  throw invalid('the event: occurred_at is not a time with a zone; write it like 2030-01-31T09:00:00Z');
}

/** An event as it is sent, or as it is kept. */
type Said = Pick<EventReport, 'summary' | 'details'> & { event_type: string };

function textsUnder({ details }: Said, key: string): string[] {
  return [details?.[key]].flat().flatMap((entry) => (typeof entry === 'string' && entry.trim()) || []);
}

/** Only strings make records, and an agent that sent objects should not believe that they did. */
export const ignoredIn = ({ details }: EventReport) =>
  ['decisions', 'open_loops']
    .filter((key) => [details?.[key] ?? []].flat().some((entry) => typeof entry !== 'string'))
    .map(
      (key) =>
        `details.${key} has entries that are not strings, and those made no record; send each as one string`,
    );

/** The decisions that an event states. */
export function decisionsIn(report: Said): { statement: string; rationale?: string }[] {
  const [rationale] = textsUnder(report, 'rationale');
  return [
    ...(report.event_type === 'decision' ? [{ statement: report.summary, rationale }] : []),
    ...textsUnder(report, 'decisions').map((statement) => ({ statement })),
  ];
}

/** The loops that an event opens. */
export function loopsIn(report: Said): string[] {
  const { event_type, summary } = report;
  const own =
    event_type === 'open_loop' ? [summary] : event_type === 'blocker' ? [`[blocker] ${summary}`] : [];
  return [...own, ...textsUnder(report, 'open_loops')];
}
