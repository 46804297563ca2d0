import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { plural, shortCommit } from '#domain/text';
import type { WorkItem } from '#proto/foundry';
import { call } from '../api/calls';
import { Row, Rows, Section } from '../parts/layout';
import { Empty, Loaded } from '../parts/states';
import { costOf, When } from '../parts/text';
import { ItemLink } from '../work-items/item-link';
import { lastVisit, markSeen } from './last-visit';

const PAGE_SIZE = 100;
const MOST_PAGES = 5;
const FIRST_SHOWN = 8;

/** The commits that landed. Formations and validations settle as landed too, and are left out. */
async function landedSince(since: number): Promise<{ items: WorkItem[]; more: boolean }> {
  const items = new Map<string, WorkItem>();
  let page_token = '';
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const page = await call('listWorkItems', { state: 'landed', page_size: PAGE_SIZE, page_token });
    const recent = page.items.filter(({ settled_at = '' }) => Date.parse(settled_at) > since);
    for (const item of recent) {
      // An item that was resumed settles with its successor's commit.
      if (item.landed_commit && !items.get(item.landed_commit)?.resumes) items.set(item.landed_commit, item);
    }
    page_token = recent.length < page.items.length ? '' : page.next_page_token;
    if (page_token === '' || items.size >= PAGE_SIZE) break;
  }
  return { items: [...items.values()], more: page_token !== '' };
}

export function useLanded() {
  const since = lastVisit.useValue();
  return useQuery({ queryKey: ['landed', since], queryFn: () => landedSince(since) });
}

export function Landed() {
  const since = new Date(lastVisit.useValue());
  const [showsAll, setShowsAll] = useState(false);
  return (
    <Section
      title="Landed"
      note={`since ${since.toLocaleString(undefined, { weekday: 'short', hour: 'numeric', minute: '2-digit' })}`}
    >
      <Loaded query={useLanded()}>
        {({ items, more }) =>
          items.length === 0 ? (
            <Empty>Nothing new has landed.</Empty>
          ) : (
            <>
              <Rows>
                {items.slice(0, showsAll ? undefined : FIRST_SHOWN).map((item) => (
                  <Row
                    key={item.id}
                    title={<ItemLink item={item} />}
                    meta={[
                      item.project,
                      <code key="commit">{shortCommit(item.landed_commit ?? '').slice(0, 7)}</code>,
                      costOf(item.spend),
                      <When key="when" at={item.settled_at} />,
                    ]}
                  />
                ))}
              </Rows>
              <div className="actions below">
                {items.length > FIRST_SHOWN && !showsAll && (
                  <button type="button" className="quiet" onClick={() => setShowsAll(true)}>
                    Show {more ? 'the newest' : 'all'} {plural(items.length, 'commit')}
                  </button>
                )}
                <button
                  type="button"
                  className="quiet"
                  onClick={() => markSeen(Date.parse(items[0]?.settled_at ?? ''))}
                >
                  Mark as seen
                </button>
              </div>
            </>
          )
        }
      </Loaded>
    </Section>
  );
}
