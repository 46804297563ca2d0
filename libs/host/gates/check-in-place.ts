import { join } from 'node:path';
import { FoundryError } from '#domain/errors';
import type { Gate, GateResult } from '#domain/gates/gate';
import { sha256 } from '#domain/ids';

import type { Receipt, ReceiptScope } from '#domain/receipts/receipt';
import { lockHolder, tryLockFile } from '#stores/files/lock';
import { FolderPlace } from '../folder-place';
import { type Attendant, attended } from '../processes/attended';
import type { Supervision } from '../processes/supervision';
import { type Admission, CheckoutWatch } from './checkout-watch';
import { type FinishedCheck, runCheck } from './run-check';
import { type ReceiptSink, writeReceipt } from './write-receipt';

/** Told as a check starts, and again with its result. */
export interface CheckProgress {
  gate: Gate;
  index: number;
  total: number;
  result?: GateResult;
}

export interface InPlaceRequest {
  /** The real path of the top of a working tree. */
  root: string;
  project: string;
  gates: readonly Gate[];
  receipts: ReceiptSink;
  scope?: ReceiptScope;
  /** Ends the running check and its descendants. The call then throws `Stopped`, and there is no receipt. */
  signal?: AbortSignal;
  onCheck?: (progress: CheckProgress) => void;

  admit?: Admission;
}

export interface InPlaceRun {
  results: GateResult[];
  /** Its tree is the checkout as it stood before the first check. */
  receipt: Receipt;
  /** Files that checks created, and that git does not ignore. */
  created: string[];
}

/** Runs checks on somebody's files as they stand. It changes nothing there, and runs no fix command. */
export async function checkInPlace(attendant: Attendant, request: InPlaceRequest): Promise<InPlaceRun> {
  const place = join(attendant.home.locks, 'checkouts', sha256(request.root).slice(0, 24));
  const lock = tryLockFile(`${place}.lock`);
  if (!lock) {
    const holder = lockHolder(`${place}.lock`) || 'another process';
    throw new FoundryError(
      'UNAVAILABLE',
      `checks are already running in ${request.root} (${holder}); wait for them to end, and try again`,
    );
  }
  try {
    return await attended(attendant, request.signal, (supervision) =>
      checkAll(supervision, request, `${place}.outputs.json`),
    );
  } finally {
    lock.release();
  }
}

async function checkAll(
  supervision: Supervision,
  { root, project, gates, receipts, scope, onCheck, admit }: InPlaceRequest,
  outputsFile: string,
): Promise<InPlaceRun> {
  const watch = await CheckoutWatch.begin(root, outputsFile, admit);
  const runs: FinishedCheck[] = [];
  for (const [index, gate] of gates.entries()) {
    supervision.checkpoint();
    const progress = { gate, index, total: gates.length };
    onCheck?.(progress);
    const run = await runCheck(supervision, `check-${index}`, gate, new FolderPlace(root));
    // After each one, since a later check could put back what an earlier one changed.
    await watch.assertUndisturbedBy(
      gate.name,
      gates.flatMap(({ test_report }) => test_report ?? []),
    );
    runs.push(run);
    onCheck?.({ ...progress, result: run.result });
  }
  const subject = { project, tree: watch.tree, ...(scope && { scope }) };
  const receipt = await writeReceipt(receipts, subject, runs, () => supervision.checkpoint());
  return { results: runs.map(({ result }) => result), receipt, created: [...watch.outputs.keys()] };
}
