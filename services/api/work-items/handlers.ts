import { textAt } from '#domain/json';
import { commandsFor } from '#domain/work-items/owner-actions';
import type { WorkItem } from '#domain/work-items/work-item';
import type { Context } from '#operations/context';
import { readDiff } from '#operations/work-items/diff';
import {
  cancelWorkItem,
  closeWorkItem,
  holdWorkItem,
  releaseWorkItem,
  resumeWorkItem,
  stopWorkItem,
} from '#operations/work-items/owner-actions';
import {
  findWorkItem,
  getWorkItem,
  listInbox,
  listWorkItemEvents,
  listWorkItems,
} from '#operations/work-items/queries';
import type { Handlers } from '../handlers-type';

/** The wire has the record's own field names, with its disposition flat. The encoder drops the rest. */
const toWire = (item: WorkItem) => ({
  ...item,
  ...item.disposition,
  actions: commandsFor(item),
  retry_obstacle: item.retry?.obstacle,
  pushed_branch: item.disposition?.delivery?.branch,
  pushed_commit: item.disposition?.delivery?.commit,
  pull_request: item.disposition?.delivery?.pull_request?.url,
});
const answer = (item: WorkItem) => ({ item: toWire(item) });

export function workItemHandlers(context: Context) {
  return {
    async listWorkItems(filter) {
      const page = listWorkItems(context, filter);
      return { ...page, items: page.items.map(toWire) };
    },
    async listWorkItemEvents(request) {
      const page = listWorkItemEvents(context, request.id, request);
      const events = page.events.map((event) => ({
        ...event,
        state: textAt(event.payload, 'state'),
        reason: textAt(event.payload, 'reason'),
      }));
      return { ...page, events };
    },
    async listInbox({ limit }) {
      const items = listInbox(context);
      return { items: items.slice(0, limit || undefined).map(toWire), total: items.length };
    },
    getWorkItem: async ({ id }) => answer(getWorkItem(context, id)),
    findWorkItem: async ({ id_prefix }) => answer(findWorkItem(context, id_prefix)),
    closeWorkItem: async (request) => answer(await closeWorkItem(context, request)),
    cancelWorkItem: async (request) => answer(await cancelWorkItem(context, request)),
    holdWorkItem: async (request) => answer(await holdWorkItem(context, request)),
    releaseWorkItem: async (request) => answer(await releaseWorkItem(context, request)),
    resumeWorkItem: async (request) => answer(await resumeWorkItem(context, request)),
    stopWorkItem: async (request) => answer(await stopWorkItem(context, request)),
    async *readDiff({ work_item_id, stat }) {
      for await (const data of readDiff(context, work_item_id, stat)) yield { data };
    },
  } satisfies Handlers;
}
