import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Loaded } from './states';

/** What a query gave when its page was opened. An edit form is compared with that, whatever is saved elsewhere meanwhile. */
export function Opened<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}) {
  const [first, setFirst] = useState<T>();
  if (first === undefined && query.isFetchedAfterMount && query.isSuccess) setFirst(query.data);
  return <Loaded query={{ data: first, error: query.error, refetch: query.refetch }}>{children}</Loaded>;
}
