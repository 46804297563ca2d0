import { awaitsMerge } from '#domain/deliveries/delivery';
import { precondition } from '#domain/errors';
import { successorOf } from '#domain/work-items/lineage';
import { authorize, readyToStop, requireText } from '#domain/work-items/owner-actions';
import { assertCurrent } from '#domain/work-items/staleness';
import type { WorkItem } from '#domain/work-items/work-item';
import { isOpen, isWaiting } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import { requestStop, runFolder } from '#stores/runs/run-folder';
import type { Context } from '../context';
import { rememberSoon } from '../memory/settled-work';
import type { OwnerRequest } from './owner-actions';
import { afterGivingUp, checkRequest, giveUp } from './owner-actions';
import { parentIn } from './parent';
import { bundledCommit } from './preserved-work';
import { getWorkItem } from './queries';

interface CloseRequest extends OwnerRequest {
  reason: string;
  whole_lineage?: boolean;
  stop_successor?: boolean;
  delete_branches?: boolean;
}

export async function closeWorkItem(context: Context, request: CloseRequest) {
  requireText('the reason', request.reason);
  checkRequest(request);
  const { id, reason, operator_origin: origin } = request;
  const closed = await context.ledger.update((ledger) => {
    const { item, lineage } = parentIn(ledger, id);
    const successor = successorOf(item, lineage);
    // Whoever asks to stop the successor has seen that there is one.
    const unseen = lineage.filter((other) => !(request.stop_successor && other === successor));
    assertCurrent(item, unseen, request.as_of);
    authorize('close', item, origin);
    if (successor && request.delete_branches)
      throw precondition(
        `${successor.id} carries the work of ${id} on from its branch; stop that first, or keep the branches`,
      );
    // A pull request is not an attempt that has been overtaken.
    const isWanted = (other: WorkItem) =>
      other === successor
        ? request.stop_successor
        : request.whole_lineage && isOpen(other) && !awaitsMerge(other);
    const others = lineage.filter((other) => other.id !== id && isWanted(other));
    const ended = [item, ...others].filter((each) => isOpen(each) || (isWaiting(each) && !each.attempt));
    giveUp(ledger, ended, reason, origin);
    // One that has begun must run once more, to preserve its work.
    for (const begun of others.filter((other) => !ended.includes(other))) {
      requestStop(runFolder(context.home, begun.id), { reason, cancel: true });
      ledger.apply({
        item: { ...readyToStop(begun), operator_action: authorize('stop', begun, origin) },
        events: [],
      });
    }
    afterGivingUp(context, ledger, ended);
    return ended;
  });
  await rememberSoon(context, closed);
  return {
    item: getWorkItem(context, id),
    also_closed: closed.slice(1).map((each) => each.id),
    ...(request.delete_branches && (await deleteBranches(context, closed))),
  };
}

/** A branch goes only if its bundle has all of it, so that the owner's own commits are never lost. */
async function deleteBranches(context: Context, items: readonly WorkItem[]) {
  const [deleted_branches, kept]: [string[], Set<string>] = [[], new Set()];
  const others = context.ledger.read((ledger) => ledger.unfinished());
  for (const item of items) {
    const branch = item.disposition?.task_branch;
    const project = context.registry.list().find(({ name }) => name === item.project);
    if (!project || !branch?.startsWith('foundry-task/')) continue;
    const git = new Git(project.path);
    const tip = await git.commitOf(`refs/heads/${branch}`).catch(() => undefined);
    if (!tip) continue;
    const bundled = await bundledCommit(context, project, item);
    const mayGo =
      bundled &&
      !others.some((other) => JSON.stringify(other).includes(branch)) &&
      (await git.isAncestor(tip, bundled));
    // `git branch` leaves one that the owner has checked out.
    if (mayGo && (await git.ask(['branch', '--delete', '--force', branch])) !== undefined)
      deleted_branches.push(branch);
    else kept.add(branch);
  }
  return { deleted_branches, kept_branches: [...kept] };
}
