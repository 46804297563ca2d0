import type { Receipt } from '#domain/receipts/receipt';
import { parseTaskRequest } from '#domain/tasks/request';
import { blocked, type Landing } from '#domain/tasks/result';
import type { Verdict } from '#domain/tasks/verdict';
import type { TaskWork } from '#domain/tasks/work';
import { currentTip } from '#host/git/trunk';
import { landCommit } from '#host/landing/land';
import { assertStillWanted } from '#operations/scoped/called-off';
import type { BlockScope } from '../engine/block';
import { attestedCommit } from './attested-commit';
import { awaitTurnToLand } from './landing-turn';
import { type Candidate, rebase } from './rebase-work';
import { branchToPush, hasOwnBranch, repositoryOf, trunkOfRun } from './run-workspace';

const MOST_REBASES = 2;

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
  const trunk = trunkOfRun(run);
  let candidate: Candidate = { parent: work.base, receipt };
  let rebases = 0;
  if (!trunk.remote_only) await scope.step('turn', () => awaitTurnToLand(run));
  const { scoped_task } = parseTaskRequest(run.root.payload);
  for (let round = 0; round <= MOST_REBASES + 1; round++) {
    const tip = await scope.step(`trunk-${round}`, async () => {
      run.throwIfStopped();
      if (scoped_task) await assertStillWanted(scoped_task, trunk.path);
      const current = await currentTip(trunk);
      // A branch of its own is rebased only if it would otherwise bring back commits that trunk has dropped.
      return hasOwnBranch(run) && (await repositoryOf(run).git.isAncestor(work.base, current))
        ? work.base
        : current;
    });
    if (tip !== candidate.parent) {
      if (++rebases > MOST_REBASES) break;
      const rebased = await rebase(scope, `rebase-${rebases}`, work, tip);
      if ('landed' in rebased) return rebased;
      candidate = rebased;
    }
    const commit = await scope.step(`commit-${round}`, () => attestedCommit(scope, verdict, work, candidate));
    const moved = await moveTo(scope, round, commit, tip);
    if (moved.outcome === 'landed')
      return { landed: true, commit, receipt: candidate.receipt.id, note: moved.note };
    if (moved.outcome === 'blocked') return blocked(moved.blocked, moved.detail);
  }
  return blocked('trunk_moved_repeatedly', `${trunk.branch} moved again after each rebase`);
}

function moveTo(scope: BlockScope, round: number, commit: string, expected: string) {
  const { run } = scope;
  const { timeout_secs } = run.latest('gate_resolution_completed');
  const move = {
    trunk: { ...trunkOfRun(run), branch: branchToPush(run) },
    commit,
    expected,
    newBranch: hasOwnBranch(run),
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
