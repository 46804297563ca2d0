import { useQuery } from '@tanstack/react-query';
import type { Attempt, GetLineageResponse } from '#proto/extensions';
import type { WorkItem } from '#proto/foundry';
import { call } from '../api/calls';

/** A running agent's spend grows with no event. */
const RUNNING_REFRESH_MS = 1500;

export type ShownAttempt = Attempt & { item: WorkItem; label: string };

export interface Lineage extends Pick<GetLineageResponse, 'spend'> {
  attempts: ShownAttempt[];
  latest: ShownAttempt;
}

function lineageIn({ attempts: given, latest: id, spend }: GetLineageResponse): Lineage | undefined {
  let count = 0;
  const attempts = given.flatMap(({ item, ...rest }) =>
    item
      ? { ...rest, item, label: item.approved_by && item.resumes ? 'Approval' : `Attempt ${++count}` }
      : [],
  );
  const latest = attempts.find(({ item }) => item.id === id);
  return latest && { attempts, latest, spend };
}

export const lineageQuery = (id: string) => ({
  queryKey: ['lineage', id],
  queryFn: () => call('getLineage', { id_prefix: id }),
});

export const useLineage = (id: string) =>
  useQuery({
    ...lineageQuery(id),
    select: lineageIn,
    refetchInterval: ({ state }) =>
      state.data?.attempts.some(({ item }) => item?.state === 'running') ? RUNNING_REFRESH_MS : 10_000,
  });

/** The attempt whose agents did the work that `attempt` has. An approval has no agent of its own. */
export const makerOf = ({ attempts }: Lineage, attempt: ShownAttempt) =>
  attempts.slice(0, attempts.indexOf(attempt) + 1).findLast(({ item }) => !item.approved_by) ?? attempt;

/** An earlier attempt is recorded as landed once a later one lands, but it was not its work that did. */
export const isOvertaken = ({ latest }: Lineage, attempt: ShownAttempt) =>
  attempt !== latest && attempt.item.state === 'landed';

export const pathOf = (lineage: Lineage, attempt: ShownAttempt, tab: string) =>
  `/items/${lineage.latest.item.id}/${tab}${attempt === lineage.latest ? '' : `?attempt=${attempt.item.id}`}`;
