import { Link, useSearchParams } from 'wouter';
import type { BrowsedShelf, Entry } from '#domain/memory/browsing';
import { Rows, Section } from '../parts/layout';
import { Loaded } from '../parts/states';
import { EntryRow } from './entry-row';
import { useMemory } from './use-memory';

const PAGE_SIZE = 20;
const ON_OVERVIEW = 5;

export const SHELVES: { shelf: BrowsedShelf; title: string; empty: string }[] = [
  { shelf: 'known_traps', title: 'Traps', empty: 'No decision has turned out wrong.' },
  { shelf: 'open_loops', title: 'Open loops', empty: 'Nothing is left open.' },
  { shelf: 'confirmed_gaps', title: 'Confirmed gaps', empty: 'No gap is confirmed.' },
  { shelf: 'confirmed_caveats', title: 'Confirmed caveats', empty: 'No caveat is confirmed.' },
  { shelf: 'decisions', title: 'Decisions', empty: 'No decision is recorded.' },
];

type ShelfProps = (typeof SHELVES)[number];

/** The filters in the address, and the address with some of them changed. */
function useAddress() {
  const [search] = useSearchParams();
  const page = Math.max(1, Number.parseInt(search.get('page') ?? '', 10) || 1);
  return {
    page,
    paging: { project_key: search.get('project') ?? '', skip: (page - 1) * PAGE_SIZE, limit: PAGE_SIZE },
    changed: (changes: Record<string, string>) =>
      `/memory?${new URLSearchParams({ ...Object.fromEntries(search), ...changes })}`,
  };
}

const Entries = ({ entries, empty }: { entries: Entry[]; empty: string }) => (
  <Rows empty={empty}>
    {entries.map((entry) => (
      <EntryRow key={entry.id} entry={entry} />
    ))}
  </Rows>
);

function Paged({
  entries,
  more,
  total,
  empty,
}: {
  entries: Entry[];
  more: boolean;
  total?: number;
  empty: string;
}) {
  const { page, paging, changed } = useAddress();
  const turn = (by: number, label: string) => (
    <Link
      className="button"
      href={changed({ page: String(page + by) })}
      onClick={() => window.scrollTo(0, 0)}
    >
      {label}
    </Link>
  );
  return (
    <>
      <Entries entries={entries} empty={page > 1 ? 'The list ends before this page.' : empty} />
      {(more || page > 1) && (
        <div className="actions below">
          {entries.length > 0 && (
            <span className="muted">
              {paging.skip + 1} to {paging.skip + entries.length}
              {total !== undefined && ` of ${total.toLocaleString('en')}`}
            </span>
          )}
          {page > 1 && turn(-1, 'Previous')}
          {more && turn(1, 'Next')}
        </div>
      )}
    </>
  );
}

export const Matches = ({ query }: { query: string }) => (
  <Section title="Results" note="best first">
    <Loaded query={useMemory('list_matches', { query, ...useAddress().paging })}>
      {(found) => <Paged {...found} empty="No record has any of those words. Try others." />}
    </Loaded>
  </Section>
);

export function WholeShelf({ shelf, title, empty }: ShelfProps) {
  const { paging, changed } = useAddress();
  return (
    <Section title={title} note={<Link href={changed({ shelf: '', page: '' })}>All lists</Link>}>
      <Loaded query={useMemory('list_shelf', { shelf, ...paging })}>
        {(found) => <Paged {...found} more={paging.skip + PAGE_SIZE < found.total} empty={empty} />}
      </Loaded>
    </Section>
  );
}

export function ShelfTop({ shelf, title, empty }: ShelfProps) {
  const { paging, changed } = useAddress();
  const query = useMemory('list_shelf', { shelf, project_key: paging.project_key, limit: ON_OVERVIEW });
  const total = query.data?.total ?? 0;
  const all = (
    <Link href={changed({ shelf })}>
      {ON_OVERVIEW} of {total.toLocaleString('en')}: see all
    </Link>
  );
  return (
    <Section title={title} note={total > ON_OVERVIEW ? all : undefined}>
      <Loaded query={query}>{({ entries }) => <Entries entries={entries} empty={empty} />}</Loaded>
    </Section>
  );
}
