import { type ReactNode, useEffect } from 'react';
import { Empty } from './states';
import { SteadyList } from './steady-list';
import { Sentence } from './text';

interface PageProps {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, lead, actions, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Foundry`;
  }, [title]);
  return (
    <>
      <div className="page-head">
        <div>
          <h1>{title}</h1>
          {lead && <div className="lead">{lead}</div>}
        </div>
        {actions && <div className="actions">{actions}</div>}
      </div>
      {children}
    </>
  );
}

export const Columns = ({ aside, children }: { aside: ReactNode; children: ReactNode }) => (
  <div className="columns">
    <div className="stack">{children}</div>
    <div className="stack">{aside}</div>
  </div>
);

export const Section = ({
  title,
  note,
  children,
}: {
  title: string;
  note?: ReactNode;
  children: ReactNode;
}) => (
  <section aria-label={title}>
    <div className="section-head">
      <h2>{title}</h2>
      {note !== undefined && <span className="muted">{note}</span>}
    </div>
    {children}
  </section>
);

/** Labelled values, without those that are unset. */
export const Facts = ({ of }: { of: Record<string, ReactNode> }) => (
  <dl className="facts">
    {Object.entries(of).map(([label, value]) =>
      value ? (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ) : null,
    )}
  </dl>
);

interface RowProps {
  title: ReactNode;
  meta?: ReactNode[];
  end?: ReactNode;
  children?: ReactNode;
}

interface ListProps {
  /** Said instead of a list with no entries. */
  empty?: ReactNode;
  children: ReactNode;
}

const sayEmpty = (empty: ReactNode) =>
  empty && <Empty>{typeof empty === 'string' ? <Sentence text={empty} /> : empty}</Empty>;

export const Rows = ({ empty, children }: ListProps) => (
  <SteadyList className="rows panel" empty={sayEmpty(empty)}>
    {children}
  </SteadyList>
);

export const Cards = ({ empty, children }: ListProps) => (
  <SteadyList className="cards" empty={sayEmpty(empty)}>
    {children}
  </SteadyList>
);

export const Meta = ({ parts }: { parts: ReactNode[] }) => (
  <div className="meta">
    {parts.filter(Boolean).map((part, place) => (
      <span key={place}>{part}</span>
    ))}
  </div>
);

export const Row = ({ title, meta = [], end, children }: RowProps) => (
  <div className="row">
    <div className="row-main">
      <div className="row-title">{title}</div>
      <Meta parts={meta} />
      {children}
    </div>
    {end && <div className="actions">{end}</div>}
  </div>
);

export const Bullets = ({ of }: { of: readonly string[] }) => (
  <ul className="bullets">
    {[...new Set(of)].map((line) => (
      <li key={line}>{line}</li>
    ))}
  </ul>
);
