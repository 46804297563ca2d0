import { Link } from 'wouter';
import type { Entry } from '#domain/memory/browsing';
import { Row } from '../parts/layout';
import { Badge, When } from '../parts/text';
import './memory.css';

const KINDS: Record<string, string> = { agent_event: 'event', open_loop: 'loop', work_item: 'task' };

export const kindOf = ({ kind }: Entry) => KINDS[kind] ?? kind;

export const Standing = ({ entry: { is_trap, status } }: { entry: Entry }) =>
  is_trap ? <span className="badge bad">trap</span> : status && <Badge of={status} />;

const Marked = ({ pieces }: { pieces: string[] }) =>
  pieces.map((piece, place) => (place % 2 === 1 ? <mark key={place}>{piece}</mark> : piece));

export function EntryRow({ entry }: { entry: Entry }) {
  const { id, project_key, title, instead, excerpt, severity, owner, at } = entry;
  return (
    <Row
      title={
        <Link className="title" href={`/memory/${encodeURIComponent(id)}`}>
          <Marked pieces={title} />
        </Link>
      }
      meta={[
        kindOf(entry),
        project_key,
        severity && `${severity} severity`,
        owner && `claimed by ${owner}`,
        <When key="when" at={at} />,
      ]}
      end={<Standing entry={entry} />}
    >
      {instead && (
        <p>
          Instead: <Marked pieces={instead} />
        </p>
      )}
      {excerpt && (
        <p className="muted">
          <Marked pieces={excerpt} />
        </p>
      )}
    </Row>
  );
}
