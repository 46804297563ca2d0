import { messageOf, precondition } from '#domain/errors';
import { type GateResult, summarizeResults } from '#domain/gates/gate';
import { randomHex } from '#domain/ids';
import { assess, statusBlockers } from '#domain/scoped/assess';
import { refuseIf } from '#domain/scoped/assignments';
import type { ScopedRun } from '#domain/scoped/run';
import { buildBlockers } from '#domain/scoped/scope';
import { listSome } from '#domain/text';
import { timestamp } from '#domain/time';
import { type CheckProgress, checkInPlace, type InPlaceRun } from '#host/gates/check-in-place';
import type { ReceiptSink } from '#host/gates/write-receipt';
import type { Attendant } from '#host/processes/attended';
import { Stopped } from '#host/processes/supervision';
import { assertInputsExist } from '#host/scoped/inputs';
import { type FileLock, lockFile } from '#stores/files/lock';
import { withGuard } from '#stores/scoped/workspace';
import { refuseIfClaimed } from '#stores/sessions/claim';
import { type ActiveRun, activeRun, type Caller, guarded, outcomeOf } from './change';
import { observe, type Workspace } from './observe';

const PAUSE_POLL_MS = 100;

export interface Verifier {
  attendant: Attendant;
  /** The name that receipts carry. */
  project: string;
  /** Gets each receipt too, so that project memory can cite it. */
  receipts: ReceiptSink;
  signal?: AbortSignal;
  onCheck?: (progress: CheckProgress) => void;
}

interface Begun extends ActiveRun {
  attempt: string;
  lock: FileLock;
}

/** Runs the checks on the checkout. Earlier evidence is given up first, so that an interruption can never leave a pass. */
export async function verifyWork(workspace: Workspace, caller: Caller, verifier: Verifier) {
  const begun = await guarded(workspace, caller, (observation) => {
    refuseIfClaimed(workspace.root, caller.session);
    return begin(activeRun(observation, caller));
  });
  let results: GateResult[] = [];
  let message: string;
  try {
    const ending = await runChecks(begun, verifier).catch((error: unknown) => ({ error }));
    if ('results' in ending) results = ending.results;
    message = await withGuard(workspace.root, () => conclude(workspace, begun, ending));
  } finally {
    begun.lock.release();
  }
  const outcome = await outcomeOf(workspace, message);
  const { status, receipt } = outcome.context.evidence;
  return { success: results.length > 0 && status === 'current', receipt, checks: results, ...outcome };
}

async function begin(active: ActiveRun): Promise<Begun> {
  const { runs, run, facts, assessment } = active;
  refuseIf([...statusBlockers(run, assessment.interrupted), ...buildBlockers(assessment)]);
  const gates = facts.gates.value ?? [];
  if (!gates.some(({ required }) => required))
    throw precondition(
      'the project has no required check; run `foundry setup --dry-run`, or add one to .foundry/project.json',
    );
  assertInputsExist(runs.root, gates);
  if (facts.busy) throw precondition('the checks that were paused are still stopping; try again in a moment');
  const lock = await lockFile(runs.activityLock(run.id));
  const attempt = randomHex(16);
  try {
    runs.save({ ...run, status: 'verifying', attempt, verification: undefined, failure: undefined });
  } catch (error) {
    lock.release();
    throw error;
  }
  return { ...active, attempt, lock };
}

async function runChecks(
  { runs, run, facts, assessment, attempt }: Begun,
  verifier: Verifier,
): Promise<InPlaceRun> {
  const paused = new AbortController();
  const watching = setInterval(() => {
    if (runs.load(run.id).value?.attempt !== attempt) paused.abort();
  }, PAUSE_POLL_MS);
  try {
    return await checkInPlace(verifier.attendant, {
      root: runs.root,
      project: verifier.project,
      gates: facts.gates.value ?? [],
      scope: { run: run.id, revision: assessment.scope?.revision },
      signal: AbortSignal.any([paused.signal, ...(verifier.signal ? [verifier.signal] : [])]),
      onCheck: verifier.onCheck,
      receipts: {
        async save(receipt, logs) {
          runs.receipts(run.id).save(receipt, logs);
          await verifier.receipts.save(receipt, logs);
        },
      },
    });
  } finally {
    clearInterval(watching);
  }
}

async function conclude(
  workspace: Workspace,
  begun: Begun,
  ending: InPlaceRun | { error: unknown },
): Promise<string> {
  const { runs, facts, assessment, attempt } = begun;
  const run = runs.active();
  if (run?.attempt !== attempt)
    return 'The run was paused, so its checks were stopped and count for nothing.';
  const end = (changes: Partial<ScopedRun>) => runs.save({ ...run, attempt: undefined, ...changes });
  if ('error' in ending) {
    const stopped = ending.error instanceof Stopped;
    end(stopped ? { status: 'paused' } : { status: 'failed', failure: messageOf(ending.error) });
    return stopped
      ? 'The checks were cancelled and count for nothing. The run is paused.'
      : `Not verified: ${messageOf(ending.error)}`;
  }
  const verification = {
    receipt: ending.receipt.id,
    verified_at: timestamp(Date.now()),
    scope_revision: assessment.scope?.revision,
    fingerprint: facts.fingerprint,
  };
  const now = (await observe(workspace)).observed?.facts ?? facts;
  const { status, reason } = assess({
    ...now,
    run: { ...run, verification },
    receipt: { status: 'ok', value: ending.receipt, sha256: '' },
  }).evidence;
  end({ status: status === 'current' ? 'verified' : 'failed', verification });
  if (status === 'current') return `Verified with ${ending.receipt.id}: ${summarizeResults(ending.results)}.`;
  const written =
    status === 'stale' && ending.created.length > 0
      ? `; have git ignore ${listSome(ending.created)}, which the checks wrote`
      : '';
  return `Not verified: ${reason}${written}.`;
}
