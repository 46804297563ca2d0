import type { Context } from '#operations/context';
import { listWorkers } from '#operations/workers/workers';
import type { Handlers } from '../handlers-type';

export const workerHandlers = (context: Context) =>
  ({ listWorkers: async () => listWorkers(context) }) satisfies Handlers;
