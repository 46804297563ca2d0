import { type ReactNode, useEffect } from 'react';
import { Empty } from './states';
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

/** `empty` is said instead of a list with no rows. */
export const Rows = ({ empty, children }: { empty?: string; children: ReactNode[] }) =>
  empty && children.length === 0 ? (
    <Empty>
      <Sentence text={empty} />
    </Empty>
  ) : (
    <ul className="rows panel">{children}</ul>
  );

export const Meta = ({ parts }: { parts: ReactNode[] }) => (
  <div className="meta">
    {parts.filter(Boolean).map((part, place) => (
      <span key={place}>{part}</span>
    ))}
  </div>
);

export const Row = ({ title, meta = [], end, children }: RowProps) => (
  <li>
    <div className="row-main">
      <div className="row-title">{title}</div>
      <Meta parts={meta} />
      {children}
    </div>
    {end && <div className="actions">{end}</div>}
  </li>
);

export const Bullets = ({ of }: { of: readonly string[] }) => (
  <ul className="bullets">
    {[...new Set(of)].map((line) => (
      <li key={line}>{line}</li>
    ))}
  </ul>
);
