import { workItemIdFor } from '#domain/ids';
import type { RunHistory } from '#domain/runs/run-history';
import { type Trace, traceOf } from '#domain/runs/trace';
import { isSettled, rootOf, type WorkItem } from '#domain/work-items/work-item';
import { runFolder } from '#stores/runs/run-folder';
import { RunJournal } from '#stores/runs/run-journal';
import type { Context } from '../context';
import { runningItems } from '../work-items/stop';

export function journalOf({ home, log }: Context, item: WorkItem): RunJournal | undefined {
  const root = rootOf(item);
  return root && new RunJournal(runFolder(home, item.id), root, log);
}

/** A finished trace comes from its file; an unfinished one from the run's journal. */
export function findTrace(
  context: Context,
  rootEventId: string,
): (Trace & { inProgress: boolean }) | undefined {
  // The ledger is read first: a trace is saved before its item settles, so neither order of events loses it.
  const item = context.ledger.read((ledger) => ledger.get(workItemIdFor(rootEventId)));
  const journal = item && journalOf(context, item);
  const unsettled = item !== undefined && !isSettled(item);
  const saved = unsettled ? undefined : context.traces.find(rootEventId);
  if (saved) return { ...saved, inProgress: false };
  return journal && { ...traceOf(journal.history, Date.now()), inProgress: unsettled };
}

export function runningWorkflows(context: Context): { item: WorkItem; history: RunHistory }[] {
  return runningItems(context).flatMap((item) => {
    const history = journalOf(context, item)?.history;
    return history ? { item, history } : [];
  });
}
