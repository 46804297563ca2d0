import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { OpenedRecord } from '#domain/memory/browsing';
import type { Backing, MemoryRecord } from '#domain/memory/records';
import { Facts, Meta, Page, Row, Rows, Section } from '../parts/layout';
import { Loaded } from '../parts/states';
import { momentOf, Output, Prose } from '../parts/text';
import { kindOf, Standing } from './entry-row';
import { useMemory } from './use-memory';

const prose = (text: string | undefined) => text && <Prose text={text} />;

function settled(backing: Backing | undefined) {
  if (!backing) return undefined;
  const grounds = backing.grade
    ? `, on ${backing.grade} evidence`
    : backing.by_operator
      ? ", on the owner's word"
      : '';
  return prose([momentOf(backing.at) + grounds, backing.reason].filter(Boolean).join('\n'));
}

/** What a record says, and its other fields by their labels. */
function contentOf(record: MemoryRecord): [string, Record<string, ReactNode>] {
  switch (record.kind) {
    case 'decision': {
      const { outcome } = record;
      return [
        record.statement,
        {
          Instead: prose(outcome?.corrected_rule),
          Rationale: prose(record.rationale),
          [`Marked ${outcome?.outcome}`]: settled(outcome),
          Guard: prose(outcome?.recurrence_guard),
          'Applies to': outcome?.applies_to?.join(', '),
          Severity: outcome?.severity,
        },
      ];
    }
    case 'open_loop':
      return [
        record.description,
        { 'Claimed by': record.owner, Lane: record.lane, Resolved: settled(record.resolution) },
      ];
    case 'finding':
      return [
        record.statement,
        {
          Category: record.category,
          Severity: record.severity,
          Regression: record.regression && 'It had been resolved before',
          Impact: prose(record.impact),
          'Over when': prose(record.resolution_condition),
          Confirmed: settled(record.confirmed),
          Resolved: settled(record.resolved),
          Dismissed: settled(record.dismissed),
        },
      ];
    case 'agent_event':
      return [
        record.summary,
        {
          Type: record.event_type.replaceAll('_', ' '),
          Agent: record.agent.name,
          Session: record.session_id && (
            <Link href={`/memory/${record.session_id}`}>{record.session_id}</Link>
          ),
          Happened: record.dated && momentOf(record.occurred_at),
          Details: Object.keys(record.details).length > 0 && (
            <Output text={JSON.stringify(record.details, null, 2)} />
          ),
        },
      ];
    case 'work_item':
      return [
        record.objective,
        {
          Commit: record.commit && <code>{record.commit}</code>,
          'Undone by': record.undone && <code>{record.undone.commit}</code>,
          Because: prose(record.undone?.reason),
        },
      ];
    case 'session':
      return [
        record.summary ?? 'It has no summary.',
        {
          Agent: record.agent_name,
          Branch: record.branch,
          Ended: record.ended_at && momentOf(record.ended_at),
        },
      ];
    case 'note':
      return [record.text, {}];
    case 'project':
      return [record.objective ?? '', {}];
  }
}

/** Receipts and commits have no page, and are shown whole where they are cited. */
function addressOf(ref: string): string | undefined {
  const [kind, id = ''] = ref.split(':');
  if (kind === 'receipt' || kind === 'commit') return undefined;
  return `/${kind === 'work_item' ? 'items' : 'memory'}/${encodeURIComponent(id)}`;
}

function Cited({ link: { role, ref, content } }: { link: OpenedRecord['links'][number] }) {
  const href = content && addressOf(ref);
  return (
    <Row
      title={role}
      meta={[
        href ? (
          <Link key="ref" className="title" href={href}>
            {ref}
          </Link>
        ) : (
          ref
        ),
      ]}
    >
      <Prose text={content?.replace(/\n\{\}$/, '') ?? 'It can no longer be found.'} />
    </Row>
  );
}

function Whole({ opened: { record, entry, links } }: { opened: OpenedRecord }) {
  const [text, facts] = contentOf(record);
  const tree = 'tree' in record && record.tree;
  return (
    <div className="stack">
      <div className="card">
        {entry.is_trap && <p className="banner">A known trap: this turned out to be wrong.</p>}
        <Prose className="row-title" text={text} />
        <Facts
          of={{
            ...facts,
            Recorded: momentOf(record.created_at),
            'On tree': tree && <code>{tree}</code>,
            Id: <code>{record.id}</code>,
          }}
        />
      </div>
      <Section title="Evidence and links">
        <Rows empty="It cites nothing.">
          {links.map((link) => (
            <Cited key={link.role + link.ref} link={link} />
          ))}
        </Rows>
      </Section>
    </div>
  );
}

export function RecordPage({ id }: { id: string }) {
  const query = useMemory('get_record', { id });
  const entry = query.data?.entry;
  const lead = entry && (
    <Meta
      parts={[
        (entry.is_trap || entry.status) && <Standing key="standing" entry={entry} />,
        <Link key="project" href={`/memory?project=${entry.project_key}`}>
          Memory of {entry.project_key}
        </Link>,
      ]}
    />
  );
  return (
    <Page title={entry ? kindOf(entry).replace(/^./, (first) => first.toUpperCase()) : 'Memory'} lead={lead}>
      <Loaded query={query}>{(opened) => <Whole opened={opened} />}</Loaded>
    </Page>
  );
}
