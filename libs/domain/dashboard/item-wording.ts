// How an item, as clients get it, reads to a person who has buttons.

import { withoutFlags } from './wording';

interface Shown {
  state: string;
  reason: string;
  options: readonly string[];
  verdict?: string;
  failure_kind?: string;
  land_blocked?: string;
  landed_commit?: string;
  preservation_ref?: string;
  sandbox_refusal?: string;
  operator_action?: { command: string };
}

export const awaitsApproval = ({ state, land_blocked }: Shown) =>
  state === 'needs_decision' && land_blocked === 'awaiting_approval';

/** Another agent's turn would not help with these, and would cost money. */
export const needsOnlyAYes = (item: Shown) =>
  awaitsApproval(item) ||
  ['checkout_not_ready', 'git_failed', 'git_hook_timed_out', 'trunk_moved_repeatedly'].includes(
    item.land_blocked ?? '',
  ) ||
  ['gates_changed', 'tests_weakened'].includes(item.failure_kind ?? '');

const wasClosed = ({ state, operator_action }: Shown) =>
  state === 'cancelled' && ['close', 'cancel'].includes(operator_action?.command ?? '');

/** A formation or a dry run settles as landed too, and "landed" would promise a commit. */
export function stateOf(item: Shown): string {
  if (item.state === 'landed') return item.landed_commit ? 'landed' : 'done';
  if (awaitsApproval(item)) return 'awaiting_approval';
  const isAsItEnded = item.state === 'preserved' || (item.state === 'cancelled' && !wasClosed(item));
  return item.failure_kind === 'stopped' && isAsItEnded ? 'stopped' : item.state;
}

/** Whether its reason is what an agent, a reviewer or the owner wrote. Foundry's own verdicts have a `failure_kind`. */
export const isQuoted = (item: Shown) =>
  wasClosed(item) ||
  item.reason.includes('still to do: ') ||
  (['preserved', 'needs_decision', 'failed'].includes(item.state) &&
    !item.failure_kind &&
    !item.land_blocked &&
    ['defect', 'blocked_on_decision'].includes(item.verdict ?? ''));

export const asksQuestion = (item: Shown) =>
  item.state === 'needs_decision' && item.verdict === 'blocked_on_decision' && isQuoted(item);

/** Foundry's own choices name commands, for which the dashboard has buttons. */
export const choicesOf = (item: Shown) => (item.failure_kind ? [] : item.options);

export function reasonOf(item: Shown): string {
  const { reason, sandbox_refusal: refusal } = item;
  if (stateOf(item) === 'stopped')
    return `Stopped by you, ${item.preservation_ref ? 'with its work kept' : 'before it had any work'}.`;
  if (isQuoted(item)) return refusal ? reason.replace(refusal, () => withoutFlags(refusal)) : reason;
  const own = withoutFlags(reason)
    .replace(/^could not land \(\w+\)/, 'could not land')
    .replace(/^awaiting approval: /, '');
  // A sentence that begins with a name, such as a check's, keeps its spelling.
  return own.replace(
    /^(?:the|its?|could|checked|required|waits|landed|no)\b/,
    (word) => word.charAt(0).toUpperCase() + word.slice(1),
  );
}

/** The hosts and ports for lack of which its checks or its setup failed. Only Foundry's own verdict is believed. */
export function refusedAccessOf({
  failure_kind,
  reason,
}: Shown): { hosts: string[]; ports: number[] } | undefined {
  const failedSetup = failure_kind === 'setup_failed' && reason.startsWith('the sandbox refused');
  if (failure_kind !== 'sandbox_refused' && !failedSetup) return undefined;
  // What a program printed comes after it.
  const command = /to allow that, run `(foundry registry edit [^`]+)`/.exec(reason)?.[1] ?? '';
  const values = (flag: string) =>
    [...command.matchAll(new RegExp(` --sandbox-${flag} '?([^\\s']+)`, 'g'))].map(([, value = '']) => value);
  const [hosts, ports] = [values('host'), values('port').map(Number)];
  return hosts.length + ports.length > 0 ? { hosts, ports } : undefined;
}
