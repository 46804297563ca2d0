import type { Payloads } from '#domain/events/catalogue';
import { failedRequired, summarizeResults } from '#domain/gates/gate';
import { shortCommit } from '#domain/text';
import { runGates } from '#host/gates/run-gates';
import type { Committed, Workspace } from '#host/workspaces/workspace';
import { type Block, type BlockScope, failedEnding } from '../engine/block';
import { setUp } from '../tasks/run-workspace';
import { onPinnedTrunk } from './fresh-workspace';

type Validation = Payloads['validation_completed'];

const completed = (payload: Validation) => [{ event_type: 'validation_completed' as const, payload }];

/** Runs the checks on a fresh workspace of trunk, with no agent and no fixes. */
export const validateProject: Block = {
  name: 'Validate Project',
  kind: 'mutator',
  consumes: ['gate_resolution_completed'],
  accepts: (_trigger, run) => run.latest('gate_resolution_completed').workflow === 'validate',
  simulate: () => completed({ success: true, summary: 'dry run: no check ran', results: [] }),

  async execute(scope) {
    const validation = await onPinnedTrunk(scope, 'validation', { setsUp: true }, (workspace, work) =>
      validate(scope, workspace, work),
    );
    return { success: validation.success, summary: validation.summary, events: completed(validation) };
  },

  afterError: (scope, error) => completed({ ...failedEnding(scope, error), results: [] }),
};

async function validate(scope: BlockScope, workspace: Workspace, work: Committed): Promise<Validation> {
  const { run } = scope;
  const { trunk, gates } = run.latest('gate_resolution_completed');
  const { failure, warning } = await setUp(scope, 'setup', workspace, work.commit);
  if (failure) return { success: false, summary: failure.detail, results: [] };
  const request = {
    name: 'check',
    project: run.root.project,
    workspace,
    work,
    gates,
    receipts: run.context.receipts,
  };
  const { results, receipt } = await runGates(scope, request);
  return {
    success: failedRequired(results).length === 0,
    summary: `on ${trunk.branch} at ${shortCommit(work.commit)}: ${summarizeResults(results)}${warning ? `; ${warning}` : ''}`,
    results,
    receipt: receipt.id,
  };
}
