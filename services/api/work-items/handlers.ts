import { textAt } from '#domain/json';
import type { WorkItem } from '#domain/work-items/work-item';
import { addAttachment } from '#operations/attachments/attachments';
import type { Context } from '#operations/context';
import { pacingStatus } from '#operations/pacing/controls';
import { closeWorkItem } from '#operations/work-items/close';
import { readDiff } from '#operations/work-items/diff';
import { checkoutWorkItem, landWorkItem } from '#operations/work-items/land';
import { listWorkItems } from '#operations/work-items/listing';
import {
  cancelWorkItem,
  holdWorkItem,
  releaseWorkItem,
  sayToWorkItem,
  stopWorkItem,
} from '#operations/work-items/owner-actions';
import { findWorkItem, getWorkItem, listInbox, listWorkItemEvents } from '#operations/work-items/queries';
import { reopenWorkItem } from '#operations/work-items/reopen';
import { report } from '#operations/work-items/report';
import { resumeWorkItem } from '#operations/work-items/resume';
import { undoWorkItem } from '#operations/work-items/undo';
import { campaignToWire } from '../campaigns/handlers';
import type { Handlers } from '../handlers-type';
import { pacingToWire } from '../pacing/handlers';
import { itemToWire } from './wire';

const answer = (item: WorkItem) => ({ item: itemToWire(item) });

export function workItemHandlers(context: Context) {
  return {
    async listWorkItems(filter) {
      const page = await listWorkItems(context, filter);
      return { ...page, items: page.items.map(itemToWire) };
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
      return { items: items.slice(0, limit || undefined).map(itemToWire), total: items.length };
    },
    getWorkItem: async ({ id }) => answer(getWorkItem(context, id)),
    findWorkItem: async ({ id_prefix }) => answer(findWorkItem(context, id_prefix)),
    async closeWorkItem(request) {
      const closed = await closeWorkItem(context, request);
      return { ...closed, ...answer(closed.item) };
    },
    landWorkItem: async (request) => answer(await landWorkItem(context, request)),
    checkoutWorkItem: (request) => checkoutWorkItem(context, request),
    sayToWorkItem: async (request) => answer(await sayToWorkItem(context, request)),
    undoWorkItem: async (request) => answer(await undoWorkItem(context, request)),
    addAttachment: async (chunks) => ({ sha256: await addAttachment(context, chunks) }),
    async getReport(request) {
      const { landed, undone, needs_owner, under_way, campaigns, ...rest } = await report(context, request);
      return {
        ...rest,
        ...pacingToWire(pacingStatus(context)),
        landed: landed.map(itemToWire),
        undone: undone.map(itemToWire),
        needs_owner: needs_owner.map(itemToWire),
        under_way: under_way.map(itemToWire),
        campaigns: campaigns.map((campaign) => campaignToWire(context, campaign)),
      };
    },
    reopenWorkItem: async (request) => answer(await reopenWorkItem(context, request)),
    cancelWorkItem: async (request) => answer(await cancelWorkItem(context, request)),
    holdWorkItem: async (request) => answer(await holdWorkItem(context, request)),
    releaseWorkItem: async (request) => answer(await releaseWorkItem(context, request)),
    resumeWorkItem: async (request) => answer(await resumeWorkItem(context, request)),
    stopWorkItem: async (request) => answer(await stopWorkItem(context, request)),
    readDiff: ({ work_item_id, stat }) => readDiff(context, work_item_id, stat),
  } satisfies Handlers;
}
