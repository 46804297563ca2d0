import type { Assignment } from '#domain/dependencies/assignment';
import { NIGHT_MS, whyMajorWaits } from '#domain/dependencies/majors';
import type { FoundryEvent } from '#domain/events/event';
import { stampStepEvents } from '#domain/runs/step-events';
import type { WorkItem } from '#domain/work-items/work-item';
import type { Step } from '#operations/engine/step';
import { awaitRoots } from '../engine/children';
import type { ItemRun } from '../engine/item-run';
import { admitChild } from '../work-items/run-endings';

/** Runs a task for each major that the limits leave room for, in order, and says why the others wait. */
export async function runMajors(
  run: ItemRun,
  step: Step,
  name: string,
  majors: readonly Assignment[],
): Promise<{ items: WorkItem[]; waiting: string[] }> {
  if (majors.length === 0) return { items: [], waiting: [] };
  const drafts = majors.map((major) => ({
    event_type: 'execution_requested',
    payload: { workflow: 'task', purpose: 'maintain', ...major },
  }));
  const roots = await step.once(`${name}-roots`, () =>
    stampStepEvents(run.root, step.history, drafts, Date.now()),
  );
  const reasons = await step.once(`${name}-admitted`, () => admitWithinLimits(run, roots));
  const admitted = roots.filter((_root, index) => !reasons[index]);
  return { items: await awaitRoots(run, step, name, admitted), waiting: reasons.filter(Boolean) };
}

/**
 * Returns why each waits, or an empty text. It counts and admits under one lock, since projects are maintained side by
 * side. After a crash it finds those that it has admitted.
 */
function admitWithinLimits(run: ItemRun, roots: readonly FoundryEvent[]): Promise<string[]> {
  return run.updateItem((ledger) => {
    run.throwIfStopped();
    const now = Date.now();
    const recent = ledger.sift({ matches: () => true, notBeforeMs: now - NIGHT_MS });
    return roots.map((root) => {
      const child = admitChild(run, root);
      if (ledger.get(child.item.id)) return '';
      const reason = whyMajorWaits(child.item, recent, now);
      if (reason) return `${child.item.upgrades} (${reason})`;
      ledger.add(child);
      recent.push(child.item);
      return '';
    });
  });
}
