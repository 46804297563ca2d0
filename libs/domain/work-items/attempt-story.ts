// What happened in one attempt, as its trace tells it.

import { payloadsOf } from '../events/catalogue';
import type { FoundryEvent } from '../events/event';
import { failedRequired, type GateResult } from '../gates/gate';
import { listAt } from '../json';
import type { Receipt } from '../receipts/receipt';
import type { Trace } from '../runs/trace';
import { remarksIn } from '../tasks/accounts';
import { explainVerdict } from '../tasks/verdict';
import type { WorkItem } from './work-item';

type Result = Pick<GateResult, 'name' | 'command' | 'required' | 'passed' | 'output'> & {
  flaky: boolean;
  duration_ms?: number;
};

export interface CheckRound {
  at: string;
  purpose: 'work' | 'merge_queue' | 'validation' | 'done_gates';
  passed: boolean;
  receipt?: string;
  tree?: string;
  results: Result[];
}

function roundsIn(event: FoundryEvent): CheckRound[] {
  const round = (
    purpose: CheckRound['purpose'],
    results: GateResult[] = [],
    receipt?: string,
    tree?: string,
  ) => ({
    at: event.occurred_at,
    purpose,
    passed: failedRequired(results).length === 0,
    receipt,
    tree,
    results: results.map((result) => ({ ...result, flaky: result.flake !== undefined })),
  });
  return [
    ...payloadsOf([event], 'gate_verification_completed').map(({ results, receipt }) =>
      round('work', results, receipt?.id, receipt?.tree),
    ),
    ...payloadsOf([event], 'validation_completed').map(({ results, receipt }) =>
      round('validation', results, receipt),
    ),
    ...payloadsOf([event], 'campaign_advance_completed').map(({ gate_results }) =>
      round('done_gates', gate_results),
    ),
  ].filter(({ results }) => results.length > 0);
}

/** The rounds that events announce. Those of the merge queue have only their receipts. */
export const announcedRounds = ({ events }: Trace) => events.flatMap(roundsIn);

export const receiptsNamedIn = ({ block_executions }: Trace) =>
  block_executions.flatMap(({ audit_artifacts }) =>
    audit_artifacts.flatMap((path) => /\/(rcp_\w+)$/.exec(path)?.[1] ?? []),
  );

export const roundOfReceipt = (
  { id, tree, created_at, checks }: Receipt,
  purpose: CheckRound['purpose'],
  outputOf: (check: string) => string,
): CheckRound => ({
  at: created_at,
  purpose,
  passed: failedRequired(checks).length === 0,
  receipt: id,
  tree,
  results: checks.map((check) => ({
    ...check,
    flaky: check.passed && Boolean(check.failed_attempts?.length),
    output: outputOf(check.name),
  })),
});

export const reviewsIn = ({ events }: Trace) =>
  events.flatMap((event) =>
    payloadsOf([event], 'task_reviewed').map((review) => ({
      at: event.occurred_at,
      verdict: review.verdict,
      findings:
        review.verdict === 'remainder'
          ? review.gaps
          : review.verdict === 'complete'
            ? []
            : [explainVerdict(review)],
      remarks: remarksIn(review.review ?? ''),
      by_foundry: !review.review,
    })),
  );

interface Requested {
  item: WorkItem;
  /** Its request, unless that has been pruned. */
  root?: FoundryEvent;
}

/** A request repeats all that earlier attempts were told, so only what follows that is this one's own. */
export function notesOf({ item, root }: Requested, parent: Requested | undefined) {
  const told = (request?: FoundryEvent) => listAt(request?.payload, 'owner_notes').map(String);
  const inherited = parent?.root ? told(parent.root).length + (parent.item.messages?.length ?? 0) : 0;
  const first = told(root).slice(inherited);
  return [...first.map((text) => ({ at: item.submitted_at, text })), ...(item.messages ?? [])];
}
