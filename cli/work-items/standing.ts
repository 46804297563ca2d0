import { describeCost } from '#domain/spend/describe';
import { OBSTACLE_GOES, type Obstacle } from '#domain/tasks/obstacle';
import { shortCommit } from '#domain/text';
import type { Campaign, TrunkCi, WorkItem } from '#proto/foundry';

export const HOW_TO_RUN_MORE = 'foundry pacing set --max-per-repository 4 --max-running 4';

export const landsWhen = ({ retry_obstacle }: WorkItem) =>
  retry_obstacle && `lands by itself when ${OBSTACLE_GOES[retry_obstacle as Obstacle] ?? 'it can'}`;

/** An item's reason, with what a person wants to know beside it. */
export function standingOf(item: WorkItem): string {
  if (item.undone) return `undone by ${shortCommit(item.undone.commit)}: ${item.undone.reason}`;
  if (item.merge_queue_place) return `merge queue, place ${item.merge_queue_place}`;
  return item.retry_obstacle ? `${landsWhen(item)}: ${item.reason}` : item.reason;
}

export const describeCi = ({ state, failing_jobs, detail }: TrunkCi) =>
  state.replace('_', ' ') +
  (failing_jobs.length > 0 ? `: ${failing_jobs.join(', ')}` : '') +
  (detail ? ` (${detail})` : '');

export const isRedCi = ({ state, failure_kind }: WorkItem) =>
  state === 'failed' && failure_kind === 'trunk_ci_failed';

export const busyHint = (items: readonly { reason: string }[]) =>
  items.some(({ reason }) => reason.startsWith('repository busy')) &&
  `To run more of a repository's tasks at once: ${HOW_TO_RUN_MORE}`;

/** What the item and the attempts before it have cost. */
export function costOf({ spend, lineage_spend = spend }: WorkItem): string {
  return (lineage_spend && describeCost(lineage_spend)) ?? '';
}

/** Why a campaign waits for its owner. */
export const whyItWaits = ({ open_escalation, paused_escalation, idle }: Campaign) =>
  idle
    ? 'it is active, but nothing runs until you advance it'
    : ((open_escalation ?? paused_escalation)?.reason ?? '');
