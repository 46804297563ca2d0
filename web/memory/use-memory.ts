import { useQuery } from '@tanstack/react-query';
import type { BrowsedShelf, Entry, OpenedRecord } from '#domain/memory/browsing';
import { call } from '../api/calls';

interface Paging {
  project_key: string;
  skip?: number;
  limit: number;
}

interface Calls {
  list_keys: [object, string[]];
  list_matches: [Paging & { query: string }, { entries: Entry[]; more: boolean }];
  list_shelf: [Paging & { shelf: BrowsedShelf }, { entries: Entry[]; total: number }];
  get_record: [{ id: string }, OpenedRecord];
}

export const useMemory = <Name extends keyof Calls>(name: Name, args: Calls[Name][0]) =>
  useQuery({
    queryKey: ['memory', name, args],
    queryFn: async (): Promise<Calls[Name][1]> =>
      JSON.parse(
        (await call('callMemory', { call: name, arguments_json: JSON.stringify(args) })).result_json,
      ),
  });
