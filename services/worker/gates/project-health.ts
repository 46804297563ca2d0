import type { RunSettings } from '#domain/events/catalogue';
import { flakeOf, withFlake } from '#domain/gates/flakes';
import { failedRequired, type GateResult } from '#domain/gates/gate';
import { buildsOnTrunk, heldEvent, mendRequest, newHold, releasedEvent } from '#domain/pacing/trunk-hold';
import { healthOf } from '#domain/registry/health';
import { describeFailures } from '#domain/tasks/repairs';
import type { GateRun } from '#host/gates/run-gates';
import { admissionOf } from '#operations/events/emit';
import type { LedgerDraft } from '#stores/work-items/ledger-state';
import type { ItemRun } from '../engine/item-run';

/** Records flakes on the item and its project, and returns the checks for which that is news. */
export function recordFlakes(run: ItemRun, found: GateRun<unknown>['flakes']): Promise<string[]> {
  return run.updateItem((ledger, item) => {
    const now = Date.now();
    const known = healthOf(ledger.health, item.project).flakes;
    const checks = found.map(({ check }) => check);
    const flakes = found.reduce(
      (all, { check, overlapped }) => withFlake(all, check, overlapped, now),
      known,
    );
    ledger.changeHealth(item.project, { flakes });
    const flaky_checks = [...new Set([...(item.flaky_checks ?? []), ...checks])];
    ledger.apply({ item: { ...item, flaky_checks }, events: [] });
    return checks.filter((check) => !flakeOf(known, check, now));
  });
}

export const isHeld = ({ context, item }: ItemRun) =>
  buildsOnTrunk(item) &&
  context.ledger.read(({ health }) => healthOf(health, item.project).hold !== undefined);

/** Holds the project, unless it is held already. Any task to mend its trunk is queued in the same commit. */
export function holdProject(
  { run, settings }: { run: ItemRun; settings: RunSettings },
  commit: string,
  results: readonly GateResult[],
): Promise<void> {
  return run.updateItem((ledger, { id, project }) => {
    const isRegistered = run.context.registry.list().some(({ name }) => name === project);
    if (!isRegistered || healthOf(ledger.health, project).hold) return;
    const now = Date.now();
    const hold = newHold(
      commit,
      failedRequired(results).map(({ name }) => name),
      now,
    );
    ledger.changeHealth(project, { hold });
    ledger.emit(heldEvent(project, hold, id, now));
    if (settings.mend_trunk)
      ledger.add(admissionOf(run.context, mendRequest(project, hold, describeFailures(results), now)));
  });
}

/** For when the checks have passed on trunk's `commit`. */
export function releaseProject(ledger: LedgerDraft, project: string, commit: string): void {
  if (!healthOf(ledger.health, project).hold) return;
  ledger.changeHealth(project, { hold: undefined });
  ledger.emit(releasedEvent(project, commit, Date.now()));
}
