import { failedRequired, summarizeResults } from '#domain/gates/gate';
import { judgeFailures, redOnTrunk, trialGround } from '#domain/gates/repairs';
import { refusalsBehind } from '#domain/sandbox/refusals';
import type { GateVerification } from '#domain/tasks/events';
import { failedSetup, unfinishedOperation, unresolvedConflicts } from '#domain/tasks/judgement';
import type { TaskWork } from '#domain/tasks/work';
import { listSome } from '#domain/text';
import { announce, type Step } from '#operations/engine/step';
import { checkUpdate } from '../dependencies/result-check';
import { isHeld } from '../gates/project-health';
import { tryOnTrunk } from '../gates/trunk-trial';
import { passCommitHooks } from './commit-hooks';
import { checkContent } from './content-check';
import { messagesOf } from './messages';
import type { Task } from './task';

const verified = (checks: GateVerification) => announce('gate_verification_completed', checks);

/** Without `submitted`, it checks the workspace as it stands. */
export function verifyGates(task: Task, submitted: TaskWork | undefined): Promise<GateVerification> {
  const { run, lastChecksOnBase: previous, repairsUsed: retry_count } = task;
  const dryRun = () => verified({ all_passed: true, required_passed: true, retry_count: 0, results: [] });
  return run.step({ name: 'Verify Gates', dryRun }, async (step) => {
    const checked = await hooksThenChecks(task, step, submitted ?? (await task.snapshot()));
    const { results, receipt } = checked;
    const trials = await tryOnTrunk(
      task,
      step,
      { name: 'trunk', commit: task.trunkCommit },
      results,
      previous?.trunk_trials ?? [],
    );
    const changedTree = submitted?.tree !== previous?.work?.tree;
    const standing = judgeFailures({
      // A turn for a message was not asked to mend the failure.
      before: previous?.has_messages ? undefined : previous?.results,
      after: results,
      changedTree,
      trials,
      isHeld: isHeld(run) || task.lastRetry?.obstacle === 'red_trunk',
    });
    const failed = failedRequired(results);
    const refused = refusalsBehind(failed, trials);
    const red = redOnTrunk(results, trials);
    return {
      ...verified({
        ...checked,
        all_passed: results.every(({ passed }) => passed),
        required_passed: failed.length === 0,
        retry_count,
        trunk_trials: trials.length > 0 ? trials : undefined,
        has_messages: (task.agent && messagesOf(run).length > task.heard) || undefined,
        // No turn can open the sandbox.
        ...(refused ? { refused, futile: true } : standing),
      }),
      success: failed.length === 0,
      summary:
        summarizeResults(results) +
        (red.length > 0 ? `; red on ${trialGround(run.item.follows_up)} too: ${listSome(red)}` : ''),
      raw_output: failed[0]?.output,
      exit_code: failed[0]?.exit_code,
      audit_artifacts: receipt ? [run.context.receipts.folderOf(receipt.id)] : [],
    };
  });
}

/** The hooks come first, so that what a formatter changes is what gets checked. */
async function hooksThenChecks(
  task: Task,
  step: Step,
  submitted: TaskWork,
): Promise<Pick<GateVerification, 'results' | 'work' | 'receipt' | 'removed_ignored' | 'unfit'>> {
  if (submitted.unfinished) return { work: submitted, results: [unfinishedOperation(submitted.unfinished)] };
  const { workspace } = task;
  const conflicts = task.rebased?.conflicts ?? [];
  const unresolved =
    conflicts.length > 0 && (await step.once('markers', () => markersIn(task, submitted, conflicts)));
  if (unresolved) return { work: submitted, results: [unresolved] };
  // Before anything runs on it, since a check's output could quote a key.
  const unfit = await step.once('content', () => checkContent(task, submitted));
  if (unfit) return { work: submitted, ...unfit };
  const overreach = await checkUpdate(task, step, 'update', submitted);
  if (overreach) return { work: submitted, results: [overreach] };
  // The checks get what setup makes from the work, whatever the agent did to that.
  const setsUp = await step.once('sets-up', () => clearForSetup(task));
  const { failure } = setsUp ? await task.setUp(step, 'setup', workspace, submitted.commit) : {};
  if (failure) return { work: submitted, results: [failedSetup(failure)] };
  const { work, refusal, removed: beforeHooks } = await passCommitHooks(task, step, submitted);
  const wasCleared = setsUp || task.settings.repeats_setup;
  const removedFirst = wasCleared ? (submitted.ignored ?? []) : beforeHooks;
  if (refusal) return { work, results: [refusal], removed_ignored: removedFirst.slice(0, 20) };
  const keepFix = () => task.snapshot();
  const {
    removed,
    flakes: _,
    ...checked
  } = await task.runGates(step, {
    name: 'check',
    workspace,
    work,
    gates: await task.gatesFor(step, 'check', work.commit),
    keepFix,
  });
  // A hook or a fix command may have added to it.
  const unfitNow =
    checked.work.tree !== submitted.tree &&
    (await step.once('content-again', () => checkContent(task, checked.work)));
  if (unfitNow) return { work: checked.work, ...unfitNow };
  const overreachNow =
    checked.work.tree !== submitted.tree && (await checkUpdate(task, step, 'update-again', checked.work));
  if (overreachNow) return { work: checked.work, results: [overreachNow] };
  return { ...checked, removed_ignored: [...removedFirst, ...removed].slice(0, 20) };
}

async function markersIn(task: Task, work: TaskWork, paths: readonly string[]) {
  return unresolvedConflicts(await (await task.mirror()).git.readTexts(work.commit, paths));
}

/** Says whether setup must run again. With known inputs it puts its own files back, and otherwise starts from nothing. */
async function clearForSetup({ settings, workspace, rebased }: Task): Promise<boolean> {
  if (settings.setup_inputs) return true;
  // Work on a newer trunk may need other dependencies than those that were installed.
  const isRebased = rebased !== undefined;
  return ((settings.repeats_setup || isRebased) && (await workspace.undoSetup())) || isRebased;
}
