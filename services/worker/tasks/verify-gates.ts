import { failedRequired, summarizeResults } from '#domain/gates/gate';
import type { GateVerification } from '#domain/tasks/events';
import { failureContext } from '#domain/tasks/prompts';
import { runGates } from '#host/gates/run-gates';
import type { Block } from '../engine/block';
import type { Run } from '../engine/run';
import { endedByError } from './endings';
import { snapshotWork, taskWorktree } from './workplace';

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
    const { receipts } = run.context;
    const execution = run.latest('execution_completed');
    const { results, work, receipt, removed } = await runGates(scope, {
      name: 'check',
      project: run.root.project,
      worktree: taskWorktree(run),
      work: execution.work ?? (await snapshotWork(run)),
      gates: run.latest('gate_resolution_completed').gates,
      receipts,
      keepFix: () => snapshotWork(run),
    });
    const failed = failedRequired(results);
    const all_passed = results.every(({ passed }) => passed);
    return {
      success: failed.length === 0,
      summary: summarizeResults(results),
      raw_output: failed[0]?.output,
      exit_code: failed[0]?.exit_code,
      audit_artifacts: [receipts.folderOf(receipt.id)],
      events: verified({
        all_passed,
        required_passed: failed.length === 0,
        retry_count: execution.retry_count,
        results,
        receipt,
        work,
        removed_ignored: removed.slice(0, 20),
      }),
    };
  },

  afterError: endedByError,
};

export function deservesRepair({ required_passed, retry_count }: GateVerification, run: Run): boolean {
  return !required_passed && retry_count < run.latest('gate_resolution_completed').repairs;
}

export const requestRepair: Block = {
  name: 'Request Repair',
  kind: 'observer',
  consumes: ['gate_verification_completed'],
  accepts: (trigger, run) =>
    trigger.event_type === 'gate_verification_completed' && deservesRepair(trigger.payload, run),

  async execute({ run }) {
    const { retry_count, results, removed_ignored = [] } = run.latest('gate_verification_completed');
    return {
      success: true,
      summary: `repair ${retry_count + 1} of ${run.latest('gate_resolution_completed').repairs}`,
      events: [
        {
          event_type: 'retry_requested',
          payload: {
            retry_count: retry_count + 1,
            failure_context: failureContext(results, removed_ignored),
          },
        },
      ],
    };
  },

  afterError: endedByError,
};
