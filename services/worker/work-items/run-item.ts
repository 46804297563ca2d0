import { hostname } from 'node:os';
import { totalSpend } from '#domain/agents/cost';
import { payloadsOf } from '#domain/events/catalogue';
import { deferForFault, holdOn } from '#domain/pacing/provider-holds';
import { traceOf } from '#domain/runs/trace';
import { settle } from '#domain/work-items/lifecycle';
import { settlementOf } from '#domain/work-items/settlement';
import { isRunning, isWaiting, type WorkItem } from '#domain/work-items/work-item';
import { jobFor, type LaneJob } from '#lanes/job';
import type { JobOutcome } from '#lanes/lane-workers';
import type { Context } from '#operations/context';
import { journalOf } from '#operations/runs/traces';
import { Superseded } from '#stores/runs/run-journal';
import { runChain } from '../engine/engine';
import { Deferred, HandedOver, Run } from '../engine/run';
import { BLOCKS } from '../workflows';
import { afterLanding } from './after-landing';

/** Carries an item's run on from wherever its journal ends, and settles it. */
export async function runItem(context: Context, job: LaneJob, letGo: AbortSignal): Promise<JobOutcome> {
  const item = context.ledger.read((ledger) => ledger.get(job.item_id));
  if (!item || jobFor(item).attempt !== job.attempt) return 'done';
  if (isWaiting(item)) return 'early';
  const journal = isRunning(item) ? journalOf(context, item) : undefined;
  if (!journal) return 'done';

  await journal.claim(`${hostname()}:${process.pid}`);
  context.logger.info({ item: item.id, epoch: journal.history.epoch }, 'claimed a run');
  const run = new Run(context, item, journal, letGo);
  try {
    await runChain(run, BLOCKS).then(
      () => settleRun(run),
      (error: unknown) => (error instanceof Deferred ? deferRun(run, error) : Promise.reject(error)),
    );
    return 'done';
  } catch (error) {
    if (error instanceof HandedOver) return 'unfinished';
    if (error instanceof Superseded) return 'done';
    throw error;
  }
}

async function settleRun(run: Run): Promise<void> {
  const { history } = run.journal;
  const finishedAt = Date.parse(history.completed.at(-1)?.at ?? '') || Date.now();
  // The trace goes first, so that whoever sees the item settle finds it.
  await run.context.traces.save(run.root.id, traceOf(history, finishedAt), finishedAt);
  const settlement = settlementOf(history.events);
  const commit = settlement.disposition?.landed_commit;
  if (commit !== undefined) await afterLanding(run, commit);
  await run.updateItem((ledger, item) => ledger.apply(settle(item, settlement, Date.now())));
  run.context.logger.info({ item: run.item.id, state: settlement.state }, 'settled a run');
}

function deferRun(run: Run, { fault }: Deferred): Promise<void> {
  const spend = totalSpend(payloadsOf(run.journal.history.events, 'agent_session_ended'));
  return run.updateItem((ledger, item: WorkItem) => {
    // A stop that came just now ends the run when the job is tried again.
    run.throwIfStopped();
    const { hold, ...change } = deferForFault(
      { ...item, spend },
      fault,
      holdOn(ledger.holds, item.provider),
      Date.now(),
    );
    ledger.apply(change);
    if (hold && item.provider !== undefined) ledger.setHold(item.provider, hold);
  });
}
