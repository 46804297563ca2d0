import { existsSync } from 'node:fs';
import { precondition } from '#domain/errors';
import { SYSTEM_PROJECT } from '#domain/events/event';
import { memoryKeyOf } from '#domain/memory/keys';
import { authorize } from '#domain/work-items/owner-actions';
import { asItWas, reopen, whyItStaysClosed } from '#domain/work-items/reopening';
import { settledMs } from '#domain/work-items/traits';
import { isWaiting, type WorkItem } from '#domain/work-items/work-item';
import { attachmentPath } from '#stores/attachments/attachment-store';
import { runFolder } from '#stores/runs/run-folder';
import type { LedgerView } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { rememberSoon } from '../memory/settled-work';
import { checkRequest, type OwnerRequest } from './owner-actions';
import { itemFor, parentIn } from './parent';
import { findPreservedWork } from './preserved-work';
import { getWorkItem, itemIn } from './queries';

/** Takes back the owner's close or cancel, of this item and of those that the same command ended. */
export async function reopenWorkItem(context: Context, request: OwnerRequest): Promise<WorkItem> {
  checkRequest(request);
  const { id, operator_origin: origin } = request;
  const refuse = (cause: string | undefined) => {
    if (cause) throw precondition(`${id} cannot be reopened, since ${cause}; queue a new task instead`);
  };
  const reopenable = (ledger: LedgerView) => {
    const item = itemIn(ledger, id);
    authorize('reopen', item, origin);
    const group = [item, ...(item.closing?.along_with ?? []).map((other) => itemIn(ledger, other))];
    const others = ledger
      .sift({ matches: ({ project }) => project === item.project, notBeforeMs: settledMs(item) })
      .filter((other) => !group.some((each) => each.id === other.id));
    const aftermath = {
      others,
      campaigns: context.campaigns.list(),
      get: (other: string) => ledger.get(other),
    };
    for (const each of group) refuse(whyItStaysClosed(each, aftermath));
    return group;
  };

  const closed = context.ledger.read(reopenable);
  // The loop must have been given up before it is asked for again.
  await rememberSoon(context, closed);
  for (const item of closed) {
    if (item.project !== SYSTEM_PROJECT) refuse(await whatIsGone(context, item, origin));
    refuse(await whyLoopIsLost(context, item));
  }
  const reopened = await context.ledger.update((ledger) => {
    const group = reopenable(ledger);
    for (const item of group) ledger.apply(reopen(item, origin, Date.now()));
    return group;
  });
  await rememberSoon(context, reopened);
  return getWorkItem(context, id);
}

async function whatIsGone(context: Context, closed: WorkItem, origin: string): Promise<string | undefined> {
  const { project } = itemFor(context, 'reopen', { id: closed.id, operator_origin: origin });
  const item = asItWas(closed);
  const ref = item.disposition?.preservation_ref;
  if (ref && !(await findPreservedWork(context, project, item))) return `its work, ${ref}, no longer exists`;
  if (isWaiting(item) && item.attempt && !existsSync(runFolder(context.home, item.id).journal))
    return 'the record of its run was pruned';
  const lost = item.attachments?.find(({ sha256 }) => !existsSync(attachmentPath(context.home, sha256)));
  return lost && `its attachment ${lost.name} was pruned`;
}

async function whyLoopIsLost({ memory, ledger }: Context, item: WorkItem): Promise<string | undefined> {
  const { memory_loop: id } = item;
  const loop = id && (await memory.read(memoryKeyOf(item.project), (view) => view.get('open_loop', id)));
  if (!loop) return undefined;
  if (loop.status === 'resolved') return `its loop ${id} is resolved`;
  const { attempts } = ledger.read((view) => parentIn(view, item.id));
  return loop.owner && !attempts.includes(loop.owner)
    ? `its loop ${id} is claimed by ${loop.owner}`
    : undefined;
}
