import { invalid, precondition } from '../errors';
import { checkSize } from '../limits';
import { oneLine } from '../text';
import { changeOf, type ItemChange, settleCancelled } from './lifecycle';
import {
  isOpen,
  isRunning,
  isSettled,
  isStranded,
  isWaiting,
  type OperatorAction,
  type WorkItem,
  type WorkState,
} from './work-item';

export type OwnerCommand = 'close' | 'cancel' | 'hold' | 'release' | 'resume' | 'stop';

const RULES: Record<OwnerCommand, { accepts(item: WorkItem): boolean; takes: string }> = {
  close: { accepts: isOpen, takes: 'a preserved, needs_decision or failed item' },
  cancel: { accepts: isWaiting, takes: 'a submitted, queued or held item' },
  hold: { accepts: ({ state }) => state === 'queued', takes: 'a queued item' },
  release: {
    accepts: (item) => item.state === 'held' || isStranded(item),
    takes: 'a held item, or one whose dependency did not land',
  },
  resume: {
    accepts: (item) => isOpen(item) && !isStranded(item),
    takes: 'a preserved, needs_decision or failed item that has run',
  },
  stop: {
    accepts: (item) => isRunning(item) || (isWaiting(item) && Boolean(item.attempt)),
    takes: 'an item that has begun',
  },
};

export const commandsFor = (item: WorkItem) =>
  (Object.keys(RULES) as OwnerCommand[]).filter((command) => RULES[command].accepts(item));

export function requireText(what: string, text: string): void {
  if (text.trim() === '') throw invalid(`${what} is blank; give one`);
  checkSize(what, Buffer.byteLength(text));
}

/** The record of a command on an item, or a refusal that names what the item does allow. */
export function authorize(command: OwnerCommand, item: WorkItem, origin: string): OperatorAction {
  if (!RULES[command].accepts(item)) {
    const others = commandsFor(item).map((other) => `\`foundry queue ${other}\``);
    const fix = others.length > 0 ? `; use ${others.join(' or ')}` : '; there is nothing left to do';
    throw precondition(`${item.id} is ${item.state}, and ${command} takes ${RULES[command].takes}${fix}`);
  }
  return {
    command,
    origin,
    previous_state: item.state,
    previous_reason: item.reason,
    previous_settled_at: item.settled_at,
  };
}

export function cancel(
  command: 'close' | 'cancel',
  item: WorkItem,
  reason: string,
  origin: string,
  now: number,
): ItemChange {
  const operator_action = authorize(command, item, origin);
  return settleCancelled({ ...item, operator_action }, reason, now);
}

export function hold(item: WorkItem, origin: string, now: number): ItemChange {
  const operator_action = authorize('hold', item, origin);
  return changeOf(
    'work_item_held',
    { ...item, operator_action, state: 'held', reason: 'held by operator' },
    now,
  );
}

/** An item that has begun and waits must run once more to preserve its work, and needs no provider for that. */
export const readyToStop = (item: WorkItem): WorkItem =>
  isWaiting(item)
    ? { ...item, state: 'queued', provider: undefined, not_before: undefined, awaits: undefined }
    : item;

interface Surroundings {
  stateOf(id: string): WorkState | undefined;
  /** Pacing's verdict on the item once it is queued. */
  reasonFor(queued: WorkItem): string;
}

export function release(
  item: WorkItem,
  origin: string,
  { stateOf, reasonFor }: Surroundings,
  now: number,
): ItemChange {
  const operator_action = authorize('release', item, origin);
  const depends_on = item.depends_on?.filter((id) => {
    const state = stateOf(id);
    return state === 'landed' || (state !== undefined && !isSettled({ state }));
  });
  const queued: WorkItem = {
    ...item,
    operator_action,
    state: 'queued',
    settled_at: undefined,
    depends_on: depends_on?.length ? depends_on : undefined,
  };
  return changeOf('work_item_released', { ...queued, reason: oneLine(reasonFor(queued)) }, now);
}
