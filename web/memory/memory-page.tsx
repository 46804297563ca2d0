import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useSearchParams } from 'wouter';
import type { hitOf } from '#domain/memory/search';
import type { projectState } from '#domain/memory/state';
import { call } from '../api/calls';
import { Page, Row, Rows, Section } from '../parts/layout';
import { Empty, Loaded } from '../parts/states';
import { Badge, When } from '../parts/text';

function useMemory<Result>(name: string, args: object) {
  return useQuery<Result>({
    queryKey: ['memory', name, args],
    placeholderData: keepPreviousData,
    queryFn: async () =>
      JSON.parse(
        (await call('callMemory', { call: name, arguments_json: JSON.stringify(args) })).result_json,
      ),
  });
}

function Hits({ query, project_key }: { query: string; project_key: string }) {
  return (
    <Section title="Results">
      <Loaded
        query={useMemory<ReturnType<typeof hitOf>[]>('search_memory', { query, project_key, limit: 50 })}
      >
        {(hits) => (
          <Rows empty="No record has all of those words. Try fewer.">
            {hits.map(({ ref_id, kind, title, snippet, status }) => (
              <Row
                key={ref_id}
                title={title}
                meta={[kind.replace('_', ' '), <code key="id">{ref_id}</code>]}
                end={status && <Badge of={status} />}
              >
                {snippet !== title && <p>{snippet}</p>}
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}

function Shelf({
  title,
  total,
  empty,
  rows,
}: {
  title: string;
  total?: number;
  empty: string;
  rows: React.ReactNode[];
}) {
  const note = total && total > rows.length ? `${rows.length} of ${total}; search for the rest` : undefined;
  return (
    <Section title={title} note={note}>
      <Rows empty={empty}>{rows}</Rows>
    </Section>
  );
}

const State = ({ project_key }: { project_key: string }) => (
  <Loaded query={useMemory<ReturnType<typeof projectState>>('get_project_state', { project_key })}>
    {({ open_loops, known_traps, decisions, totals }) => (
      <>
        <Shelf
          title="Open loops"
          total={totals.open_loops}
          empty="Nothing is left open."
          rows={open_loops.map(({ id, description, owner, created_at }) => (
            <Row
              key={id}
              title={description}
              meta={[
                owner ? `claimed by ${owner}` : 'unclaimed',
                <When key="when" at={created_at} />,
                <code key="id">{id}</code>,
              ]}
            />
          ))}
        />
        <Shelf
          title="Traps"
          total={totals.known_traps}
          empty="No decision has turned out wrong."
          rows={known_traps.map(({ decision_id, statement, outcome, severity, corrected_rule, reason }) => (
            <Row key={decision_id} title={statement} meta={[outcome, severity, reason]}>
              {corrected_rule && <p>Instead: {corrected_rule}</p>}
            </Row>
          ))}
        />
        <Shelf
          title="Decisions"
          total={totals.decisions}
          empty="No decision is recorded."
          rows={decisions.map(({ id, statement, rationale, created_at }) => (
            <Row key={id} title={statement} meta={[rationale, <When key="when" at={created_at} />]} />
          ))}
        />
      </>
    )}
  </Loaded>
);

export function MemoryPage() {
  const [search, setSearch] = useSearchParams();
  const keys = useMemory<string[]>('list_keys', {});
  const [query, project] = [search.get('q') ?? '', search.get('project') ?? keys.data?.[0] ?? ''];
  const go = (changes: object) => setSearch({ project, q: query, ...changes }, { replace: true });
  return (
    <Page title="Memory" lead="What the next agent will be told.">
      <div className="stack">
        <search className="actions">
          <input
            type="search"
            className="wide"
            aria-label="Search memory"
            placeholder="Search memory"
            defaultValue={query}
            onChange={({ target }) => go({ q: target.value })}
          />
          {project && (
            <select
              aria-label="Project"
              value={project}
              onChange={({ target }) => go({ project: target.value })}
            >
              {keys.data?.map((key) => (
                <option key={key}>{key}</option>
              ))}
            </select>
          )}
        </search>
        <Loaded query={keys}>
          {() =>
            project === '' ? (
              <Empty>
                Nothing is remembered yet. Landed tasks, your decisions and connected clients fill this.
              </Empty>
            ) : query.trim() ? (
              <Hits query={query} project_key={project} />
            ) : (
              <State project_key={project} />
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
