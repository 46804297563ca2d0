import { setTimeout as sleep } from 'node:timers/promises';
import { awaitsMerge, stateForDependents } from '#domain/deliveries/delivery';
import { parseDocument } from '#domain/documents/json-document';
import { precondition } from '#domain/errors';
import { RULINGS_SCHEMA, type Rulings } from '#domain/flows/request';
import { checkSize } from '#domain/limits';
import { checkSpendLimits, limitsFrom, overspent, type SpendLimits } from '#domain/spend/budget';
import { checkNotBefore } from '#domain/tasks/request';
import type { ItemChange } from '#domain/work-items/lifecycle';
import { ancestryOf, lineageOf, type Resumption, resume } from '#domain/work-items/lineage';
import { authorize, cancel, hold, readyToStop, release, requireText } from '#domain/work-items/owner-actions';
import { awaitsRetry } from '#domain/work-items/retry';
import { isSettled, type WorkItem } from '#domain/work-items/work-item';
import { requestStop, runFolder } from '#stores/runs/run-folder';
import type { LedgerDraft } from '#stores/work-items/ledger-state';
import { projectProviderName } from '../agents/providers';
import type { Context } from '../context';
import { afterWaiting } from '../deliveries/conclusion';
import { addToLedger } from '../events/emit';
import { rememberSoon } from '../memory/settled-work';
import { planPacing } from '../pacing/pacing';
import { taskBudget } from '../spend/budgets';
import { findPreservedWork } from './preserved-work';
import { getWorkItem, itemIn } from './queries';
import { handOverRetries, wakeCampaign } from './retries';

const SETTLE_WAIT_MS = 30_000;

export interface OwnerRequest {
  id: string;
  operator_origin: string;
}

function checkRequest({ id, operator_origin }: OwnerRequest): void {
  requireText('the id', id);
  requireText('operator_origin', operator_origin);
}

async function act(
  context: Context,
  request: OwnerRequest,
  decide: (item: WorkItem, ledger: LedgerDraft, now: number) => ItemChange,
): Promise<WorkItem> {
  checkRequest(request);
  const changed = await context.ledger.update((ledger) => {
    const item = itemIn(ledger, request.id);
    const change = decide(item, ledger, Date.now());
    ledger.apply(change);
    if (awaitsMerge(item) && !awaitsMerge(change.item)) afterWaiting(context, ledger, item, change.item);
    if (awaitsRetry(item) || (item.for_cycle && !isSettled(item) && isSettled(change.item)))
      wakeCampaign(context, ledger, change.item);
    return change.item;
  });
  await rememberSoon(context, [changed]);
  return changed;
}

export function closeWorkItem(
  context: Context,
  request: OwnerRequest & { reason: string },
): Promise<WorkItem> {
  requireText('the reason', request.reason);
  return act(context, request, (item, _ledger, now) =>
    cancel('close', item, request.reason, request.operator_origin, now),
  );
}

export function cancelWorkItem(context: Context, request: OwnerRequest): Promise<WorkItem> {
  return act(context, request, (item, _ledger, now) =>
    cancel('cancel', item, 'cancelled by operator', request.operator_origin, now),
  );
}

export function holdWorkItem(context: Context, request: OwnerRequest): Promise<WorkItem> {
  return act(context, request, (item, _ledger, now) => hold(item, request.operator_origin, now));
}

export function releaseWorkItem(context: Context, request: OwnerRequest): Promise<WorkItem> {
  return act(context, request, (item, ledger, now) => {
    const reasonFor = (queued: WorkItem) => {
      const items = ledger.unfinished().map((other) => (other.id === queued.id ? queued : other));
      return planPacing(context, ledger, now, items).reasons.get(queued.id) ?? 'ready';
    };
    return release(
      item,
      request.operator_origin,
      { stateOf: (id) => stateForDependents(ledger.get(id)), reasonFor },
      now,
    );
  });
}

export async function resumeWorkItem(
  context: Context,
  request: OwnerRequest &
    Pick<Resumption, 'note' | 'depends_on' | 'not_before' | keyof SpendLimits> & {
      flow_rulings_json?: string;
    },
): Promise<WorkItem> {
  checkRequest(request);
  const { flow_rulings_json: given } = request;
  const rulings = given
    ? parseDocument<Rulings>('flow_rulings_json', Buffer.from(given), RULINGS_SCHEMA)
    : undefined;
  checkSize('the note', Buffer.byteLength(request.note));
  checkNotBefore(request.not_before);
  checkSpendLimits(request);
  const parent = context.ledger.read((ledger) => itemIn(ledger, request.id));
  authorize('resume', parent, request.operator_origin);
  const project = context.registry.list().find(({ name }) => name === parent.project);
  if (!project)
    throw precondition(
      `project "${parent.project}" is no longer registered; add it again with \`foundry registry add <path>\``,
    );
  const budget = taskBudget(context, { ...parent, ...limitsFrom([request, parent]) });
  const spent = overspent(budget?.limits, budget?.spend);
  if (spent)
    throw precondition(`for ${parent.id}, ${spent}; allow more in all with --max-usd or --max-tokens`);
  // git is asked before the lock is taken, and the item is judged again under it.
  let work: { ref: string } | undefined;
  // A resumption that failed before it had work of its own leaves that of the item before it.
  for (const item of context.ledger.read((ledger) => ancestryOf(parent, (id) => ledger.get(id)))) {
    work ??= await findPreservedWork(context, project, item);
  }
  const followed = context.ledger.read((ledger) => ledger.get(parent.follows_up ?? ''));
  const openBranchOf = followed && awaitsMerge(followed) ? followed.id : undefined;
  const resumption = { ...request, origin: request.operator_origin, ref: work?.ref, openBranchOf, rulings };
  const { id } = await context.ledger.update((ledger) => {
    const lineage = lineageOf(parent, ledger.unfinished(), (other) => ledger.get(other));
    const provider = () => projectProviderName(context, project);
    const next = addToLedger(
      ledger,
      resume(itemIn(ledger, request.id), lineage, resumption, provider, Date.now()),
    );
    handOverRetries(ledger, lineage, next);
    return next;
  });
  return getWorkItem(context, id);
}

/** Returns the item once a worker has settled it, or as it stands if none does in time. */
export async function stopWorkItem(context: Context, request: OwnerRequest): Promise<WorkItem> {
  let item = await act(context, request, (running) => {
    const operator_action = authorize('stop', running, request.operator_origin);
    // Under the ledger's lock, so that the item cannot go back to the queue with the request unseen.
    requestStop(runFolder(context.home, running.id), { reason: 'stopped by operator' });
    return { item: { ...readyToStop(running), operator_action }, events: [] };
  });
  for (
    const giveUpAt = performance.now() + SETTLE_WAIT_MS;
    !isSettled(item) && performance.now() < giveUpAt;
  ) {
    await sleep(100);
    item = getWorkItem(context, request.id);
  }
  return item;
}
