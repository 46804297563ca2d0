import { takeOver } from '#domain/work-items/lifecycle';
import { isRunning, type WorkItem } from '#domain/work-items/work-item';
import { mayTakeOver, type Worker } from '#domain/workers/fleet';
import { needsOf } from '#domain/workers/needs';
import type { Context } from '#operations/context';
import { runFolder, stopRequestOf } from '#stores/runs/run-folder';
import type { LedgerView } from '#stores/work-items/ledger-state';

/** Whether a running item is this worker's to run, which it becomes if its own worker is lost. */
export async function takeIfMine(context: Context, worker: Worker, seen: WorkItem): Promise<boolean> {
  if (seen.worker === worker.id) return true;
  const takeable = (ledger: LedgerView) => {
    const item = ledger.get(seen.id);
    if (!item || !isRunning(item) || item.attempt !== seen.attempt) return undefined;
    const stopping = stopRequestOf(runFolder(context.home, item.id)) !== undefined;
    // All that is left of a stopped run is to preserve its work, which any worker can do.
    const needs = stopping ? { lane: item.lane, labels: [] } : needsOf(context.registry.list())(item);
    const running = ledger.unfinished().filter(isRunning);
    return mayTakeOver(worker, item, needs, context.workerMonitor.workers(), running) ? item : undefined;
  };
  if (!context.ledger.read(takeable)) return false;
  return context.ledger.update((ledger) => {
    const item = takeable(ledger);
    if (item) ledger.apply(takeOver(item, worker.id, Date.now()));
    return item !== undefined;
  });
}
