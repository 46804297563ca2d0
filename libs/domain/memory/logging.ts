import { textAt } from '../json';
import { addDecision } from './decisions';
import { decisionsIn, type EventReport, ignoredIn, loopsIn } from './events';
import { addLoop } from './loops';
import { type AgentEvent, refOf, type Session } from './records';
import { likenessOfText } from './shelves';
import type { Draft } from './view';

const IDLE_SESSION_MS = 24 * 3_600_000;

/** Records an event, and all that follows from it. `tree` is the one that its loops are raised on. */
export function logEvent(draft: Draft, report: EventReport, tree?: string) {
  const repeated = repeatedStart(draft, report);
  const session = repeated ?? sessionAfter(draft, report);
  const orphan = report.event_type === 'session_ended' && !session;
  const event = draft.put<AgentEvent>({
    kind: 'agent_event',
    ...draft.stamp('agent_event'),
    event_type: orphan ? 'orphan_end' : report.event_type,
    agent: { name: report.agent.name, type: report.agent.type ?? 'coding_agent' },
    summary: report.summary,
    session_id: session?.id ?? null,
    details: report.details ?? {},
    occurred_at: report.occurred_at ?? draft.at,
    dated: report.occurred_at === undefined ? undefined : true,
    privacy: {
      contains_secrets: report.privacy?.contains_secrets ?? false,
      allow_cloud_processing: report.privacy?.allow_cloud_processing ?? false,
    },
  });
  const origin = [refOf(event)];
  const stated = new Map(
    decisionsIn(report)
      .reverse()
      .map((decision) => [decision.statement, decision]),
  );
  const decisions = [...stated.values()]
    .reverse()
    .map((decision) => addDecision(draft, { ...decision, origin }));
  const loops = [...new Set(loopsIn(report))].map((description) =>
    addLoop(draft, { description, origin, tree }),
  );
  const decision_ids = decisions.flatMap(({ created }) => created?.id ?? []);
  const open_loop_ids = loops.flatMap((loop) => loop?.id ?? []);
  return {
    event_id: event.id,
    session_id: event.session_id,
    decisions_created: decision_ids.length,
    open_loops_created: open_loop_ids.length,
    decision_ids,
    open_loop_ids,
    warnings: [...decisions.flatMap(({ warning }) => warning ?? []), ...ignoredIn(report)],
  };
}

function clientSessionOf({ event_type, details }: EventReport): string | undefined {
  return (event_type === 'session_started' && textAt(details, 'client_session_id')) || undefined;
}

function repeatedStart(draft: Draft, report: EventReport): Session | undefined {
  const client = clientSessionOf(report);
  if (report.event_type === 'session_started') closeIdleSessions(draft, client);
  const begun = draft.view
    .alike('session', likenessOfText(client ?? ''))
    .findLast(({ client_session_id }) => client !== undefined && client_session_id === client);
  return begun && touched(draft, begun);
}

function closeIdleSessions(draft: Draft, spared: string | undefined): void {
  for (const session of draft.view.shelf('active_sessions', 'oldest')) {
    const idle = draft.now - Date.parse(session.last_active_at) >= IDLE_SESSION_MS;
    if (idle && (spared === undefined || session.client_session_id !== spared))
      draft.put({ ...session, status: 'ended', ended_at: session.last_active_at });
  }
}

const touched = (draft: Draft, session: Session) =>
  session.status === 'active' ? draft.put({ ...session, last_active_at: draft.at }) : session;

function sessionAfter(draft: Draft, report: EventReport): Session | undefined {
  const { event_type, session_id = '', summary, details } = report;
  if (event_type === 'session_started') {
    return draft.put<Session>({
      kind: 'session',
      ...draft.stamp('session'),
      status: 'active',
      agent_name: report.agent.name,
      last_active_at: draft.at,
      client_session_id: clientSessionOf(report),
      cwd: textAt(details, 'cwd'),
      repo: textAt(details, 'repo'),
      branch: textAt(details, 'branch'),
    });
  }
  const session = draft.view.get('session', session_id);
  if (!session || event_type !== 'session_ended') return session && touched(draft, session);
  // An end that is sent again is still that session's. Another summary is not, and replaces nothing.
  if (session.summary !== undefined) return session.summary === summary ? session : undefined;
  return draft.put({ ...session, status: 'ended', ended_at: draft.at, ended_seq: draft.moment.seq, summary });
}
