import { setTimeout as sleep } from 'node:timers/promises';
import { isTurnToLand, nextLandingTicket } from '#domain/pacing/landing-queue';
import { repositoryKeys } from '#domain/registry/project';
import type { Run } from '../engine/run';

const LOOK_EVERY_MS = 100;

/**
 * Waits until the tasks ahead in this repository have settled, so that their landings do not use up this
 * one's rebases. The queue is in the ledger: a lock would be held across checks, and by a frozen worker.
 */
export async function awaitTurnToLand(run: Run): Promise<void> {
  const { ledger, registry } = run.context;
  await run.updateItem((draft, item) => {
    if (item.landing_ticket === undefined)
      draft.apply({ item: { ...item, landing_ticket: nextLandingTicket(draft.unfinished()) }, events: [] });
  });
  const repositoryOf = repositoryKeys(registry.list());
  while (
    !ledger.read((view) => isTurnToLand(view.get(run.item.id) ?? run.item, view.unfinished(), repositoryOf))
  ) {
    run.checkpoint();
    run.throwIfStopped();
    await sleep(LOOK_EVERY_MS);
  }
}
