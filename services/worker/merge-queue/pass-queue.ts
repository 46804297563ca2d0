import { failedRequired, type GateResult } from '#domain/gates/gate';
import type { Ground } from '#domain/merge-queue/candidate';
import type { Receipt } from '#domain/receipts/receipt';
import { blocked, type Landing, setBack } from '#domain/tasks/result';
import type { TaskWork } from '#domain/tasks/work';
import type { Committed } from '#host/workspaces/workspace';
import type { Step } from '#operations/engine/step';
import type { QueueEntry } from './queue-entry';

export const MOST_REBASES = 2;

/** There is no receipt if setup failed. */
export interface Checked {
  results: GateResult[];
  receipt?: Receipt;
}

/** Reviewed work, and what can be done with it in git and in its workspace. */
export interface Change {
  readonly branch: string;
  readonly work: TaskWork;
  readonly receipt: Receipt;
  /** The commit that it would land on now. */
  trunkTip(): Promise<string>;
  treeOf(trunkCommit: string): Promise<string>;
  replay(onto: string, isTrunk: boolean): Promise<Committed | { conflicts: string[] }>;
  check(name: string, candidate: Committed, mayRetry?: () => Promise<boolean>): Promise<Checked>;
  /** Gives nothing if trunk is no longer at `parent`. */
  land(round: number, parent: string, candidate: Committed, receipt: Receipt): Promise<Landing | undefined>;
}

/** What is known of each tree that has been checked. */
type Verdicts = Record<string, Checked | undefined>;

/**
 * Takes a change through its merge queue, or without `entry` straight to its branch. Each move is journalled before it
 * is made, so a successor arrives at the same move, and learns how it ended before it does anything else.
 */
export async function passQueue(step: Step, change: Change, entry?: QueueEntry): Promise<Landing> {
  const { work, branch } = change;
  const verdicts: Verdicts = {
    ...(entry && (await step.once('turn', () => checkAhead(step, change, entry)))),
    [work.tree]: { results: [], receipt: change.receipt },
  };
  let [parent, receipt, rebases] = [work.base, change.receipt, 0];
  let green: Committed = work;
  for (let round = 0; round <= MOST_REBASES + 1; round++) {
    const tip = await step.once(`trunk-${round}`, () => change.trunkTip());
    if (tip !== parent) {
      if (++rebases > MOST_REBASES) break;
      const name = `rebase-${rebases}`;
      const candidate = await step.once(name, async () => {
        const replayed = await change.replay(tip, true);
        if (entry) await publish(entry, { commit: tip, tree: await change.treeOf(tip) }, replayed);
        return replayed;
      });
      if ('conflicts' in candidate) return setBack(branch, { tip, ...candidate, results: [] });
      const checked = verdicts[candidate.tree] ?? (await change.check(name, candidate));
      verdicts[candidate.tree] = checked;
      // Only here is it blamed, where all that it builds on has landed.
      if (!isGreen(checked)) return setBack(branch, { tip, conflicts: [], results: checked.results });
      [parent, green, receipt] = [tip, candidate, checked.receipt];
    }
    const landing = await change.land(round, parent, green, receipt);
    if (landing) return landing;
  }
  return blocked('trunk_moved_repeatedly', `${branch} moved again after each rebase`);
}

const isGreen = (checked: Checked): checked is Required<Checked> =>
  checked.receipt !== undefined && failedRequired(checked.results).length === 0;

const publish = (entry: QueueEntry, ground: Ground, replayed: Committed | { conflicts: string[] }) =>
  entry.publish({ ...('conflicts' in replayed ? ground : replayed), ground: ground.tree });

/** Whether its workspace has held the work of those ahead. */
export const hasBuiltAhead = (step: Step) => step.recorded('ahead-1') !== undefined;

/** Until it is first, it checks itself on top of those ahead, and again whenever they change. */
async function checkAhead(step: Step, change: Change, entry: QueueEntry): Promise<Verdicts> {
  const verdicts: Verdicts = {};
  for (let count = 1; ; count++) {
    const name = `ahead-${count}`;
    const ground = await step.once(`${name}-ground`, () => entry.nextGround());
    if (!ground) return verdicts;
    const candidate = await step.once(name, async () => {
      const replayed = await change.replay(ground.commit, false);
      await publish(entry, ground, replayed);
      return replayed;
    });
    if ('conflicts' in candidate || candidate.tree === change.work.tree || verdicts[candidate.tree]) continue;

    // The fault may lie ahead, and a check that runs alone stops the whole queue. So it waits for those to land.
    const hasLanded = async () =>
      !(await entry.nextGround()) && (await change.treeOf(await change.trunkTip())) === ground.tree;
    const checked = await change.check(name, candidate, () => step.once(`${name}-landed`, hasLanded));
    if (checked.receipt && step.recorded(`${name}-landed`) !== false) verdicts[candidate.tree] = checked;
  }
}
