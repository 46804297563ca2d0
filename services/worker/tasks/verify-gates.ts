import { failedRequired, summarizeResults } from '#domain/gates/gate';
import { redOnTrunk, repairWasFutile, trialGround } from '#domain/gates/repairs';
import type { GateVerification } from '#domain/tasks/events';
import { failedSetup, unfinishedOperation } from '#domain/tasks/judgement';
import { failureContext } from '#domain/tasks/prompts';
import { needsNoAuthor } from '#domain/tasks/request';
import type { TaskWork } from '#domain/tasks/work';
import { listSome } from '#domain/text';
import { runGates } from '#host/gates/run-gates';
import type { Block, BlockScope } from '../engine/block';
import type { Run } from '../engine/run';
import { tryOnTrunk } from '../gates/trunk-trial';
import { passCommitHooks } from './commit-hooks';
import { endedByError } from './endings';
import { setUp, snapshotWork, taskWorkspace } from './run-workspace';

const verified = (payload: GateVerification) => [
  { event_type: 'gate_verification_completed' as const, payload },
];

export const verifyGates: Block = {
  name: 'Verify Gates',
  kind: 'mutator',
  consumes: ['execution_completed'],
  accepts: (trigger) => trigger.event_type === 'execution_completed' && !trigger.payload.concluded,
  simulate: () => verified({ all_passed: true, required_passed: true, retry_count: 0, results: [] }),

  async execute(scope) {
    const { run } = scope;
    const { retry_count, work: submitted } = run.latest('execution_completed');
    const previous = run.find('gate_verification_completed');
    const checked = await hooksThenChecks(scope, submitted ?? (await snapshotWork(run)));
    const { results, receipt } = checked;
    const trials = await tryOnTrunk(scope, results, previous?.trunk_trials ?? []);
    const changedTree = submitted?.tree !== previous?.work?.tree;
    const futile =
      previous && repairWasFutile({ before: previous.results, after: results, changedTree, trials });
    const failed = failedRequired(results);
    const red = redOnTrunk(results, trials);
    return {
      success: failed.length === 0,
      summary:
        summarizeResults(results) +
        (red.length > 0 ? `; red on ${trialGround(run.item.follows_up)} too: ${listSome(red)}` : ''),
      raw_output: failed[0]?.output,
      exit_code: failed[0]?.exit_code,
      audit_artifacts: receipt ? [run.context.receipts.folderOf(receipt.id)] : [],
      events: verified({
        ...checked,
        all_passed: results.every(({ passed }) => passed),
        required_passed: failed.length === 0,
        retry_count,
        trunk_trials: trials.length > 0 ? trials : undefined,
        futile: futile || undefined,
      }),
    };
  },

  afterError: endedByError,
};

/** The hooks come first, so that what a formatter changes is what gets checked. */
async function hooksThenChecks(
  scope: BlockScope,
  submitted: TaskWork,
): Promise<Pick<GateVerification, 'results' | 'work' | 'receipt' | 'removed_ignored'>> {
  const { run } = scope;
  if (submitted.unfinished) return { work: submitted, results: [unfinishedOperation(submitted.unfinished)] };
  // Where it is known what setup depends on, the checks get what it makes from the work, whatever the agent did to that.
  const { setup_inputs } = run.latest('gate_resolution_completed');
  const { failure } = setup_inputs ? await setUp(scope, 'setup', taskWorkspace(run), submitted.commit) : {};
  if (failure) return { work: submitted, results: [failedSetup(failure)] };
  const { work, refusal, removed: beforeHooks } = await passCommitHooks(scope, submitted);
  const removedFirst = setup_inputs ? (submitted.ignored ?? []) : beforeHooks;
  if (refusal) return { work, results: [refusal], removed_ignored: removedFirst.slice(0, 20) };
  const { removed, ...checked } = await runGates(scope, {
    name: 'check',
    project: run.root.project,
    workspace: taskWorkspace(run),
    work,
    gates: run.latest('gate_resolution_completed').gates,
    receipts: run.context.receipts,
    keepFix: () => snapshotWork(run),
  });
  return { ...checked, removed_ignored: [...removedFirst, ...removed].slice(0, 20) };
}

export function deservesRepair(
  { required_passed, retry_count, futile }: GateVerification,
  run: Run,
): boolean {
  if (needsNoAuthor(run.root.payload)) return false;
  return !required_passed && !futile && retry_count < run.latest('gate_resolution_completed').repairs;
}

export const requestRepair: Block = {
  name: 'Request Repair',
  kind: 'observer',
  consumes: ['gate_verification_completed'],
  accepts: (trigger, run) =>
    trigger.event_type === 'gate_verification_completed' && deservesRepair(trigger.payload, run),

  async execute({ run }) {
    const {
      retry_count,
      results,
      removed_ignored = [],
      trunk_trials,
    } = run.latest('gate_verification_completed');
    return {
      success: true,
      summary: `repair ${retry_count + 1} of ${run.latest('gate_resolution_completed').repairs}`,
      events: [
        {
          event_type: 'retry_requested',
          payload: {
            retry_count: retry_count + 1,
            failure_context: failureContext(results, removed_ignored, trunk_trials, run.item.follows_up),
          },
        },
      ],
    };
  },

  afterError: endedByError,
};
