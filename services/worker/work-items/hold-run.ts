import { isBeyondHelp, isSuspect, PROBATION_MS } from '#domain/runs/crashes';
import { isRunning, type WorkItem } from '#domain/work-items/work-item';
import type { Worker } from '#domain/workers/fleet';
import type { Context } from '#operations/context';
import { checkSessions, logFindings } from '#operations/housekeeping/silent-damage';
import { afterAwake } from '#stores/awake-clock';
import { type RunJournal, Superseded } from '#stores/runs/run-journal';
import { runChain } from '../engine/engine';
import { Awaiting, Deferred, Run } from '../engine/run';
import type { Probation } from '../workers/probation';
import { BLOCKS } from '../workflows';
import { abandonRun, awaitRun, deferRun, settleRun } from './run-endings';

export interface Holder {
  worker: Worker;
  probation: Probation;
  letGo: AbortSignal;
}

/** Claims the item's journal, and runs its workflow until it settles or must wait. */
export async function holdRun(
  context: Context,
  item: WorkItem,
  journal: RunJournal,
  { worker, probation, letGo }: Holder,
): Promise<void> {
  const { history } = journal;
  let onProbation = true;
  let cancelProbation: (() => void) | undefined;
  // Neither note is needed for the run itself, so one that cannot be written is let go.
  const note = (type: 'survived' | 'released') => journal.record({ type }).catch(() => {});
  try {
    if (isSuspect(history.crashes))
      await probation.turn(() => !onProbation || !isSuspect(history.crashes), letGo);
    // This worker may have been frozen, and the item given to another, since it read the ledger.
    await journal.claim(worker.id, () => {
      const current = context.ledger.read((ledger) => ledger.get(item.id));
      return current?.attempt === item.attempt && current?.worker === worker.id && isRunning(current);
    });
    context.logger.info({ item: item.id, epoch: history.epoch }, 'claimed a run');
    logFindings(context, checkSessions(context, item.id));
    cancelProbation = afterAwake(PROBATION_MS, async () => {
      await note('survived');
      onProbation = false;
    });
    await carryOn(new Run(context, item, journal, letGo));
  } catch (error) {
    if (cancelProbation && !(error instanceof Superseded)) await note('released');
    throw error;
  } finally {
    cancelProbation?.();
    onProbation = false;
  }
}

async function carryOn(run: Run): Promise<void> {
  if (isBeyondHelp(run.journal.history.crashes)) return abandonRun(run);
  await run.fence.clearPredecessors(() => run.checkpoint());
  try {
    await runChain(run, BLOCKS);
  } catch (error) {
    if (!(error instanceof Awaiting || error instanceof Deferred)) throw error;
    await run.journal.record({ type: 'released' });
    return error instanceof Awaiting ? awaitRun(run, error) : deferRun(run, error);
  }
  await settleRun(run);
}
