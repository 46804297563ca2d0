import { failedRequired } from '#domain/gates/gate';
import { ATTESTATION_SCHEMA } from '#domain/receipts/attestation';
import { type Receipt, receiptPassed } from '#domain/receipts/receipt';
import { landingMessage, SNAPSHOT_PREFIX, snapshotMessage } from '#domain/tasks/commit-message';
import type { LandBlock, Landing } from '#domain/tasks/result';
import type { Verdict } from '#domain/tasks/verdict';
import type { TaskWork } from '#domain/tasks/work';
import { listSome } from '#domain/text';
import { runGates } from '#host/gates/run-gates';
import { commitTree } from '#host/git/commits';
import { currentTip } from '#host/git/trunk';
import { Worktree } from '#host/git/worktree';
import { landCommit } from '#host/landing/land';
import type { BlockScope } from '../engine/block';
import type { Run } from '../engine/run';
import { awaitTurnToLand } from './landing-turn';
import { repositoryOf, setUp, worktreePlace } from './workplace';

const MOST_REBASES = 2;

/** A checked tree, and the trunk commit that it builds on. */
interface Candidate {
  parent: string;
  receipt: Receipt;
}

const blocked = (reason: LandBlock, detail: string): Landing => ({ landed: false, blocked: reason, detail });

/**
 * Lands reviewed work. Each move is journalled before it is made, so a successor replays these steps,
 * arrives at the same move, and learns how it ended before it does anything else.
 */
export async function landTask(
  scope: BlockScope,
  verdict: Verdict,
  work: TaskWork,
  receipt: Receipt,
): Promise<Landing> {
  const { run } = scope;
  const { trunk } = run.latest('gate_resolution_completed');
  let candidate: Candidate = { parent: work.base, receipt };
  let rebases = 0;
  await scope.step('turn', () => awaitTurnToLand(run));
  for (let round = 0; round <= MOST_REBASES + 1; round++) {
    const tip = await scope.step(`trunk-${round}`, () => {
      run.throwIfStopped();
      return currentTip(trunk);
    });
    if (tip !== candidate.parent) {
      if (++rebases > MOST_REBASES) break;
      const rebased = await rebase(scope, `rebase-${rebases}`, work, tip);
      if ('landed' in rebased) return rebased;
      candidate = rebased;
    }
    const commit = await scope.step(`commit-${round}`, () => attestedCommit(run, verdict, work, candidate));
    const moved = await moveTo(scope, round, commit, tip);
    if (moved.outcome === 'landed')
      return { landed: true, commit, receipt: candidate.receipt.id, note: moved.note };
    if (moved.outcome === 'blocked') return blocked(moved.blocked, moved.detail);
  }
  return blocked('trunk_moved_repeatedly', `${trunk.branch} moved again after each rebase`);
}

function moveTo(scope: BlockScope, round: number, commit: string, expected: string) {
  const { run } = scope;
  const { trunk, timeout_secs } = run.latest('gate_resolution_completed');
  const move = {
    trunk,
    commit,
    expected,
    worktree: worktreePlace(run).path,
    deadlineMs: timeout_secs * 1000,
  };
  return scope.step(`move-${round}`, () => landCommit(scope, `move-${round}`, repositoryOf(run), move));
}

/** For a run that is given up: a move that was journalled may have been made, and is seen to its end. */
export async function finishJournalledMove(scope: BlockScope): Promise<Landing | undefined> {
  for (let round = MOST_REBASES + 1; round >= 0; round--) {
    const [commit, tip] = [`commit-${round}`, `trunk-${round}`].map((step) => scope.recorded<string>(step));
    if (commit === undefined || tip === undefined) continue;
    const moved = await moveTo(scope, round, commit, tip);
    if (moved.outcome !== 'landed') return undefined;
    const trailer = ['log', '-1', '--format=%(trailers:key=Foundry-Receipt,valueonly)', commit];
    return { landed: true, commit, receipt: (await repositoryOf(scope.run).git.run(trailer)).trim() };
  }
  return undefined;
}

/** Works on a detached HEAD, so the task's branch keeps the reviewed commit whatever happens here. */
async function rebase(
  scope: BlockScope,
  name: string,
  work: TaskWork,
  tip: string,
): Promise<Candidate | Landing> {
  const { run } = scope;
  const { trunk, gates } = run.latest('gate_resolution_completed');
  const worktree = new Worktree(worktreePlace(run).path, undefined, run.fence);
  const message = snapshotMessage(run.item.objective);
  const rebased = await scope.step(name, async () =>
    worktree.replay(
      await commitTree(worktree.git, work.tree, [work.base], message),
      tip,
      message,
      'cherry-pick',
    ),
  );
  if ('conflicts' in rebased) {
    return blocked(
      'trunk_moved_conflict',
      `${trunk.branch} moved, and now conflicts in ${listSome(rebased.conflicts)}`,
    );
  }
  // The new trunk may need other dependencies than those that are installed.
  const failure = await setUp(scope, `${name}-setup`, worktree, rebased.commit);
  if (failure)
    return blocked('trunk_moved_gates_failed', `${trunk.branch} moved, and then ${failure.detail}`);
  const { results, receipt } = await runGates(scope, {
    name: `${name}-check`,
    project: run.root.project,
    worktree,
    work: rebased,
    gates: gates.filter(({ required }) => required),
    receipts: run.context.receipts,
  });
  const failed = failedRequired(results).map((result) => result.name);
  if (failed.length === 0) return { parent: tip, receipt };
  return blocked(
    'trunk_moved_gates_failed',
    `${trunk.branch} moved, and the rebased work fails ${listSome(failed)}`,
  );
}

/** The commit is made from the receipt's tree, so nothing but a checked tree can land. */
async function attestedCommit(
  run: Run,
  verdict: Verdict,
  work: TaskWork,
  { parent, receipt }: Candidate,
): Promise<string> {
  if (!receiptPassed(receipt)) throw new Error(`${receipt.id} does not record passing checks`);
  const { git } = repositoryOf(run);
  const { source, trunk_commit } = run.latest('gate_resolution_completed');
  const subjects = await git.list([
    'log',
    '-z',
    '--reverse',
    '--no-merges',
    '--no-show-signature',
    '--max-count=50',
    '--format=%s',
    `${work.base}..${work.commit}`,
  ]);
  const message = landingMessage({
    objective: run.item.objective,
    verdict,
    agentCommits: subjects.filter((subject) => !subject.startsWith(SNAPSHOT_PREFIX)),
    attestation: {
      schema: ATTESTATION_SCHEMA,
      item: run.item.id,
      parent,
      verdict: verdict.verdict,
      gates: { source, commit: trunk_commit },
      receipt,
    },
  });
  return commitTree(git, receipt.tree, [parent], message);
}
