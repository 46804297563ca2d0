import { awaitsMerge } from '../deliveries/delivery';
import { FoundryError, invalid, precondition } from '../errors';
import { valueAt } from '../json';
import { checkSize } from '../limits';
import { oneLine } from '../text';
import { timestamp } from '../time';
import { changeOf, type ItemChange, itemEvent, settleCancelled } from './lifecycle';
import { landedATask } from './memory-due';
import type { Closing, OwnerMessage } from './work-item';
import {
  isOpen,
  isRunning,
  isSettled,
  isStranded,
  isWaiting,
  type OperatorAction,
  rootOf,
  type WorkItem,
  type WorkState,
} from './work-item';

/** Clients of the first release know only these. */
export const FIRST_COMMANDS = ['close', 'cancel', 'hold', 'release', 'resume', 'stop'] as const;
export type OwnerCommand = (typeof FIRST_COMMANDS)[number] | 'land' | 'checkout' | 'say' | 'undo' | 'reopen';

/** One that has no work of its own stands for that of the item before it. */
const TAKES_WORK = {
  accepts: (item: WorkItem) =>
    isOpen(item) &&
    !isStranded(item) &&
    !awaitsMerge(item) &&
    (item.disposition?.preservation_ref ?? item.resumes) !== undefined,
  takes: 'an open item with work that is kept and not yet pushed',
};

function hasCodingAgent(item: WorkItem): boolean {
  const { event_type, payload } = rootOf(item) ?? {};
  return (
    event_type === 'execution_requested' &&
    !['flow_run', 'graph_refresh', 'approved_work'].some((key) => valueAt(payload, key))
  );
}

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
  land: TAKES_WORK,
  checkout: TAKES_WORK,
  say: {
    accepts: (item) => !isSettled(item) && !item.hears_no_more && hasCodingAgent(item),
    takes: 'a task that waits or runs, and has not begun to land',
  },
  undo: {
    accepts: (item) => landedATask(item) && !item.undone,
    takes: 'an item that landed a commit which has not been undone',
  },
  reopen: {
    accepts: ({ state, closing }) => state === 'cancelled' && closing !== undefined,
    takes: 'an item that its owner has closed or cancelled',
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

/** What settling an item for good overwrites or drops, besides its state and reason. */
const ENDED_FIELDS = [
  'settled_at',
  'started_root',
  'execution_completed',
  'conversation',
  'hears_no_more',
  'provider_wait',
  'retry',
] as const satisfies (keyof WorkItem)[];

/** Those that are unset are there too, so that putting them back unsets them. */
export const endedFieldsOf = (item: Closing['was']): Closing['was'] => ({
  ...Object.fromEntries(ENDED_FIELDS.map((key) => [key, item[key]])),
  state: item.state,
  reason: item.reason,
});

export function cancel(
  command: 'close' | 'cancel',
  item: WorkItem,
  reason: string,
  origin: string,
  now: number,
  circumstances: Omit<Closing, 'was'> = {},
): ItemChange {
  const operator_action = authorize(command, item, origin);
  const was = endedFieldsOf(item);
  return settleCancelled({ ...item, operator_action, closing: { ...circumstances, was } }, reason, now);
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
    ? {
        ...item,
        state: 'queued',
        provider: undefined,
        provider_wait: undefined,
        not_before: undefined,
        awaits: undefined,
      }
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

const MOST_MESSAGES = 50;
const LONGEST_MESSAGE = 8000;

/** Adds a message for the item's agent, unless it has one with the same key. */
export function say(item: WorkItem, message: Omit<OwnerMessage, 'at'>, now: number): ItemChange {
  const { messages = [] } = item;
  const earlier = message.key === undefined ? undefined : messages.find(({ key }) => key === message.key);
  if (earlier?.text === message.text) return { item, events: [] };
  if (earlier)
    throw new FoundryError(
      'ALREADY_EXISTS',
      'this idempotency key was used for another message; give this one a key of its own',
    );
  if (message.text.length > LONGEST_MESSAGE)
    throw invalid(`the message has ${message.text.length} characters; shorten it to ${LONGEST_MESSAGE}`);
  authorize('say', item, message.origin);
  if (messages.length >= MOST_MESSAGES)
    throw precondition(`${item.id} has had ${MOST_MESSAGES} messages; stop it, and resume it with a --note`);
  const told = { ...item, messages: [...messages, { ...message, at: timestamp(now) }] };
  return { item: told, events: [itemEvent('work_item_message_added', told, now, { text: message.text })] };
}
