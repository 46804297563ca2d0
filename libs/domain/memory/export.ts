import { fenced, markdownFacts, markdownText } from '../markdown';
import { type Backing, isTrap, type MemoryRecord, type RecordOf } from './records';

/** Tells a file that a later export may replace from one that its owner wrote. */
export const EXPORT_MARK = '<!-- Written by `foundry memory export`. The next export replaces it. -->';

const backing = (by: Backing | undefined) =>
  by &&
  [by.at, by.by_operator && 'by the operator', by.grade, ...by.evidence_refs, by.reason]
    .filter(Boolean)
    .join(', ');

function section(
  title: string,
  record: MemoryRecord,
  facts: Record<string, string | undefined | false>,
): string {
  const status = 'status' in record && record.status;
  return `## ${markdownText(title)}\n\n${markdownFacts({ Id: record.id, Recorded: record.created_at, Status: status, ...facts })}`;
}

/** The page that a record belongs on, and its part of it. */
function entryOf(record: MemoryRecord): [page: string, text: string] {
  const day = record.created_at.slice(0, 10).replace(/[^\d-]/g, '');
  switch (record.kind) {
    case 'project':
      return [
        'README',
        markdownFacts({
          Objective: record.objective,
          Created: record.created_at,
          Strict: record.strict ? 'yes' : 'no',
        }),
      ];
    case 'open_loop':
      return [
        'loops',
        section(record.description, record, {
          Owner: record.owner,
          Lane: record.lane,
          Resolved: backing(record.resolution),
        }),
      ];
    case 'decision':
      return [
        isTrap(record) ? 'traps' : 'decisions',
        section(record.statement, record, {
          Rationale: record.rationale,
          'Corrected rule': record.outcome?.corrected_rule,
          Guard: record.outcome?.recurrence_guard,
          Severity: record.outcome?.severity,
          'Applies to': record.outcome?.applies_to?.join(', '),
          Marked: backing(record.outcome),
          'Superseded by': record.superseded_by,
        }),
      ];
    case 'finding':
      return [
        'findings',
        section(record.statement, record, {
          Class: `${record.finding_class} (${record.category})`,
          Severity: record.severity,
          Regression: record.regression && 'yes',
          Impact: record.impact,
          'Resolved when': record.resolution_condition,
          Confirmed: backing(record.confirmed),
          Resolved: backing(record.resolved),
          Dismissed: backing(record.dismissed),
          'Superseded by': record.superseded_by,
        }),
      ];
    case 'session':
      return [
        'sessions',
        section(record.summary ?? 'No summary', record, { Agent: record.agent_name, Ended: record.ended_at }),
      ];
    case 'work_item':
      return [
        'landed',
        section(record.objective, record, {
          Commit: record.commit,
          Receipt: record.receipt,
          Undone: record.undone?.reason,
        }),
      ];
    case 'note':
      return [`notes/${day}`, `${section('Note', record, {})}\n\n${fenced(record.text)}`];
    case 'agent_event':
      return [`events/${day}`, eventEntry(record)];
  }
}

function eventEntry(event: RecordOf<'agent_event'>): string {
  const { summary, event_type, agent, session_id, occurred_at, details } = event;
  const facts = {
    Type: event_type,
    Agent: agent.name,
    Session: session_id ?? undefined,
    Occurred: occurred_at,
  };
  const shown = Object.keys(details).length > 0 ? `\n\n${fenced(JSON.stringify(details, null, 2))}` : '';
  return section(summary, event, facts) + shown;
}

/** Written even when empty, so that none keeps what an earlier export put there. */
const STANDING_PAGES = ['README', 'loops', 'decisions', 'traps', 'findings', 'sessions', 'landed'];

/** A project's memory as Markdown, by relative path. */
export function markdownTree(key: string, records: readonly MemoryRecord[]): Map<string, string> {
  const pages = new Map(STANDING_PAGES.map((page) => [page, [] as string[]]));
  for (const [page, text] of records.map(entryOf)) {
    if (!pages.has(page)) pages.set(page, []);
    pages.get(page)?.push(text);
  }
  return new Map(
    [...pages].map(([page, entries]) => {
      const title = page === 'README' ? key : `${key}: ${page.replace('/', ' of ')}`;
      return [`${page}.md`, `${EXPORT_MARK}\n\n# ${title}\n\n${entries.join('\n\n') || 'None.'}\n`];
    }),
  );
}
