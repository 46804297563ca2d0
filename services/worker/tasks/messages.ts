import { mayHaveAnotherTurn } from '#domain/tasks/judgement';
import type { Judgement } from '#domain/tasks/verdict';
import { mayLand } from '#domain/tasks/verdict';
import { BLOCKER_FILE } from '#domain/tasks/work';
import type { ItemRun } from '../engine/item-run';
import type { Task } from './task';

/** All that the owner has said to the item's agent, as the ledger has it now. */
export const messagesOf = ({ context, item }: ItemRun): string[] =>
  context.ledger.read((ledger) => ledger.get(item.id)?.messages ?? []).map(({ text }) => text);

/**
 * Says whether the agent must have another turn, for a message that came after its last. If not, the item takes no more
 * messages. One commit of the ledger decides both, so that none is accepted and then ignored.
 */
export async function lastCallForMessages(task: Task, verdict: Judgement): Promise<boolean> {
  const { run } = task;
  if (task.terms.takesNoRepair) return false;
  const mayGoOn = mayHaveAnotherTurn(verdict) && !run.stopRequest;
  const isUnheard = await run.updateItem((ledger, item) => {
    if (mayGoOn && (item.messages?.length ?? 0) > task.heard) return true;
    ledger.apply({ item: { ...item, hears_no_more: true }, events: [] });
    return false;
  });
  if (!isUnheard) return false;
  // The message may be the answer to the agent's question, and a reviewer may have written files.
  await task.workspace.remove(BLOCKER_FILE);
  if (mayLand(verdict)) await task.workspace.restore(task.checkedWork.commit);
  return true;
}
