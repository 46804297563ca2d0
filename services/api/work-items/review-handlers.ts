import type { Context } from '#operations/context';
import { listChangedFiles } from '#operations/work-items/diff';
import { getLineage } from '#operations/work-items/lineage';
import type { Handlers } from '../handlers-type';
import { itemToWire } from './wire';

export const reviewHandlers = (context: Context) =>
  ({
    listChangedFiles: ({ work_item_id, count_first }) => listChangedFiles(context, work_item_id, count_first),
    async getLineage({ id_prefix }) {
      const { attempts, ...whole } = getLineage(context, id_prefix);
      return { ...whole, attempts: attempts.map((each) => ({ ...each, item: itemToWire(each.item) })) };
    },
  }) satisfies Handlers;
