import { setTimeout as sleep } from 'node:timers/promises';
import { isTurnToLand, nextLandingTicket } from '#domain/pacing/landing-queue';
import { repositoryKeys } from '#domain/registry/project';
import type { WorkItem } from '#domain/work-items/work-item';
import { hasLostItsWorker, whyNoneSuits } from '#domain/workers/fleet';
import { needsOf } from '#domain/workers/needs';
import type { LedgerView } from '#stores/work-items/ledger-state';
import type { ItemRun } from '../engine/item-run';

const LOOK_EVERY_MS = 100;

/**
 * Waits until the tasks ahead in this repository have settled, so that their landings do not use up this
 * one's rebases. The queue is in the ledger: a lock would be held across checks, and by a frozen worker.
 */
export async function awaitTurnToLand(run: ItemRun): Promise<void> {
  const { ledger, registry } = run.context;
  await run.updateItem((draft, item) => {
    if (item.landing_ticket === undefined)
      draft.apply({ item: { ...item, landing_ticket: nextLandingTicket(draft.unfinished()) }, events: [] });
  });
  const repositoryOf = repositoryKeys(registry.list());
  const needs = needsOf(registry.list());
  // One that no worker can take over would keep its place for as long as that lasts.
  const isStuck = (item: WorkItem) => {
    const workers = run.context.workerMonitor.workers();
    return hasLostItsWorker(item, workers) && whyNoneSuits(needs(item), workers) !== undefined;
  };
  const isTurn = (view: LedgerView) => {
    const landing = view.unfinished().filter((item) => item.landing_ticket !== undefined && !isStuck(item));
    return isTurnToLand(view.get(run.item.id) ?? run.item, landing, repositoryOf);
  };
  while (!ledger.read(isTurn)) {
    run.checkpoint();
    run.throwIfStopped();
    await sleep(LOOK_EVERY_MS);
  }
}
