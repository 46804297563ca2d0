import { isRunning, type WorkItem } from '../work-items/work-item';

/** The place behind everyone who is landing or waiting to. */
export const nextLandingTicket = (items: readonly WorkItem[]) =>
  1 + items.filter(isRunning).reduce((last, { landing_ticket = 0 }) => Math.max(last, landing_ticket), 0);

/** Whether no running item in the same repository asked to land before this one. */
export function isTurnToLand(
  item: WorkItem,
  items: readonly WorkItem[],
  repositoryOf: (project: string) => string,
): boolean {
  const mine = item.landing_ticket ?? 0;
  return !items.some(
    (other) =>
      isRunning(other) &&
      (other.landing_ticket ?? mine) < mine &&
      repositoryOf(other.project) === repositoryOf(item.project),
  );
}
