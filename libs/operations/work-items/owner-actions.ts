import { setTimeout as sleep } from 'node:timers/promises';
import { awaitsMerge, mayYetLand, stateForDependents } from '#domain/deliveries/delivery';
import { checkName } from '#domain/limits';
import type { ItemChange } from '#domain/work-items/lifecycle';
import { successorOf } from '#domain/work-items/lineage';
import {
  authorize,
  cancel,
  hold,
  readyToStop,
  release,
  requireText,
  say,
} from '#domain/work-items/owner-actions';
import { isOpen, isSettled, isWaiting, type WorkItem } from '#domain/work-items/work-item';
import { requestStop, runFolder } from '#stores/runs/run-folder';
import type { LedgerDraft } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { afterWaiting } from '../deliveries/conclusion';
import { rememberSoon } from '../memory/settled-work';
import { planPacing } from '../pacing/pacing';
import { getWorkItem, itemIn } from './queries';
import { wakeCampaign } from './retries';

const SETTLE_WAIT_MS = 30_000;

export interface OwnerRequest {
  id: string;
  operator_origin: string;
  /** The last settlement that the caller has seen, for a command that answers one. */
  as_of?: string;
}

export function checkRequest({ id, operator_origin }: OwnerRequest): void {
  requireText('the id', id);
  requireText('operator_origin', operator_origin);
}

async function act(
  context: Context,
  request: OwnerRequest,
  decide: (item: WorkItem, ledger: LedgerDraft, now: number) => ItemChange,
): Promise<WorkItem> {
  checkRequest(request);
  return context.ledger.update((ledger) => {
    const change = decide(itemIn(ledger, request.id), ledger, Date.now());
    ledger.apply(change);
    return change.item;
  });
}

/** Closes or cancels these items of one lineage, so that they can be reopened together. */
export function giveUp(
  ledger: LedgerDraft,
  items: readonly WorkItem[],
  reason: string,
  origin: string,
): void {
  const [now, unfinished] = [Date.now(), ledger.unfinished()];
  for (const item of items) {
    const parent = unfinished.find((other) => isWaiting(item) && other.awaits?.includes(item.id));
    const others = items.filter((other) => other !== item).map(({ id }) => id);
    ledger.apply(
      cancel(isOpen(item) ? 'close' : 'cancel', item, reason, origin, now, {
        along_with: others.length > 0 ? others : undefined,
        awaited_by: parent && { id: parent.id, attempt: parent.attempt },
      }),
    );
  }
}

/** What follows when the owner has ended these items of one lineage, given as they were. */
export function afterGivingUp(context: Context, ledger: LedgerDraft, items: readonly WorkItem[]): void {
  const now = (item: WorkItem) => itemIn(ledger, item.id);
  const delivered = items.find(awaitsMerge);
  const awaited = items.find((item) => mayYetLand(item) || (item.resumes !== undefined && !isSettled(item)));
  if (delivered) afterWaiting(context, ledger, delivered, now(delivered));
  // A successor that goes on wakes the campaign itself.
  else if (awaited && !successorOf(awaited, ledger.unfinished())) wakeCampaign(context, ledger, now(awaited));
}

export async function sayToWorkItem(
  context: Context,
  request: OwnerRequest & { text: string; idempotency_key?: string },
): Promise<WorkItem> {
  checkRequest(request);
  requireText('the message', request.text);
  const key = request.idempotency_key || undefined;
  if (key) checkName('the idempotency key', key);
  const message = { text: request.text.trim(), origin: request.operator_origin, key };
  return context.ledger.update((ledger) => {
    const change = say(itemIn(ledger, request.id), message, Date.now());
    if (change.events.length > 0) ledger.apply(change);
    return change.item;
  });
}

export async function cancelWorkItem(context: Context, request: OwnerRequest): Promise<WorkItem> {
  checkRequest(request);
  const cancelled = await context.ledger.update((ledger) => {
    const item = itemIn(ledger, request.id);
    authorize('cancel', item, request.operator_origin);
    giveUp(ledger, [item], 'cancelled by operator', request.operator_origin);
    afterGivingUp(context, ledger, [item]);
    return itemIn(ledger, item.id);
  });
  await rememberSoon(context, [cancelled]);
  return cancelled;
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
