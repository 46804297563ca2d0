import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { argvOf, type Command, commandText, type Gate, type GateResult } from '#domain/gates/gate';
import { allowedEnvironment, numberSetting } from '#domain/processes/environment';
import { describeExit, succeeded } from '#domain/processes/exit';
import { newReceipt, type Receipt } from '#domain/receipts/receipt';
import { timestamp } from '#domain/time';
import type { CheckLogs, ReceiptStore } from '#stores/receipts/receipt-store';
import type { Worktree } from '../git/worktree';
import { runRepeatable, type Supervision } from '../processes/supervision';
import { tailOf } from './setup';

export interface Checkable {
  commit: string;
  tree: string;
}

interface GateRequest<Work extends Checkable> {
  /** Tells this run's steps from those of another in the same block. */
  name: string;
  project: string;
  worktree: Worktree;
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

interface CheckRun {
  result: GateResult;
  tree: string;
  logs: CheckLogs;
}

/** Runs the checks in order and writes the receipt. Each check starts on exactly the committed files. */
export async function runGates<Work extends Checkable>(
  supervision: Supervision,
  request: GateRequest<Work>,
): Promise<GateRun<Work>> {
  const { name, worktree, gates, keepFix } = request;
  let { work } = request;
  const restore = (step: string) => supervision.step(`${name}-${step}`, () => worktree.restore(work.commit));
  // Whatever comes after the last check begins by restoring the tree.
  const check = (step: string, gate: Gate) =>
    supervision.step(`${name}-${step}`, () =>
      runCheck(supervision, `${name}-${step}`, gate, worktree, work, gate === gates.at(-1)),
    );

  await restore('begin');
  const removed = await supervision.step(`${name}-ignored`, () => worktree.removeIgnored());
  const runs: CheckRun[] = [];
  for (const [index, gate] of gates.entries()) {
    let run = await check(`${index}`, gate);
    if (!run.result.passed && gate.fix_command !== undefined && keepFix) {
      await restore(`${index}-unfixed`);
      await runRepeatable(
        supervision,
        `${name}-${index}-fix`,
        launchOf(supervision, gate, gate.fix_command, worktree),
      );
      work = await supervision.step(`${name}-${index}-fixed`, keepFix);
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
  const receipt = await supervision.step(`${name}-receipt`, () =>
    writeReceipt(request, work.tree, onFinalTree),
  );
  return { results: runs.map(({ result }) => result), work, receipt, removed };
}

function launchOf({ env }: Supervision, gate: Gate, command: Command, worktree: Worktree) {
  return {
    argv: argvOf(command),
    cwd: join(worktree.path, gate.cwd),
    env: allowedEnvironment(env, gate.environment),
    deadline_ms: gate.timeout * 1000 * (numberSetting(env.FOUNDRY_GATE_TIMEOUT_SCALE, 1) || 1),
  };
}

async function runCheck(
  supervision: Supervision,
  name: string,
  gate: Gate,
  worktree: Worktree,
  work: Checkable,
  followedByRestore: boolean,
): Promise<CheckRun> {
  const launch = launchOf(supervision, gate, gate.command, worktree);
  // Files that it created stay for the next check, which may need them; its edits to tracked files do not.
  const undoEdits = () => worktree.checkOut(work.commit);
  const { exit, files } = await runRepeatable(supervision, name, launch, undoEdits);
  supervision.checkpoint();
  if (!followedByRestore) await undoEdits();
  const ending = exit.exit_code === undefined ? `The check ${describeExit(exit, launch)}.` : '';
  return {
    tree: work.tree,
    logs: { name: gate.name, stdout: files.stdout, stderr: files.stderr },
    result: {
      name: gate.name,
      command: commandText(gate.command),
      passed: succeeded(exit),
      required: gate.required,
      output: [tailOf(supervision, files), ending].filter(Boolean).join('\n'),
      exit_code: exit.exit_code ?? -1,
      duration_ms: exit.duration_ms,
    },
  };
}

async function writeReceipt(
  { project, receipts }: GateRequest<Checkable>,
  tree: string,
  runs: readonly CheckRun[],
): Promise<Receipt> {
  const checks = await Promise.all(
    runs.map(async ({ result: { name, command, required, passed, exit_code }, logs }) => ({
      name,
      command,
      required,
      passed,
      exit_code,
      stdout_sha256: await hashFile(logs.stdout),
      stderr_sha256: await hashFile(logs.stderr),
    })),
  );
  const receipt = newReceipt({ project, tree, created_at: timestamp(Date.now()), checks });
  receipts.save(
    receipt,
    runs.map(({ logs }) => logs),
  );
  return receipt;
}

async function hashFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}
