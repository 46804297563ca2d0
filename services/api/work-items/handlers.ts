import type { WorkItem } from '#domain/work-items/work-item';
import type { Context } from '#operations/context';
import { getWorkItem, listWorkItems } from '#operations/work-items/queries';
import type { FoundryServiceImplementation } from '#proto/foundry';

export function workItemHandlers(context: Context) {
  return {
    listWorkItems: async (filter) => ({ items: listWorkItems(context, filter).map(itemToWire) }),
    getWorkItem: async ({ id }) => ({ item: itemToWire(getWorkItem(context, id)) }),
  } satisfies Partial<FoundryServiceImplementation>;
}

/** The wire has the record's own field names, with its disposition flat. The encoder drops the rest. */
const itemToWire = (item: WorkItem) => ({ ...item, ...item.disposition });
