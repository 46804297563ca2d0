import { oneOf, type Schema, text } from '#domain/documents/schema';
import { notFound } from '#domain/errors';
import { optionalText, takes } from '#domain/memory/arguments';
import {
  BROWSED_SHELVES,
  type BrowsedShelf,
  distinctMatches,
  entryOf,
  linksOf,
  type OpenedRecord,
} from '#domain/memory/browsing';
import { RECORD_KINDS } from '#domain/memory/records';
import { bestFirst, type MemoryView } from '#domain/memory/view';
import { truncate } from '#domain/text';
import { compareTimes } from '#domain/time';
import type { Context } from '../context';
import { defineCall, given, readProject } from './call';
import { describeRef } from './reads';

const PAGE_SIZE = 20;
const EVIDENCE_CHARS = 3000;

interface Paging {
  project_key?: string;
  skip?: number;
  limit?: number;
}

const PAGING = {
  project_key: optionalText('Only this project.'),
  skip: { type: 'integer', minimum: 0, maximum: 1_000_000 },
  limit: { type: 'integer', minimum: 1, maximum: 200 },
} satisfies Record<string, Schema>;

/** One project at a time, so that no two locks are held at once. */
async function readEach<T>(context: Context, project: string | undefined, look: (view: MemoryView) => T) {
  const only = given(project);
  const results: T[] = [];
  for (const key of only === undefined ? context.memory.keys() : [only])
    results.push(await readProject(context, key, look));
  return results;
}

/** What the dashboard reads. The MCP server offers none of them as a tool. */
export const browsingCalls = {
  /** As `search_memory` matches and ranks, but in pages, and with each thing once. */
  list_matches: defineCall(
    takes({ query: optionalText('A question, some words, or an id.') }, PAGING),
    async (context, { query, project_key, skip = 0, limit = PAGE_SIZE }: Paging & { query: string }) => {
      const found = await readEach(context, project_key, (view) => {
        const asked = view.interpret(query);
        // One more than a page tells whether another follows.
        return distinctMatches(view, asked, skip + limit + 1).map(({ record, ...rank }) => ({
          ...rank,
          entry: entryOf(view, record, asked.terms),
        }));
      });
      const ranked = found.flat().sort(bestFirst);
      return {
        entries: ranked.slice(skip, skip + limit).map(({ entry }) => entry),
        more: ranked.length > skip + limit,
      };
    },
  ),

  list_shelf: defineCall(
    takes({ shelf: oneOf(BROWSED_SHELVES) }, PAGING),
    async (
      context,
      { shelf, project_key, skip = 0, limit = PAGE_SIZE }: Paging & { shelf: BrowsedShelf },
    ) => {
      const found = await readEach(context, project_key, (view) => ({
        total: view.count(shelf),
        entries: view.shelf(shelf, 'newest', skip + limit).map((record) => entryOf(view, record)),
      }));
      const newest = found.flatMap(({ entries }) => entries).sort((a, b) => compareTimes(b.at, a.at));
      return {
        entries: newest.slice(skip, skip + limit),
        total: found.reduce((sum, { total }) => sum + total, 0),
      };
    },
  ),

  get_record: defineCall(
    takes({ id: text('The id of any record.') }),
    async (context, { id }: { id: string }): Promise<OpenedRecord> => {
      // Landed work has its item's id, which bears no mark of its project.
      for (const key of context.memory
        .keys()
        .filter((each) => id.startsWith('wi_') || context.memory.mayHold(each, id))) {
        const found = await readProject(context, key, (view) => {
          const [record] = RECORD_KINDS.flatMap((kind) => view.get(kind, id) ?? []);
          return record && { record, entry: entryOf(view, record), refs: linksOf(view, record) };
        });
        if (!found) continue;
        const links = [];
        for (const link of found.refs) {
          const content = (await describeRef(context, link.ref))?.content;
          links.push({ ...link, content: content && truncate(content, EVIDENCE_CHARS) });
        }
        return { record: found.record, entry: found.entry, links };
      }
      throw notFound(`memory has no record "${truncate(id, 80)}"; search for its words instead`);
    },
  ),
};
