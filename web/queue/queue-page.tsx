import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link, useSearchParams } from 'wouter';
import type { WorkItem } from '#proto/foundry';
import { call } from '../api/calls';
import { Columns, Page, Row, Rows, Section } from '../parts/layout';
import { Loaded } from '../parts/states';
import { Badge, costOf, Sentence, When } from '../parts/text';
import { ItemButtons } from '../work-items/item-buttons';
import { ItemLink, stateOf } from '../work-items/item-link';
import { Lanes, Workers } from './fleet';
import { NewTask } from './new-task';

const PAGE_SIZE = 25;

const GROUPS = [
  { title: 'Running', states: ['running'], empty: 'Nothing is running.' },
  { title: 'Waiting', states: ['submitted', 'queued', 'held'], empty: 'Nothing waits.' },
  {
    title: 'Finished',
    states: ['needs_decision', 'failed', 'preserved', 'landed', 'cancelled'],
    empty: 'Nothing has finished yet.',
  },
];

const ItemRow = ({ item }: { item: WorkItem }) => (
  <Row
    title={<ItemLink item={item} />}
    meta={[
      <Badge key="state" of={stateOf(item)} />,
      item.project,
      item.lane,
      costOf(item.spend),
      <When key="when" at={item.settled_at ?? item.started_at ?? item.submitted_at} />,
    ]}
    end={!item.settled_at && <ItemButtons item={item} />}
  >
    {!item.settled_at && item.reason !== item.state && (
      <p className="muted">
        <Sentence text={item.reason} />
      </p>
    )}
  </Row>
);

function Group({ title, states, empty, project }: (typeof GROUPS)[number] & { project: string }) {
  const [size, setSize] = useState(PAGE_SIZE);
  const query = useQuery({
    queryKey: ['queue', title, project, size],
    placeholderData: keepPreviousData,
    async queryFn() {
      const pages = await Promise.all(
        states.map((state) => call('listWorkItems', { state, project, page_size: size })),
      );
      // An item that moves between two of the calls is in both answers.
      const items = [...new Map(pages.flatMap((page) => page.items).map((item) => [item.id, item])).values()];
      items.sort((a, b) => (b.settled_at ?? '').localeCompare(a.settled_at ?? ''));
      return {
        items: items.slice(0, size),
        more: items.length > size || pages.some((page) => page.next_page_token),
      };
    },
  });
  return (
    <Section title={title}>
      <Loaded query={query}>
        {({ items, more }) => (
          <>
            <Rows empty={empty}>
              {items.map((item) => (
                <ItemRow key={item.id} item={item} />
              ))}
            </Rows>
            {more && (
              <div className="actions below">
                <button type="button" className="quiet" onClick={() => setSize(size + PAGE_SIZE)}>
                  Show more
                </button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

export function QueuePage() {
  const project = useSearchParams()[0].get('project') ?? '';
  return (
    <Page
      title="Queue"
      lead={
        project && (
          <>
            Only {project}. <Link href="/queue">Show every project</Link>
          </>
        )
      }
    >
      <Columns
        aside={
          <>
            <Lanes />
            <Workers />
          </>
        }
      >
        <NewTask project={project} />
        {GROUPS.map((group) => (
          <Group key={group.title} {...group} project={project} />
        ))}
      </Columns>
    </Page>
  );
}
