import { awaitsMerge } from '#domain/deliveries/delivery';
import { precondition } from '#domain/errors';
import { checkName } from '#domain/limits';
import type { Project } from '#domain/registry/project';
import { oneLine } from '#domain/text';
import { compareTimes } from '#domain/time';
import type { ItemChange } from '#domain/work-items/lifecycle';
import { earlierOf, lineageOf } from '#domain/work-items/lineage';
import type { OwnerCommand } from '#domain/work-items/owner-actions';
import { authorize } from '#domain/work-items/owner-actions';
import { assertCurrent } from '#domain/work-items/staleness';
import type { Parent } from '#domain/work-items/successors';
import type { WorkItem } from '#domain/work-items/work-item';
import { configuredIdentity } from '#host/git/commits';
import { Git } from '#host/git/git';
import type { LedgerView } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { addToLedger } from '../events/emit';
import type { OwnerRequest } from './owner-actions';
import { checkRequest } from './owner-actions';
import { getWorkItem, itemIn } from './queries';
import { handOverRetries } from './retries';

/** The item that a command is for, and its project, or the reason that the command is refused. */
export function itemFor(context: Context, command: OwnerCommand, request: OwnerRequest) {
  checkRequest(request);
  const item = context.ledger.read((ledger) => itemIn(ledger, request.id));
  assertCurrent(item, [], request.as_of);
  authorize(command, item, request.operator_origin);
  const project = context.registry.list().find(({ name }) => name === item.project);
  if (!project)
    throw precondition(
      `project "${item.project}" is no longer registered; add it again with \`foundry registry add <path>\``,
    );
  return { item, project };
}

export function parentIn(ledger: LedgerView, id: string): Parent {
  const get = (other: string) => ledger.get(other);
  const item = itemIn(ledger, id);
  const lineage = lineageOf(item, ledger.unfinished(), get).sort((a, b) =>
    compareTimes(a.submitted_at, b.submitted_at),
  );
  const attempts = [...new Set([...lineage, item].flatMap((each) => [...earlierOf(each, get), each.id]))];
  const followed = get(item.follows_up ?? '');
  return {
    item,
    lineage,
    attempts,
    openBranchOf: followed && awaitsMerge(followed) ? followed.id : undefined,
  };
}

/** git is asked before the lock is taken, so `admit` judges the item again under it. */
export async function queueSuccessor(
  context: Context,
  { id, as_of }: OwnerRequest,
  admit: (parent: Parent) => ItemChange,
): Promise<WorkItem> {
  const next = await context.ledger.update((ledger) => {
    const parent = parentIn(ledger, id);
    assertCurrent(parent.item, parent.lineage, as_of);
    const added = addToLedger(ledger, admit(parent));
    handOverRetries(ledger, parent.lineage);
    return added;
  });
  return getWorkItem(context, next.id);
}

/** The name that a commit is to attest. A repository's identity is in its commits already, so it gives nothing away. */
export async function approverOf(
  project: Project,
  request: OwnerRequest & { approver?: string },
): Promise<string> {
  const given = request.approver?.trim();
  if (given) checkName('the approver', given);
  const identity = given ? undefined : await configuredIdentity(new Git(project.path));
  return given || (identity ? `${identity.name} <${identity.email}>` : oneLine(request.operator_origin, 200));
}
