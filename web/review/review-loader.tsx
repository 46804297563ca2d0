import { queryOptions, useQuery } from '@tanstack/react-query';
import { Loaded } from '../parts/states';
import type { Lineage, ShownAttempt } from '../work-items/lineage';
import { changesQuery } from './changes';

/** The viewer and its grammars are a third of the dashboard's code. React's own `lazy` would hold them back for 300 ms. */
export const viewerQuery = queryOptions({
  queryKey: ['viewer'],
  queryFn: () => import('./review'),
  staleTime: 'static',
  gcTime: Number.POSITIVE_INFINITY,
  refetchInterval: false,
  structuralSharing: false,
});

export function ReviewLoader(props: { lineage: Lineage; attempt: ShownAttempt }) {
  // The list of files is read while the viewer loads.
  useQuery(changesQuery(props.attempt.item));
  return <Loaded query={useQuery(viewerQuery)}>{({ Review }) => <Review {...props} />}</Loaded>;
}
