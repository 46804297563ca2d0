import { isRunning, isSettled, isWaiting } from '#domain/work-items/work-item';
import { jobFor, type LaneJob } from '#lanes/job';
import type { JobOutcome } from '#lanes/lane-workers';
import type { Context } from '#operations/context';
import { HandedOver } from '#operations/engine/interruptions';
import { journalOf } from '#operations/runs/traces';
import { Superseded } from '#stores/runs/run-journal';
import type { Telemetry } from '../telemetry/telemetry';
import { takeIfMine } from '../workers/takeover';
import { type Holder, holdRun } from './hold-run';

interface WorkerState extends Holder {
  telemetry?: Telemetry;
}

/** Carries an item's run on from wherever its journal ends, and settles it. */
export async function runItem(context: Context, job: LaneJob, state: WorkerState): Promise<JobOutcome> {
  const item = context.ledger.read((ledger) => ledger.get(job.item_id));
  if (!item || jobFor(item).attempt !== job.attempt) return 'done';
  if (isWaiting(item)) return 'early';
  if (!isRunning(item)) return 'done';
  if (!(await takeIfMine(context, state.worker, item))) return 'elsewhere';
  const journal = journalOf(context, item);
  if (!journal) return 'done';
  try {
    await holdRun(context, item, journal, state);
    const after = state.telemetry && context.ledger.read((ledger) => ledger.get(item.id));
    if (after && isSettled(after)) state.telemetry?.report(after, journal.history);
    return 'done';
  } catch (error) {
    if (error instanceof HandedOver) return 'unfinished';
    if (error instanceof Superseded) return 'done';
    throw error;
  }
}
