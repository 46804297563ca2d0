import { type PacingPlan, pace } from '#domain/pacing/pace';
import { repositoryKey } from '#domain/registry/project';
import { cannotBeRun } from '#domain/work-items/admission';
import { requeue, settle, start } from '#domain/work-items/lifecycle';
import type { LedgerView } from '#stores/work-items/ledger-state';
import type { Context } from '../context';

export function planPacing({ registry, settings }: Context, ledger: LedgerView, now: number): PacingPlan {
  const projects = registry.list();
  const repositories = new Map(projects.map(({ name }) => [name, repositoryKey(name, projects)]));
  return pace({
    items: ledger.unfinished(),
    stateOf: (id) => ledger.get(id)?.state,
    repositoryOf: (project) => repositories.get(project) ?? project,
    limits: settings.limits(),
    paused: settings.pausedLanes(),
    holds: ledger.holds,
    now,
  });
}

/** One pacing tick. Returns when the next one is due by the clock alone. */
export async function grantSlots(context: Context): Promise<number | undefined> {
  const preview = context.ledger.read((ledger) => planPacing(context, ledger, Date.now()));
  if (preview.start.length + preview.strand.length + preview.revive.length === 0) return preview.wakeAt;
  // Planned again under the lock, since another scheduler may have granted the same slots.
  return context.ledger.update((ledger) => {
    const now = Date.now();
    const plan = planPacing(context, ledger, now);
    for (const item of plan.revive) ledger.apply(requeue(item, 'ready', now));
    for (const { item, reason } of plan.strand)
      ledger.apply(settle(item, { state: 'needs_decision', reason }, now));
    for (const item of plan.start) ledger.apply(start(item, now));
    return plan.wakeAt;
  });
}

/** Fails items that an older ledger left running or waiting, and that no worker could carry on. */
export async function failOrphans({ ledger }: Context): Promise<void> {
  if (!ledger.read((view) => view.unfinished().some(cannotBeRun))) return;
  await ledger.update((draft) => {
    for (const item of draft.unfinished().filter(cannotBeRun)) {
      draft.apply(settle(item, { state: 'failed', reason: 'daemon restarted' }, Date.now()));
    }
  });
}
