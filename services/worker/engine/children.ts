import type { KnownEvent } from '#domain/events/catalogue';
import type { EventDraft } from '#domain/events/event';
import { workItemIdFor } from '#domain/ids';
import { isSettled, type WorkItem } from '#domain/work-items/work-item';
import type { BlockScope } from './block';
import { Awaiting } from './run';

/**
 * Runs these roots as items of their own, and returns them once all have settled. Until then this run goes
 * back to the queue, holding no slot and no repository, and comes this way again from its journal.
 */
export async function awaitChildren(
  scope: BlockScope,
  name: string,
  drafts: readonly (KnownEvent & EventDraft)[],
): Promise<WorkItem[]> {
  const roots = await scope.step(`${name}-roots`, () => scope.stamp(drafts));
  return scope.step(`${name}-settled`, () => {
    const items = scope.run.context.ledger.read((ledger) =>
      roots.flatMap(({ id }) => ledger.get(workItemIdFor(id)) ?? []),
    );
    scope.run.throwIfStopped();
    if (items.length < roots.length || !items.every(isSettled)) throw new Awaiting(roots);
    return items;
  });
}
