import type { ReactNode } from 'react';
import { Sentence } from './text';

export const Empty = ({ children }: { children: ReactNode }) => <p className="empty">{children}</p>;

const Loading = () => (
  <p className="empty loading" role="status">
    Loading…
  </p>
);

interface Query<T> {
  data: T | undefined;
  error: Error | null;
  refetch(): unknown;
}

/** What was loaded stays on the page through a later failure, which the banner reports. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  return (
    <p className="empty bad" role="alert">
      <span>
        <Sentence text={query.error.message} />
      </span>
      <button type="button" onClick={() => query.refetch()}>
        Try again
      </button>
    </p>
  );
}
