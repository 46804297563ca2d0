import { useSearchParams } from 'wouter';
import { nameInAddress } from '../parts/address';
import { Page } from '../parts/layout';
import { Empty, Loaded } from '../parts/states';
import { Matches, SHELVES, ShelfTop, WholeShelf } from './lists';
import { RecordPage } from './record-page';
import { useMemory } from './use-memory';

function Lists({ search }: { search: URLSearchParams }) {
  const query = search.get('q')?.trim();
  const opened = SHELVES.find(({ shelf }) => shelf === search.get('shelf'));
  if (query) return <Matches query={query} />;
  if (opened) return <WholeShelf {...opened} />;
  return SHELVES.map((each) => <ShelfTop key={each.shelf} {...each} />);
}

function BrowsePage() {
  const [search, setSearch] = useSearchParams();
  const keys = useMemory('list_keys', {});
  const [q, project, shelf] = [search.get('q') ?? '', search.get('project') ?? '', search.get('shelf') ?? ''];
  function filter(changes: Record<string, string>) {
    const kept = Object.entries({ q, project, shelf, ...changes }).filter(([, value]) => value);
    setSearch(Object.fromEntries(kept), { replace: true });
  }
  return (
    <Page title="Memory" lead="What the next agent will be told.">
      <div className="stack">
        <search className="actions">
          <input
            type="search"
            className="wide"
            aria-label="Search memory"
            placeholder="Search memory"
            value={q}
            onChange={({ target }) => filter({ q: target.value })}
          />
          <select
            aria-label="Project"
            value={project}
            onChange={({ target }) => filter({ project: target.value })}
          >
            <option value="">All projects</option>
            {[...new Set([...(keys.data ?? []), project])].filter(Boolean).map((key) => (
              <option key={key}>{key}</option>
            ))}
          </select>
        </search>
        <Loaded query={keys}>
          {({ length }) =>
            length === 0 ? (
              <Empty>
                Nothing is remembered yet. Landed tasks, your decisions and connected clients fill this.
              </Empty>
            ) : (
              <Lists key={String(search)} search={search} />
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}

export const MemoryPage = () => (nameInAddress() ? <RecordPage id={nameInAddress()} /> : <BrowsePage />);
