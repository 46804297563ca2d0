import type { Receipt } from '#domain/receipts/receipt';
import { failedSetup } from '#domain/tasks/judgement';
import type { AttemptedMove } from '#domain/tasks/obstacle';
import { blocked, type Landing } from '#domain/tasks/result';
import type { Verdict } from '#domain/tasks/verdict';
import type { TaskWork } from '#domain/tasks/work';
import { currentTip, localTip } from '#host/git/trunk';
import { hasArrived, landCommit } from '#host/landing/land';
import type { Committed } from '#host/workspaces/workspace';
import type { Step } from '#operations/engine/step';
import { assertUnmoved } from '../deliveries/destination';
import { type Change, type Checked, hasBuiltAhead, MOST_REBASES } from '../merge-queue/pass-queue';
import { attestedCommit } from './attested-commit';
import { underSettingsOf } from './newer-checks';
import type { Task } from './task';

/** A task's work in the merge queue. Whatever becomes of its candidates, what is preserved is the reviewed commit. */
export class ReviewedChange implements Change {
  private lastSetUp?: string;

  constructor(
    private readonly task: Task,
    private readonly step: Step,
    private readonly verdict: Verdict,
    readonly work: TaskWork,
    readonly receipt: Receipt,
  ) {}

  get branch(): string {
    return this.task.trunk.branch;
  }

  async trunkTip(): Promise<string> {
    const { task, work } = this;
    task.run.throwIfStopped();
    await task.terms.assertWanted?.(task.trunk.path);
    const { conflictingBranch } = task;
    if (conflictingBranch) await assertUnmoved(task.trunk, conflictingBranch);
    const tip = await currentTip(task.trunk);
    // A branch of its own is rebased only if it would otherwise bring back commits that trunk has dropped.
    const isApart = task.hasOwnBranch || conflictingBranch !== undefined;
    return isApart && (await task.repository.git.isAncestor(work.base, tip)) ? work.base : tip;
  }

  treeOf(trunkCommit: string): Promise<string> {
    return this.task.repository.git.run(['rev-parse', `${trunkCommit}^{tree}`]);
  }

  async replay(onto: string, isTrunk: boolean) {
    const { workspace, trunk, snapshotMessage } = this.task;
    const { git } = await this.task.mirror();
    await workspace.refresh([{ name: trunk.branch, commit: isTrunk ? onto : await localTip(trunk) }]);
    if (this.task.terms.catchUp) {
      const { base, commit } = this.work;
      const theirs = new Set(await git.changedPaths(base, onto));
      const conflicts = (await git.changedPaths(base, commit)).filter((path) => theirs.has(path));
      if (conflicts.length > 0) return { conflicts };
    }
    return workspace.replay(this.work, onto, snapshotMessage);
  }

  check(name: string, work: Committed, mayRetry?: () => Promise<boolean>): Promise<Checked> {
    return underSettingsOf(this.task, this.step, name, work.commit, () =>
      this.setUpAndCheck(name, work, mayRetry),
    );
  }

  private async setUpAndCheck(
    name: string,
    work: Committed,
    mayRetry?: () => Promise<boolean>,
  ): Promise<Checked> {
    const { task, step } = this;
    // What it builds on may need other dependencies than those that are installed.
    const { failure } = await task.makeBuildable(step, `${name}-setup`, work.commit);
    if (failure) return { results: [failedSetup(failure)] };
    this.lastSetUp = work.tree;
    const gates = (await task.gatesFor(step, name, work.commit)).filter(({ required }) => required);
    const request = { name: `${name}-check`, workspace: task.workspace, work, gates, mayRetry };
    const { results, receipt } = await task.runGates(step, request);
    return { results, receipt };
  }

  async land(
    round: number,
    parent: string,
    candidate: Committed,
    receipt: Receipt,
  ): Promise<Landing | undefined> {
    const { task, step } = this;
    // Hooks must see the tree that lands, and not one with the work of an item that has left the queue.
    if (task.commitPolicy.hooks && hasBuiltAhead(step) && this.lastSetUp !== candidate.tree) {
      await step.once(`hooks-${round}`, () => task.workspace.restoreBare(candidate.commit));
      await task.makeBuildable(step, `hooks-${round}-setup`, candidate.commit);
    }
    const commit = await step.once(`commit-${round}`, () =>
      attestedCommit(task, step, this.verdict, this.work, { parent, receipt }),
    );
    return moveTrunk(task, step, `move-${round}`, { commit, expected: parent, receipt: receipt.id });
  }

  /** Before its item settled, a push of this work may have reached the remote unseen. It must not land twice. */
  async finishEarlierMove(): Promise<Landing | undefined> {
    const { task, step } = this;
    const move = task.lastRetry?.move;
    if (!move) return undefined;
    // Throws while the remote cannot say.
    const arrived = await step.once('arrived', () =>
      currentTip(task.trunk).then(() => hasArrived(intentOf(task, move))),
    );
    return arrived ? moveTrunk(task, step, 'earlier-move', move) : undefined;
  }
}

/** The folders of the receipts that the merge queue's checks have written in this step. */
export const queueReceipts = ({ run }: Task, step: Step) =>
  [...step.history.parts.keys()]
    .filter((name) => /^(ahead|rebase)-\d+-check-receipt$/.test(name))
    .map((name) => run.context.receipts.folderOf(step.recorded<Receipt>(name)?.id ?? ''));

const intentOf = (task: Task, { commit, expected }: Omit<AttemptedMove, 'receipt'>) => ({
  trunk: { ...task.trunk, branch: task.branchToPush },
  commit,
  expected: task.conflictingBranch?.commit ?? expected,
  newBranch: task.hasOwnBranch,
  withoutHooks: task.workspace.isSandboxed,
  deadlineMs: task.deadlineMs,
});

async function moveTrunk(
  task: Task,
  step: Step,
  name: string,
  move: AttemptedMove,
): Promise<Landing | undefined> {
  const moved = await step.once(name, () => landCommit(step, name, task.repository, intentOf(task, move)));
  if (moved.outcome === 'trunk_moved') return undefined;
  if (moved.outcome === 'landed')
    return { landed: true, commit: move.commit, receipt: move.receipt, note: moved.note };
  return { ...blocked(moved.blocked, moved.detail), move: task.trunk.push ? move : undefined };
}

/** For a run that is given up: a move that was journalled may have been made, and is seen to its end. */
export async function finishJournalledMove(task: Task, step: Step): Promise<Landing | undefined> {
  for (let round = MOST_REBASES + 1; round >= 0; round--) {
    const [commit, expected] = [`commit-${round}`, `trunk-${round}`].map((part) =>
      step.recorded<string>(part),
    );
    if (commit === undefined || expected === undefined) continue;
    const trailer = ['log', '-1', '--format=%(trailers:key=Foundry-Receipt,valueonly)', commit];
    const receipt = (await task.repository.git.ask(trailer))?.trim() ?? '';
    const landing = await moveTrunk(task, step, `move-${round}`, { commit, expected, receipt });
    return landing?.landed ? landing : undefined;
  }
  return undefined;
}
