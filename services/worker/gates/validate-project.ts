import type { Payloads } from '#domain/events/catalogue';
import { failedRequired, summarizeResults } from '#domain/gates/gate';
import { shortCommit } from '#domain/text';
import { type Checkable, runGates } from '#host/gates/run-gates';
import type { Worktree } from '#host/git/worktree';
import { type Block, type BlockScope, failedEnding } from '../engine/block';
import { setUp } from '../tasks/workplace';
import { onPinnedTrunk } from './trunk-worktree';

type Validation = Payloads['validation_completed'];

const completed = (payload: Validation) => [{ event_type: 'validation_completed' as const, payload }];

/** Runs the checks on a fresh worktree of trunk, with no agent and no fixes. */
export const validateProject: Block = {
  name: 'Validate Project',
  kind: 'mutator',
  consumes: ['gate_resolution_completed'],
  accepts: (_trigger, run) => run.latest('gate_resolution_completed').workflow === 'validate',
  simulate: () => completed({ success: true, summary: 'dry run: no check ran', results: [] }),

  async execute(scope) {
    const validation = await onPinnedTrunk(scope, 'validation', (worktree, work) =>
      validate(scope, worktree, work),
    );
    return { success: validation.success, summary: validation.summary, events: completed(validation) };
  },

  afterError: (scope, error) => completed({ ...failedEnding(scope, error), results: [] }),
};

async function validate(scope: BlockScope, worktree: Worktree, work: Checkable): Promise<Validation> {
  const { run } = scope;
  const { trunk, gates } = run.latest('gate_resolution_completed');
  const failure = await setUp(scope, 'setup', worktree, work.commit);
  if (failure) return { success: false, summary: failure.detail, results: [] };
  const request = {
    name: 'check',
    project: run.root.project,
    worktree,
    work,
    gates,
    receipts: run.context.receipts,
  };
  const { results, receipt } = await runGates(scope, request);
  return {
    success: failedRequired(results).length === 0,
    summary: `on ${trunk.branch} at ${shortCommit(work.commit)}: ${summarizeResults(results)}`,
    results,
    receipt: receipt.id,
  };
}
