import { isRunning, isSettled } from '#domain/work-items/work-item';
import type { JobData } from '#domain/workers/jobs';
import type { Context } from '#operations/context';
import { HandedOver } from '#operations/engine/interruptions';
import { journalOf } from '#operations/runs/traces';
import { Superseded } from '#stores/runs/run-journal';
import type { Telemetry } from '../telemetry/telemetry';
import { type Holder, holdRun } from './hold-run';

interface WorkerState extends Holder {
  telemetry?: Telemetry;
}

/** Carries an item's run on from wherever its journal ends, if the ledger still gives it to this worker. */
export async function runItem(context: Context, job: JobData, state: WorkerState): Promise<void> {
  const item = context.ledger.read((ledger) => ledger.get(job.item_id));
  if (!item || !isRunning(item) || item.attempt !== job.attempt || item.worker !== state.worker.id) return;
  const journal = journalOf(context, item);
  if (!journal || state.letGo.aborted) return;
  try {
    await holdRun(context, item, journal, state);
    const after = state.telemetry && context.ledger.read((ledger) => ledger.get(item.id));
    if (after && isSettled(after)) state.telemetry?.report(after, journal.history);
  } catch (error) {
    if (!(error instanceof HandedOver || error instanceof Superseded)) throw error;
  }
}
