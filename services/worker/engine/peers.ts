import { repositoryKeys } from '#domain/registry/project';
import { isRunning, type WorkItem } from '#domain/work-items/work-item';
import { hasLostItsWorker, whyNoneSuits } from '#domain/workers/fleet';
import { needsOf } from '#domain/workers/needs';
import type { LedgerView } from '#stores/work-items/ledger-state';
import type { ItemRun } from './item-run';

/**
 * Reads a run's item, and the others that run in its repository. They take turns through the ledger, since a lock
 * would be held across checks, and by a frozen worker.
 */
export function peersOf({
  context,
  item: own,
}: ItemRun): (view: LedgerView) => { item: WorkItem; peers: WorkItem[] } {
  const projects = context.registry.list();
  const [repositoryOf, needs] = [repositoryKeys(projects), needsOf(projects)];
  // One that no worker can take over would keep its turn for as long as that lasts.
  const isStuck = (item: WorkItem) => {
    const workers = context.workerMonitor.workers();
    return hasLostItsWorker(item, workers) && whyNoneSuits(needs(item), workers) !== undefined;
  };
  const isPeer = (item: WorkItem) =>
    isRunning(item) &&
    item.id !== own.id &&
    repositoryOf(item.project) === repositoryOf(own.project) &&
    !isStuck(item);
  return (view) => ({ item: view.get(own.id) ?? own, peers: view.unfinished().filter(isPeer) });
}
