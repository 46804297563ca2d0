import { failedRequired, summarizeResults } from '#domain/gates/gate';
import { redOnTrunk, repairWasFutile, trialGround } from '#domain/gates/repairs';
import type { GateVerification, Repair, TurnResult } from '#domain/tasks/events';
import { failedSetup, unfinishedOperation } from '#domain/tasks/judgement';
import { failureContext } from '#domain/tasks/prompts';
import type { TaskWork } from '#domain/tasks/work';
import { listSome } from '#domain/text';
import { announce, type Step } from '#operations/engine/step';
import { tryOnTrunk } from '../gates/trunk-trial';
import { passCommitHooks } from './commit-hooks';
import type { Task } from './task';

const verified = (checks: GateVerification) => announce('gate_verification_completed', checks);

export function verifyGates(
  task: Task,
  { retry_count, work: submitted }: TurnResult,
): Promise<GateVerification> {
  const { run, lastChecks: previous } = task;
  const dryRun = () => verified({ all_passed: true, required_passed: true, retry_count: 0, results: [] });
  return run.step({ name: 'Verify Gates', dryRun }, async (step) => {
    const checked = await hooksThenChecks(task, step, submitted ?? (await task.snapshot()));
    const { results, receipt } = checked;
    const trials = await tryOnTrunk(task, step, results, previous?.trunk_trials ?? []);
    const changedTree = submitted?.tree !== previous?.work?.tree;
    const futile =
      previous && repairWasFutile({ before: previous.results, after: results, changedTree, trials });
    const failed = failedRequired(results);
    const red = redOnTrunk(results, trials);
    return {
      ...verified({
        ...checked,
        all_passed: results.every(({ passed }) => passed),
        required_passed: failed.length === 0,
        retry_count,
        trunk_trials: trials.length > 0 ? trials : undefined,
        futile: futile || undefined,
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
): Promise<Pick<GateVerification, 'results' | 'work' | 'receipt' | 'removed_ignored'>> {
  if (submitted.unfinished) return { work: submitted, results: [unfinishedOperation(submitted.unfinished)] };
  const { workspace } = task;
  const { setup_inputs, gates } = task.settings;
  // Where it is known what setup depends on, the checks get what it makes from the work, whatever the agent did to that.
  const { failure } = setup_inputs ? await task.setUp(step, 'setup', workspace, submitted.commit) : {};
  if (failure) return { work: submitted, results: [failedSetup(failure)] };
  const { work, refusal, removed: beforeHooks } = await passCommitHooks(task, step, submitted);
  const removedFirst = setup_inputs ? (submitted.ignored ?? []) : beforeHooks;
  if (refusal) return { work, results: [refusal], removed_ignored: removedFirst.slice(0, 20) };
  const keepFix = () => task.snapshot();
  const { removed, ...checked } = await task.runGates(step, {
    name: 'check',
    workspace,
    work,
    gates,
    keepFix,
  });
  return { ...checked, removed_ignored: [...removedFirst, ...removed].slice(0, 20) };
}

export function requestRepair({ run, settings }: Task, checks: GateVerification): Promise<Repair> {
  const { results, removed_ignored = [], trunk_trials } = checks;
  const retry_count = checks.retry_count + 1;
  return run.step({ name: 'Request Repair' }, async () => {
    const failure_context = failureContext(results, removed_ignored, trunk_trials, run.item.follows_up);
    const summary = `repair ${retry_count} of ${settings.repairs}`;
    return { ...announce('retry_requested', { retry_count, failure_context }), summary };
  });
}
