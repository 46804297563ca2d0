import { failedRequired, type Gate, type GateResult } from '#domain/gates/gate';
import type { Receipt } from '#domain/receipts/receipt';
import type { ReceiptStore } from '#stores/receipts/receipt-store';
import { runIn, type Supervision } from '../processes/supervision';
import type { Committed, Workspace } from '../workspaces/workspace';
import { type FinishedCheck, launchOf, runCheck } from './run-check';
import { writeReceipt } from './write-receipt';

export interface GateRequest<Work extends Committed> {
  /** Tells these checks' parts from those of another in the same step. */
  name: string;
  project: string;
  workspace: Workspace;
  work: Work;
  gates: readonly Gate[];
  receipts: ReceiptStore;
  /** Keeps a check from running beside those that it excludes, and says whether it ran beside itself. */
  takeTurn<T>(
    this: void,
    gate: Gate,
    alone: boolean,
    check: () => Promise<T>,
  ): Promise<{ value: T; overlapped: boolean }>;
  /** Commits what a fix command changed. Without it, no fix command runs. */
  keepFix?: () => Promise<Work>;
  /** Is asked before a failed check is run again, and may wait. */
  mayRetry?: () => Promise<boolean>;
}

export interface GateRun<Work> {
  results: GateResult[];
  /** The work as checked, which a fix may have changed. */
  work: Work;
  receipt: Receipt;
  /** Ignored paths that were deleted before the checks ran. */
  removed: string[];
  /** The checks that failed and then passed. */
  flakes: { check: string; overlapped: boolean }[];
}

interface CheckRun extends FinishedCheck {
  tree: string;
  overlapped?: boolean;
  failed?: CheckRun[];
}

/** Runs the checks in order and writes the receipt. Each check starts on exactly the committed files. */
export async function runGates<Work extends Committed>(
  supervision: Supervision,
  request: GateRequest<Work>,
): Promise<GateRun<Work>> {
  const { name, workspace, gates, keepFix, mayRetry = async () => true } = request;
  let { work } = request;
  const runs: CheckRun[] = [];
  const once = <T>(part: string, action: () => Promise<T>) => supervision.once(`${name}-${part}`, action);
  const restore = (part: string) => once(part, () => workspace.restore(work.commit));
  const check = (part: string, gate: Gate, alone = false) =>
    once(part, () => checkCommitted(supervision, `${name}-${part}`, gate, { ...request, work }, alone));

  /** A check must not pass on what its failed attempt wrote, so those before it build afresh whatever it needs. */
  async function rebuilt(part: string, before: readonly GateResult[]): Promise<boolean> {
    await once(`${part}-bare`, () => workspace.restoreBare(work.commit));
    for (const [index, gate] of gates.entries()) {
      const earlier = runs[index];
      if (!earlier || !before[index]?.passed) continue;
      const again = await check(`${part}-after-${index}`, gate, true);
      if (again.result.passed) continue;
      runs[index] = { ...earlier, failed: [...(earlier.failed ?? []), again] };
      if (gate.required) return false;
    }
    return true;
  }

  /** Runs a check that has failed again, alone, while that can still make the work green. */
  async function retried(part: string, gate: Gate, first: CheckRun): Promise<CheckRun> {
    const before = runs.slice(0, gates.indexOf(gate)).map(({ result }) => result);
    const retries = failedRequired(before).length > 0 ? 0 : (gate.retries ?? 0);
    let run = first;
    for (let count = 1; count <= retries && !run.result.passed; count++) {
      const retry = `${part}-retry-${count}`;
      if (!(await once(`${retry}-wanted`, mayRetry))) break;
      if (!(await rebuilt(retry, before))) continue;
      const { failed = [], ...last } = run;
      run = { ...(await check(retry, gate, true)), failed: [...failed, last] };
    }
    return run;
  }

  const removed = await once('ignored', () => workspace.restoreBare(work.commit));
  for (const [index, gate] of gates.entries()) {
    let run = await check(`${index}`, gate);
    const fix = !run.result.passed && keepFix ? gate.fix_command : undefined;
    if (fix && keepFix) {
      await restore(`${index}-unfixed`);
      await runIn(workspace, supervision, `${name}-${index}-fix`, launchOf(supervision, gate, fix));
      work = await once(`${index}-fixed`, keepFix);
      run = await check(`${index}-again`, gate);
    }
    runs.push(withFix(await retried(`${index}`, gate, run), fix !== undefined));
  }
  if (work.tree !== request.work.tree) {
    await restore('fixed');
    for (const [index, gate] of gates.entries()) {
      if (!gate.required) continue;
      const final = await retried(`${index}-final`, gate, await check(`${index}-final`, gate));
      runs[index] = withFix(final, runs[index]?.result.fix_applied);
    }
  }
  await restore('end');
  const onFinalTree = runs.filter(({ tree }) => tree === work.tree);
  const receipt = await once('receipt', () =>
    writeReceipt(request.receipts, { project: request.project, tree: work.tree }, onFinalTree),
  );
  return { results: runs.map(resultOf), work, receipt, removed, flakes: runs.flatMap(flakeOf) };
}

const withFix = (run: CheckRun, isFixed: boolean | undefined): CheckRun =>
  isFixed ? { ...run, result: { ...run.result, fix_applied: true } } : run;

const resultOf = ({ result, failed: [first] = [] }: CheckRun): GateResult =>
  first && result.passed ? { ...result, flake: { output: first.result.output } } : result;

const flakeOf = ({ result, failed: [first] = [] }: CheckRun) =>
  first && result.passed ? [{ check: result.name, overlapped: first.overlapped === true }] : [];

async function checkCommitted(
  supervision: Supervision,
  name: string,
  gate: Gate,
  { workspace, work, gates, takeTurn }: GateRequest<Committed>,
  alone: boolean,
): Promise<CheckRun> {
  // Files that it created stay for the next check, which may need them; its edits to tracked files do not.
  const undoEdits = () => workspace.undoEdits(work.commit);
  const { value, overlapped } = await takeTurn(gate, alone, () =>
    runCheck(supervision, name, gate, workspace, undoEdits),
  );
  // Whatever comes after the last check begins by restoring the tree.
  if (gate !== gates.at(-1)) await undoEdits();
  return { tree: work.tree, result: value.result, logs: value.logs, overlapped };
}
