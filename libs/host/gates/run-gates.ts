import type { Gate, GateResult } from '#domain/gates/gate';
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
  /** Commits what a fix command changed. Without it, no fix command runs. */
  keepFix?: () => Promise<Work>;
}

export interface GateRun<Work> {
  results: GateResult[];
  /** The work as checked, which a fix may have changed. */
  work: Work;
  receipt: Receipt;
  /** Ignored paths that were deleted before the checks ran. */
  removed: string[];
}

interface CheckRun extends FinishedCheck {
  tree: string;
}

/** Runs the checks in order and writes the receipt. Each check starts on exactly the committed files. */
export async function runGates<Work extends Committed>(
  supervision: Supervision,
  request: GateRequest<Work>,
): Promise<GateRun<Work>> {
  const { name, workspace, gates, keepFix } = request;
  let { work } = request;
  const restore = (step: string) => supervision.once(`${name}-${step}`, () => workspace.restore(work.commit));
  // Whatever comes after the last check begins by restoring the tree.
  const check = (step: string, gate: Gate) =>
    supervision.once(`${name}-${step}`, () =>
      checkCommitted(supervision, `${name}-${step}`, gate, workspace, work, gate === gates.at(-1)),
    );

  const removed = await supervision.once(`${name}-ignored`, () => workspace.restoreBare(work.commit));
  const runs: CheckRun[] = [];
  for (const [index, gate] of gates.entries()) {
    let run = await check(`${index}`, gate);
    if (!run.result.passed && gate.fix_command !== undefined && keepFix) {
      await restore(`${index}-unfixed`);
      await runIn(
        workspace,
        supervision,
        `${name}-${index}-fix`,
        launchOf(supervision, gate, gate.fix_command),
      );
      work = await supervision.once(`${name}-${index}-fixed`, keepFix);
      run = await check(`${index}-again`, gate);
      run = { ...run, result: { ...run.result, fix_applied: true } };
    }
    runs.push(run);
  }
  if (work.tree !== request.work.tree) {
    await restore('fixed');
    for (const [index, gate] of gates.entries()) {
      if (!gate.required) continue;
      const final = await check(`${index}-final`, gate);
      runs[index] = { ...final, result: { ...final.result, fix_applied: runs[index]?.result.fix_applied } };
    }
  }
  await restore('end');
  const onFinalTree = runs.filter(({ tree }) => tree === work.tree);
  const receipt = await supervision.once(`${name}-receipt`, () =>
    writeReceipt(request.receipts, { project: request.project, tree: work.tree }, onFinalTree),
  );
  return { results: runs.map(({ result }) => result), work, receipt, removed };
}

async function checkCommitted(
  supervision: Supervision,
  name: string,
  gate: Gate,
  workspace: Workspace,
  work: Committed,
  followedByRestore: boolean,
): Promise<CheckRun> {
  // Files that it created stay for the next check, which may need them; its edits to tracked files do not.
  const undoEdits = () => workspace.undoEdits(work.commit);
  const run = await runCheck(supervision, name, gate, workspace, undoEdits);
  if (!followedByRestore) await undoEdits();
  return { tree: work.tree, ...run };
}
