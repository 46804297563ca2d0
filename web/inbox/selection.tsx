import { useState } from 'react';
import { awaitsApproval } from '#domain/dashboard/item-wording';
import { messageOf } from '#domain/errors';
import { listSome, oneLine } from '#domain/text';
import type { WorkItem } from '#proto/foundry';
import type { Done } from '../api/actions';
import { readDraft, writeDraft } from '../api/drafts';
import { ActionButton } from '../parts/controls';
import { answerIn, type Fields } from '../parts/form';
import { approve, close, mayResume, optionsIn, questionKey, resume } from '../work-items/answers';
import { titleOf } from '../work-items/item-link';
import { spentLimitOf } from '../work-items/limits';

export type Selection = ReturnType<typeof useSelection>;

/** What is selected is a question, so an item that has asked another since is selected no more. */
export function useSelection(all: readonly WorkItem[]) {
  const [keys, setKeys] = useState<ReadonlySet<string>>(new Set());
  const has = (item: WorkItem) => keys.has(questionKey(item));
  const items = all.filter(has);
  const set = (chosen: readonly WorkItem[]) => setKeys(new Set(chosen.map(questionKey)));
  const toggle = (item: WorkItem) =>
    set(has(item) ? items.filter(({ id }) => id !== item.id) : [...items, item]);
  return { all, items, has, set, toggle };
}

/** One that is refused does not stop the others. */
async function forEach<Result>(
  items: readonly WorkItem[],
  verb: string,
  act: (item: WorkItem) => Promise<Result>,
) {
  const done = new Map<WorkItem, Result>();
  const refusals: string[] = [];
  for (const item of items) {
    try {
      done.set(item, await act(item));
    } catch (error) {
      refusals.push(`“${oneLine(titleOf(item), 40)}” (${messageOf(error).replace(/\.$/, '')})`);
    }
  }
  const refused = refusals.length > 0 ? ` Refused: ${listSome(refusals)}.` : '';
  return { done, text: `${verb} ${done.size} of ${items.length}.${refused}`, isWhole: refusals.length === 0 };
}

/** A refusal stays on the page until it is dismissed. */
function told({ text, isWhole }: { text: string; isWhole: boolean }): Done {
  if (!isWhole) throw new Error(text);
  return text;
}

export function SelectionBar({ selection: { all, items, set } }: { selection: Selection }) {
  /** Each item gets what its own card shows. Those that are refused stay selected. */
  async function answerAll<Result>(verb: string, act: (item: WorkItem, field: Fields) => Promise<Result>) {
    const outcome = await forEach(items, verb, async (item) => {
      const spent = spentLimitOf(item);
      const fields: Record<string, string> = {
        ...(spent && { [spent.name]: String(spent.defaultValue) }),
        ...readDraft<Record<string, string>>(questionKey(item)),
      };
      const result = await act(item, (name) => fields[name]?.trim() ?? '');
      writeDraft(questionKey(item), undefined);
      return result;
    });
    set(items.filter((item) => !outcome.done.has(item)));
    return outcome;
  }
  const approveAll = () =>
    answerAll('Approved', (item, field) => {
      if (!awaitsApproval(item)) throw new Error('it does not await approval');
      if (answerIn(field) !== '') throw new Error('it has a note that you have not sent');
      return approve(item);
    }).then(told);
  const resumeAll = () =>
    answerAll('Resumed', (item, field) => {
      if (!mayResume(item) || item.failure_kind === 'human_appraisal')
        throw new Error('it is answered on its own card');
      return resume(item, answerIn(field), optionsIn(field));
    }).then(told);
  async function closeAll(): Promise<Done> {
    const outcome = await answerAll('Closed', (item, field) => close(item, answerIn(field)));
    const undo = () =>
      forEach([...outcome.done.keys()], 'Reopened', async (item) => outcome.done.get(item)?.()).then(told);
    return outcome.done.size > 0 ? { text: outcome.text, undo } : told(outcome);
  }
  return (
    <div className="selection-bar actions" data-active={items.length > 0}>
      <label>
        <input
          type="checkbox"
          aria-label={`Select all ${all.length}`}
          checked={items.length > 0 && items.length === all.length}
          onChange={({ target }) => set(target.checked ? all : [])}
        />
        {items.length > 0 ? `${items.length} of ${all.length}` : `Select all ${all.length}`}
      </label>
      {items.length > 0 && (
        <>
          <ActionButton label="Approve the selected" shortcut="a" act={approveAll}>
            Approve
          </ActionButton>
          <ActionButton label="Resume the selected" shortcut="s" act={resumeAll}>
            Resume
          </ActionButton>
          <ActionButton label="Close the selected" shortcut="e" act={closeAll}>
            Close
          </ActionButton>
        </>
      )}
    </div>
  );
}
