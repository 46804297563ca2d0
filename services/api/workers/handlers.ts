import type { Context } from '#operations/context';
import { listWorkers } from '#operations/workers/workers';
import type { Handlers } from '../handlers-type';
import { itemToWire } from '../work-items/wire';

export const workerHandlers = (context: Context) =>
  ({
    async listWorkers() {
      const { workers, unattended } = listWorkers(context);
      return {
        workers: workers.map((worker) => ({ ...worker, items: worker.items.map(itemToWire) })),
        unattended: unattended.map(itemToWire),
      };
    },
  }) satisfies Handlers;
