import type { WorkItem } from '#proto/foundry';
import { type RequestOf, useCall } from '../api/calls';
import { Row, Rows } from '../parts/layout';
import { Loaded } from '../parts/states';
import { Badge, costOf, When } from '../parts/text';
import { ItemLink, stateOf } from '../work-items/item-link';

const SHOWN = 10;

const lastChangeOf = (item: WorkItem) => item.settled_at ?? item.started_at ?? item.submitted_at;

/** The newest items that match, one row for a lineage. */
export function RecentItems({ of, empty }: { of: RequestOf<'listWorkItems'>; empty: string }) {
  return (
    <Loaded query={useCall('listWorkItems', { ...of, one_for_each_lineage: true, page_size: SHOWN })}>
      {({ items }) => (
        <Rows empty={empty}>
          {items.map((item) => (
            <Row
              key={item.id}
              title={<ItemLink item={item} />}
              meta={[
                <Badge key="state" of={stateOf(item)} />,
                costOf(item.lineage_spend ?? item.spend),
                <When key="when" at={lastChangeOf(item)} />,
              ]}
            />
          ))}
        </Rows>
      )}
    </Loaded>
  );
}
