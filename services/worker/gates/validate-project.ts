import { messageOf } from '#domain/errors';
import type { Payloads } from '#domain/events/catalogue';
import { failedRequired, summarizeResults } from '#domain/gates/gate';
import { shortCommit } from '#domain/text';
import { checkFreeDisk } from '#host/disk';
import { runGates } from '#host/gates/run-gates';
import { Worktree } from '#host/git/worktree';
import { Stopped } from '#host/processes/supervision';
import type { Block, BlockScope } from '../engine/block';
import { repositoryOf, setUp, worktreePlace } from '../tasks/workplace';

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
    const { path } = worktreePlace(scope.run);
    const validation = await scope.step('validation', () => validate(scope, new Worktree(path)));
    await repositoryOf(scope.run).removeWorktree(path);
    return { success: validation.success, summary: validation.summary, events: completed(validation) };
  },

  async afterError({ run }, error) {
    await repositoryOf(run)
      .removeWorktree(worktreePlace(run).path)
      .catch(() => {});
    const stopped = error instanceof Stopped || undefined;
    return completed({
      success: false,
      stopped,
      summary: (stopped && run.stopReason) || messageOf(error),
      results: [],
    });
  },
};

async function validate(scope: BlockScope, worktree: Worktree): Promise<Validation> {
  const { run } = scope;
  const { trunk, trunk_commit: commit, gates } = run.latest('gate_resolution_completed');
  const tree = await scope.step('worktree', async () => {
    checkFreeDisk(worktree.path, scope.env);
    await repositoryOf(run).addWorktree(worktree.path, commit);
    await worktree.checkOut(commit);
    return worktree.git.run(['rev-parse', 'HEAD^{tree}']);
  });
  const failure = await setUp(scope, 'setup', worktree, commit);
  if (failure) return { success: false, summary: failure.detail, results: [] };
  const request = {
    name: 'check',
    project: run.root.project,
    worktree,
    work: { commit, tree },
    gates,
    receipts: run.context.receipts,
  };
  const { results, receipt } = await runGates(scope, request);
  return {
    success: failedRequired(results).length === 0,
    summary: `on ${trunk.branch} at ${shortCommit(commit)}: ${summarizeResults(results)}`,
    results,
    receipt: receipt.id,
  };
}
