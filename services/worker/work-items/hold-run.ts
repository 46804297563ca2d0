import { isBeyondHelp, isSuspect, PROBATION_MS } from '#domain/runs/crashes';
import { isRunning, type WorkItem } from '#domain/work-items/work-item';
import type { Worker } from '#domain/workers/fleet';
import type { Context } from '#operations/context';
import { Awaiting, Deferred } from '#operations/engine/interruptions';
import { checkSessions, logFindings } from '#operations/housekeeping/silent-damage';
import { afterAwake } from '#stores/awake-clock';
import { type RunJournal, Superseded } from '#stores/runs/run-journal';
import { ItemRun } from '../engine/item-run';
import type { Probation } from '../workers/probation';
import { type ItemWorkflow, workflowFor } from '../workflows';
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
  const workflow = workflowFor(history.root);
  let onProbation = true;
  let cancelProbation: (() => void) | undefined;
  // Neither note is needed for the run itself, so one that cannot be written is let go.
  const note = (type: 'survived' | 'released') => journal.record({ type }).catch(() => {});
  try {
    if (isSuspect(history.crashes))
      await probation.turn(() => !onProbation || !isSuspect(history.crashes), letGo);
    // This worker may have been frozen, and the item given to another, since it read the ledger.
    await journal.claim(worker.id, workflow, () => {
      const current = context.ledger.read((ledger) => ledger.get(item.id));
      return current?.attempt === item.attempt && current?.worker === worker.id && isRunning(current);
    });
    context.logger.info({ item: item.id, epoch: history.epoch }, 'claimed a run');
    logFindings(context, checkSessions(context, item.id));
    cancelProbation = afterAwake(PROBATION_MS, async () => {
      await note('survived');
      onProbation = false;
    });
    await carryOn(new ItemRun(context, item, journal, letGo), workflow);
  } catch (error) {
    if (cancelProbation && !(error instanceof Superseded)) await note('released');
    throw error;
  } finally {
    cancelProbation?.();
    onProbation = false;
  }
}

async function carryOn(run: ItemRun, workflow: ItemWorkflow): Promise<void> {
  if (isBeyondHelp(run.journal.history.crashes)) return abandonRun(run);
  await run.fence.clearPredecessors(() => run.checkpoint());
  const ending = await workflow.execute(run).catch((error: unknown) => {
    if (error instanceof Awaiting || error instanceof Deferred) return error;
    throw error;
  });
  await run.journal.flush();
  if (!(ending instanceof Error)) return settleRun(run, ending);
  await run.journal.record({ type: 'released' });
  return ending instanceof Awaiting ? awaitRun(run, ending) : deferRun(run, ending);
}
