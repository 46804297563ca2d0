import type { Context } from '#operations/context';
import { campaignHandlers } from './campaigns/handlers';
import { memoryHandlers } from './memory/handlers';
import { notificationHandlers } from './notifications/handlers';
import { pacingHandlers } from './pacing/handlers';
import { registryHandlers } from './registry/handlers';
import { runHandlers } from './runs/handlers';
import { sentinelHandlers } from './sentinels/handlers';
import { workItemHandlers } from './work-items/handlers';
import { workerHandlers } from './workers/handlers';

/** The calls that need only the home's files. `--offline` runs these very handlers inside the CLI. */
export const fileHandlers = (context: Context) => ({
  ...{ raiseCampaignBudget: () => Promise.reject(new Error('TODO')), listCampaignWork: () => Promise.reject(new Error('TODO')) },
  ...registryHandlers(context),
  ...workItemHandlers(context),
  ...pacingHandlers(context),
  ...runHandlers(context),
  ...campaignHandlers(context),
  ...sentinelHandlers(context),
  ...workerHandlers(context),
  ...memoryHandlers(context),
  ...notificationHandlers(context),
});
