import type { FoundryEvent } from '../events/event';
import { newRootEvent } from '../events/event';
import type { Undoing } from '../tasks/approval';
import type { TaskRequest } from '../tasks/request';
import { oneLine } from '../text';
import type { ItemChange } from './lifecycle';
import { itemEvent } from './lifecycle';
import type { Undone, WorkItem } from './work-item';

const REVERTS = /This reverts commit ([0-9a-f]{40,64})/g;

/** The root of the item that reverts a landed one. Its message reads as git's own would. */
export function undoRequest(
  landed: WorkItem,
  undoing: Undoing,
  { subject, by, origin, provider }: Record<'subject' | 'by' | 'origin' | 'provider', string>,
  now: number,
): FoundryEvent {
  const payload: TaskRequest = {
    workflow: 'task',
    prompt: `Revert "${subject}"\n\nThis reverts commit ${undoing.commit}.\n\n${undoing.reason}`,
    operator_origin: origin,
    // For whoever has to mend it.
    agent_provider: provider,
    worker_labels: landed.labels,
    onto_branch: landed.lands_on,
    approved_work: { approval: { by } },
    undoes_work: undoing,
  };
  return newRootEvent({ event_type: 'execution_requested', project: landed.project, payload }, now);
}

/** The change to the item that made a commit, and to the earlier attempts that landed through it. With no `undone`, it is back. */
export function markUndone(
  lineage: readonly WorkItem[],
  undone: Undone | undefined,
  now: number,
): ItemChange[] {
  return lineage
    .filter((item) => item.state === 'landed' && item.undone?.commit !== undone?.commit)
    .map((item) => {
      const isMaker = item === lineage[0];
      const memory_due = isMaker ? { ...item.memory_due, undone: true as const } : item.memory_due;
      const changed = { ...item, undone, memory_due };
      return {
        item: changed,
        events: isMaker ? [itemEvent('work_item_undone', changed, now, { undone })] : [],
      };
    });
}

export interface LoggedCommit {
  commit: string;
  at: string;
  message: string;
}

/** For each commit that was reverted, the revert that stands, or nothing if that was reverted in turn. `log` is newest first. */
export function revertsIn(log: readonly LoggedCommit[]): Map<string, LoggedCommit | undefined> {
  const reverts = new Map<string, LoggedCommit | undefined>();
  for (const revert of log)
    for (const [, reverted = ''] of revert.message.matchAll(REVERTS))
      reverts.set(reverted, reverts.get(reverted) ?? (reverts.get(revert.commit) ? undefined : revert));
  return reverts;
}

/** Whatever its author added to git's own words. */
export function reasonOfRevert({ message }: LoggedCommit): string {
  const [subject = '', ...body] = message.replace(/This reverts commit [^.]*\./g, '').split('\n');
  const own = [/^Revert "/.test(subject) ? '' : subject, ...body].join(' ');
  return oneLine(own) || 'it was reverted with git, with no reason given';
}
