import type { FoundryEvent } from '#domain/events/event';
import { workItemIdFor } from '#domain/ids';
import { stampStepEvents } from '#domain/runs/step-events';
import { isSettled, type WorkItem } from '#domain/work-items/work-item';
import { Awaiting } from '#operations/engine/interruptions';
import type { Step, StepEvent } from '#operations/engine/step';
import type { ItemRun } from './item-run';

/**
 * Runs these roots as items of their own, and returns them once all have settled. Until then this run goes
 * back to the queue, holding no slot and no repository, and comes this way again from its journal.
 */
export async function awaitChildren(
  run: ItemRun,
  step: Step,
  name: string,
  drafts: () => readonly StepEvent[],
): Promise<WorkItem[]> {
  const roots = await step.once(`${name}-roots`, () =>
    stampStepEvents(run.root, step.history, drafts(), Date.now()),
  );
  return awaitRoots(run, step, name, roots);
}

/** As `awaitChildren`, for roots that the step has recorded itself. */
export function awaitRoots(
  run: ItemRun,
  step: Step,
  name: string,
  roots: FoundryEvent[],
): Promise<WorkItem[]> {
  return step.once(`${name}-settled`, () => {
    const items = run.context.ledger.read((ledger) =>
      roots.flatMap(({ id }) => ledger.get(workItemIdFor(id)) ?? []),
    );
    run.throwIfStopped();
    if (items.length < roots.length || !items.every(isSettled)) throw new Awaiting(roots);
    return items;
  });
}
