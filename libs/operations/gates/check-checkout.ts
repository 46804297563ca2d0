import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { driftRefusal } from '#domain/gates/drift';
import { changedGateDefinitions } from '#domain/gates/footprint';
import type { Gate } from '#domain/gates/gate';
import { HOW_TO_ADD_A_CHECK } from '#domain/gates/missing';
import { type Project, trunkOf } from '#domain/registry/project';
import { checkInPlace, type InPlaceRequest, type InPlaceRun } from '#host/gates/check-in-place';
import { gatesAt } from '#host/gates/gate-config';
import { compareTrees } from '#host/gates/tree-comparison';
import { Git } from '#host/git/git';
import { inspectCheckout } from '#host/git/inspect';
import { assertRepository, localTip, REMOTE } from '#host/git/trunk';
import { type Checkout, checkoutAt } from '#host/git/working-tree';
import type { Context } from '../context';

export interface CheckoutRequest extends Partial<Pick<InPlaceRequest, 'signal' | 'onCheck' | 'receipts'>> {
  root: string;
  projectName: string;
  registered?: Project;
}

interface TrunkTip {
  name: string;
  commit: string;
}

/** Runs the checks that trunk defines on a checkout's files as they stand. The receipt goes to this home unless `receipts` takes it. */
export async function checkCheckout(
  context: Context,
  { root: folder, projectName, registered, signal, onCheck, receipts = context.receipts }: CheckoutRequest,
): Promise<InPlaceRun & { source: string }> {
  await assertRepository(new Git(folder));
  const checkout = await checkoutAt(folder);
  if (!checkout.inGit) throw precondition(`${folder} has no working tree; give the path of a checkout`);
  const { root } = checkout;
  const trunk = await trunkTip(checkout, registered);
  const { gates, source } = await gatesAt(new Git(root), trunk.commit, registered);
  if (!gates.some(({ required }) => required)) {
    const fix = gates.length > 0 ? `make one in ${source} required` : HOW_TO_ADD_A_CHECK;
    throw precondition(`${projectName} has no required check on ${trunk.name}; ${fix}`);
  }
  const admit = (tree: string, git: Git) => assertTrunksChecks(git, tree, trunk, gates);
  const request = { root, project: projectName, gates, receipts, signal, onCheck, admit };
  return { ...(await checkInPlace(context, request)), source };
}

/** Nothing is fetched, so that checks run with no network and no ref moves. */
async function trunkTip({ root, main }: Checkout, registered: Project | undefined): Promise<TrunkTip> {
  if (registered) {
    // The registered path may be on the daemon's machine.
    const trunk = { ...trunkOf(registered), path: root };
    const name = trunk.remote_only ? `${REMOTE}/${trunk.branch}` : trunk.branch;
    return { name, commit: await localTip(trunk) };
  }
  // Detection ends with the branch that is checked out, which in a linked worktree is the work's own.
  const { branch, commit } = await inspectCheckout(existsSync(join(main, '.git')) ? main : root);
  return { name: branch, commit };
}

async function assertTrunksChecks(git: Git, tree: string, trunk: TrunkTip, gates: readonly Gate[]) {
  const changedSince = (commit: string) => {
    const { before, after, changedPaths } = compareTrees(git, commit, tree);
    return changedGateDefinitions(gates, before, after, changedPaths);
  };
  const fromTrunk = await changedSince(trunk.commit);
  if (fromTrunk.length === 0) return;
  const base = (await git.ask(['merge-base', 'HEAD', trunk.commit])) ?? trunk.commit;
  const fromBase = base === trunk.commit ? fromTrunk : await changedSince(base);
  const refusal = driftRefusal({ trunk: trunk.name, fromTrunk, fromBase });
  if (refusal) throw refusal;
}
