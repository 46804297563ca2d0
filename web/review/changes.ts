import { queryOptions, useQuery } from '@tanstack/react-query';
import type { ChangedFile, ListChangedFilesResponse } from '#proto/extensions';
import type { WorkItem } from '#proto/foundry';
import { ask, call } from '../api/calls';

const RUNNING_REFRESH_MS = 5000;
export const FILES_AT_A_TIME = 25;
const COUNTED_FIRST = 4 * FILES_AT_A_TIME;
const LONGEST_PATCH = 5_000_000;

export type Changes = ListChangedFilesResponse & { item: string };

/** What is under review changes only when the item does, or on request, and never with the event log. */
export const changesQuery = ({ id, state, settled_at, approved_by }: WorkItem) =>
  queryOptions({
    queryKey: ['changes', id, state, settled_at],
    queryFn: async (): Promise<Changes> => ({
      ...(await call('listChangedFiles', { work_item_id: id, count_first: COUNTED_FIRST })),
      item: id,
    }),
    placeholderData: (previous) => previous,
    staleTime: 'static',
    gcTime: 1000,
    refetchInterval: state === 'running' && !approved_by && RUNNING_REFRESH_MS,
  });

/** A large change is shown while git still counts its lines. Counts of any other tree than the one shown are not used. */
export function useCounted(shown: Changes): Changes {
  const { item, from_tree, tree, uncounted } = shown;
  const { data } = useQuery({
    queryKey: ['counts', item, from_tree, tree],
    queryFn: async (): Promise<Changes> => ({
      ...(await call('listChangedFiles', { work_item_id: item })),
      item,
    }),
    enabled: uncounted > 0,
    staleTime: 'static',
    refetchInterval: ({ state }) => state.error !== null && RUNNING_REFRESH_MS,
  });
  return data?.tree === tree && data.from_tree === from_tree ? data : shown;
}

/** A file with more changed lines, such as a lock file, opens only when asked. */
export const opensUnasked = ({ added, removed }: ChangedFile) => added + removed <= 1000;

export const patchPath = (
  { item, from_tree, tree }: Changes,
  { path, old_path, status }: ChangedFile,
  whole = false,
) =>
  `/api/items/${item}/file-diff?${new URLSearchParams({ from_tree, tree, path, old_path, status, whole: String(whole) })}`;

/** A patch can be of any size, so only its beginning is read. */
async function beginningOf(path: string) {
  const reader = (await ask(path)).body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = '';
  while (text.length <= LONGEST_PATCH) {
    const part = await reader?.read();
    if (part?.value === undefined) return { text, isCut: false };
    text += part.value;
  }
  await reader?.cancel();
  return { text: text.slice(0, LONGEST_PATCH), isCut: true };
}

export const patchQuery = (path: string) =>
  queryOptions({
    queryKey: ['patch', path],
    queryFn: () => beginningOf(path),
    placeholderData: (previous) => previous,
    staleTime: 'static',
    refetchInterval: false,
  });
