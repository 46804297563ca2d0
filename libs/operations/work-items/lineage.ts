import { addSpends } from '#domain/agents/cost';
import { outputTail, TAIL_BYTES_PER_STREAM } from '#domain/gates/output';
import type { Trace } from '#domain/runs/trace';
import { compareTimes } from '#domain/time';
import {
  announcedRounds,
  notesOf,
  receiptsNamedIn,
  reviewsIn,
  roundOfReceipt,
} from '#domain/work-items/attempt-story';
import { ancestryOf } from '#domain/work-items/lineage';
import { oneForEachLineage } from '#domain/work-items/rows';
import { rootOf, type WorkItem } from '#domain/work-items/work-item';
import { readTail } from '#stores/files/lines';
import type { LedgerView } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { findTrace } from '../runs/traces';
import { findWorkItem } from './queries';
import { withStandings } from './standings';

/** The item's first attempt, and all that have carried that on, finished or not. */
export function attemptsWith(ledger: LedgerView, item: WorkItem): WorkItem[] {
  const attempts = ancestryOf(item, (id) => ledger.get(id)).slice(-1);
  for (const { id, submitted_at } of attempts)
    attempts.push(
      ...ledger
        .sift({
          matches: ({ source_kind, source_ref }) => source_kind === 'work_item' && source_ref === id,
          notBeforeMs: Date.parse(submitted_at),
        })
        .filter(({ resumes }) => resumes === id),
    );
  return attempts.sort((a, b) => compareTimes(a.submitted_at, b.submitted_at));
}

function roundsOf({ receipts, redact }: Context, item: WorkItem, trace: Trace | undefined) {
  const announced = trace ? announcedRounds(trace) : [];
  const { receipt: last, landed_commit, preservation_ref } = item.disposition ?? {};
  const others = [...new Set([...(trace ? receiptsNamedIn(trace) : []), ...(last ? [last] : [])])]
    .filter((id) => !announced.some(({ receipt }) => receipt === id))
    .flatMap((id) => receipts.find(id) ?? [])
    .map((receipt) => {
      const tail = (check: string, stream: 'stdout' | 'stderr') =>
        redact(readTail(receipts.logOf(receipt.id, check, stream), TAIL_BYTES_PER_STREAM));
      const purpose = announced.length > 0 ? 'merge_queue' : 'work';
      return roundOfReceipt(receipt, purpose, (check) =>
        outputTail(tail(check, 'stdout'), tail(check, 'stderr')),
      );
    });
  // An item with a ref was settled by some other commit.
  const landed = landed_commit && !preservation_ref ? last : undefined;
  return [...announced, ...others]
    .map((round) => ({ ...round, landed: landed !== undefined && round.receipt === landed }))
    .sort((a, b) => compareTimes(a.at, b.at));
}

export function getLineage(context: Context, idPrefix: string) {
  const found = findWorkItem(context, idPrefix);
  const items = context.ledger.read((ledger) =>
    withStandings(context, ledger, attemptsWith(ledger, ledger.get(found.id) ?? found)),
  );
  const traced = items.map((item) => {
    const trace = item.started_at ? findTrace(context, item.root_event_id ?? '') : undefined;
    return { item, trace, root: rootOf(item) ?? trace?.events[0] };
  });
  return {
    attempts: traced.map(({ item, trace, root }) => ({
      item,
      notes: notesOf(
        { item, root },
        traced.find((other) => other.item.id === item.resumes),
      ),
      rounds: roundsOf(context, item, trace),
      reviews: trace ? reviewsIn(trace) : [],
      pruned: item.started_at !== undefined && !trace,
    })),
    latest: oneForEachLineage(items).at(-1)?.id,
    spend: addSpends(items.flatMap(({ spend }) => spend ?? [])),
  };
}
