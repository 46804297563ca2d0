import type { Receipt } from '#domain/receipts/receipt';
import { blocked, type Landing } from '#domain/tasks/result';
import type { Verdict } from '#domain/tasks/verdict';
import type { TaskWork } from '#domain/tasks/work';
import { currentTip } from '#host/git/trunk';
import { landCommit } from '#host/landing/land';
import type { Step } from '#operations/engine/step';
import { attestedCommit } from './attested-commit';
import { awaitTurnToLand } from './landing-turn';
import { type Candidate, rebase } from './rebase-work';
import type { Task } from './task';

const MOST_REBASES = 2;

/**
 * Lands reviewed work. Each move is journalled before it is made, so a successor replays these steps,
 * arrives at the same move, and learns how it ended before it does anything else.
 */
export async function landTask(
  task: Task,
  step: Step,
  verdict: Verdict,
  { work, receipt }: { work: TaskWork; receipt: Receipt },
): Promise<Landing> {
  const { run, trunk } = task;
  let candidate: Candidate = { parent: work.base, receipt };
  let rebases = 0;
  if (!trunk.remote_only) await step.once('turn', () => awaitTurnToLand(run));
  for (let round = 0; round <= MOST_REBASES + 1; round++) {
    const tip = await step.once(`trunk-${round}`, async () => {
      run.throwIfStopped();
      await task.terms.assertWanted?.(trunk.path);
      const current = await currentTip(trunk);
      // A branch of its own is rebased only if it would otherwise bring back commits that trunk has dropped.
      return task.hasOwnBranch && (await task.repository.git.isAncestor(work.base, current))
        ? work.base
        : current;
    });
    if (tip !== candidate.parent) {
      if (++rebases > MOST_REBASES) break;
      const rebased = await rebase(task, step, `rebase-${rebases}`, work, tip);
      if ('landed' in rebased) return rebased;
      candidate = rebased;
    }
    const commit = await step.once(`commit-${round}`, () =>
      attestedCommit(task, step, verdict, work, candidate),
    );
    const moved = await moveTo(task, step, round, commit, tip);
    if (moved.outcome === 'landed')
      return { landed: true, commit, receipt: candidate.receipt.id, note: moved.note };
    if (moved.outcome === 'blocked') return blocked(moved.blocked, moved.detail);
  }
  return blocked('trunk_moved_repeatedly', `${trunk.branch} moved again after each rebase`);
}

function moveTo(task: Task, step: Step, round: number, commit: string, expected: string) {
  const move = {
    trunk: { ...task.trunk, branch: task.branchToPush },
    commit,
    expected,
    newBranch: task.hasOwnBranch,
    deadlineMs: task.deadlineMs,
  };
  return step.once(`move-${round}`, () => landCommit(step, `move-${round}`, task.repository, move));
}

/** For a run that is given up: a move that was journalled may have been made, and is seen to its end. */
export async function finishJournalledMove(task: Task, step: Step): Promise<Landing | undefined> {
  for (let round = MOST_REBASES + 1; round >= 0; round--) {
    const [commit, tip] = [`commit-${round}`, `trunk-${round}`].map((part) => step.recorded<string>(part));
    if (commit === undefined || tip === undefined) continue;
    const moved = await moveTo(task, step, round, commit, tip);
    if (moved.outcome !== 'landed') return undefined;
    const trailer = ['log', '-1', '--format=%(trailers:key=Foundry-Receipt,valueonly)', commit];
    return { landed: true, commit, receipt: (await task.repository.git.run(trailer)).trim() };
  }
  return undefined;
}
